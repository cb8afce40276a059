import { InvalidValue, isBytes, isPlainObject, quote, within } from './text.js'

/** Inclusive: of a number's value, or of the length of text, bytes or an array. */
interface Bounds<T> {
  readonly min?: T
  readonly max?: T
}

/** A schema as plain JSON. There are no patterns: regular expressions may run for ever, and differ between runtimes. */
export type Descriptor =
  | { readonly type: 'boolean' | 'user' | 'member' | 'unknown' }
  | ({ readonly type: 'string' | 'int' | 'number' | 'bytes' } & Bounds<number>)
  | ({ readonly type: 'bigint' } & Bounds<string>)
  | { readonly type: 'enum'; readonly values: readonly string[] }
  | ({ readonly type: 'array'; readonly of: Descriptor } & Bounds<number>)
  | { readonly type: 'record' | 'optional' | 'secret'; readonly of: Descriptor }
  | { readonly type: 'tuple'; readonly items: readonly Descriptor[] }
  | { readonly type: 'object'; readonly fields: Readonly<Record<string, Descriptor>> }

/** Lower case only, so that no second spelling of a name gets past a block list or swallows a payment. */
export const MEMBER_PATTERN = /^[a-z0-9][a-z0-9._-]{0,63}$/
/** A person's id, or a contract's account. */
export const USER_PATTERN = /^(?:[a-z0-9][a-z0-9._+-]{0,63}@[a-z0-9][a-z0-9._-]{0,63}|_?[a-zA-Z][\w-]{0,63}@_contract)$/

/** Takes the place of a member in a contract's account. No member can have this name, so no one can enrol as one. */
export const NO_MEMBER = '_contract'

export function accountOf(contract: string): string {
  return `${contract}@${NO_MEMBER}`
}

/** The contract whose account this is, if it is one. */
export function contractOfAccount(id: string): string | undefined {
  return memberOfUser(id) === NO_MEMBER ? id.slice(0, id.indexOf('@')) : undefined
}

export function memberOfUser(id: string): string {
  return id.slice(id.indexOf('@') + 1)
}

/** What a `t.secret` field holds. `T` is the type of the plain value, which only its recipients can see. */
export interface Secret<T = unknown> {
  readonly format: 1
  /** For each recipient's id, the content key, sealed to that user. */
  readonly recipients: Readonly<Record<string, Uint8Array>>
  readonly ciphertext: Uint8Array
  readonly '~plain'?: T
}

export const SECRET_ENVELOPE: Descriptor = {
  type: 'object',
  fields: {
    format: { type: 'int', min: 1, max: 1 },
    recipients: { type: 'record', of: { type: 'bytes' } },
    ciphertext: { type: 'bytes' },
  },
}

/** A lookup by someone else's name, which must not find `constructor` and its like. */
export function own<T>(object: Readonly<Record<string, T>>, name: string): T | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined
}

/** @throws InvalidValue */
export function checkValue(schema: Descriptor, value: unknown): void {
  switch (schema.type) {
    case 'unknown':
      return
    case 'boolean':
      return expect(typeof value === 'boolean', 'true or false', value)
    case 'user':
      return expect(typeof value === 'string' && USER_PATTERN.test(value), 'a user id such as alice@acme', value)
    case 'member':
      return expect(typeof value === 'string' && MEMBER_PATTERN.test(value), "a member's name such as acme", value)
    case 'string':
      expect(typeof value === 'string', 'a string', value)
      return checkBounds(schema, (value as string).length, ' characters')
    case 'bytes':
      expect(isBytes(value), 'bytes (a Uint8Array)', value)
      return checkBounds(schema, (value as Uint8Array).length, ' bytes')
    case 'int':
      expect(Number.isSafeInteger(value), 'a whole number', value)
      return checkBounds(schema, value as number, '')
    case 'number':
      expect(Number.isFinite(value), 'a number', value)
      return checkBounds(schema, value as number, '')
    case 'bigint':
      expect(typeof value === 'bigint', 'a bigint such as 5n', value)
      return checkBounds(schema, value as bigint, '')
    case 'enum':
      if (schema.values.includes(value as string)) return
      return expect(false, `one of ${schema.values.map(quote).join(', ')}`, value)
    case 'optional':
      return value === undefined ? undefined : checkValue(schema.of, value)
    case 'secret':
      // The message leaves the value out: it may be the very thing that should have been encrypted.
      if (!isPlainObject(value) || !('ciphertext' in value)) {
        throw new InvalidValue('expected a secret, made by ledger.encrypt')
      }
      return checkValue(SECRET_ENVELOPE, value)
    case 'array':
      expect(Array.isArray(value), 'an array', value)
      checkBounds(schema, (value as unknown[]).length, ' items')
      return (value as unknown[]).forEach((item, index) => checkPart(index, schema.of, item))
    case 'tuple':
      expect(Array.isArray(value) && value.length === schema.items.length, `an array of ${schema.items.length}`, value)
      return schema.items.forEach((item, index) => checkPart(index, item, (value as unknown[])[index]))
    case 'record':
      expect(isPlainObject(value), 'an object', value)
      return Object.entries(value as object).forEach(([key, item]) => checkPart(key, schema.of, item))
    case 'object':
      expect(isPlainObject(value), 'an object', value)
      return checkFields(schema.fields, value as Record<string, unknown>)
  }
}

function checkFields(fields: Readonly<Record<string, Descriptor>>, value: Record<string, unknown>): void {
  for (const name in value) {
    if (Object.hasOwn(fields, name) || value[name] === undefined) continue
    const known = Object.keys(fields).join(', ') || 'none'
    throw within(name, new InvalidValue(`no such field; the fields are: ${known}`))
  }
  for (const name in fields) checkPart(name, fields[name]!, own(value, name))
}

function checkPart(step: string | number, schema: Descriptor, value: unknown): void {
  try {
    checkValue(schema, value)
  } catch (error) {
    throw within(step, error)
  }
}

/** JavaScript compares a bigint with a string of digits exactly. */
function checkBounds({ min, max }: Bounds<number | string>, size: number | bigint, unit: string): void {
  if (min !== undefined && size < (min as number))
    throw new InvalidValue(`expected at least ${min}${unit}, got ${size}`)
  if (max !== undefined && size > (max as number)) throw new InvalidValue(`expected at most ${max}${unit}, got ${size}`)
}

function expect(holds: boolean, expected: string, value: unknown): void {
  if (!holds) throw new InvalidValue(`expected ${expected}, got ${describe(value)}`)
}

function describe(value: unknown): string {
  if (value === undefined) return 'nothing'
  if (typeof value === 'string') return quote(value)
  if (typeof value === 'bigint') return `${value}n`
  if (typeof value !== 'object' || value === null) return String(value)
  return Array.isArray(value) ? `an array of ${value.length}` : isBytes(value) ? 'bytes' : 'an object'
}

/**
 * Value text: JSON with sorted keys and no spaces, in which `{"$n":"5"}` is a bigint, `{"$b":"AQI"}` is bytes in
 * base64url, `{"$u":0}` is undefined, and a key that starts with `$` gets a second one. One value has one text.
 *
 * This file also runs inside the sandbox, so it uses nothing but the language itself.
 */
import { base64urlnopad } from '@scure/base'

export const VALUE_LIMITS = { depth: 64, bigintDigits: 1000 } as const

export const UNDEFINED_TEXT = '{"$u":0}'

/** A value that cannot be stored faithfully, or that does not fit its schema. */
export class InvalidValue extends Error {
  override readonly name = 'InvalidValue'

  constructor(
    readonly problem: string,
    /** Such as `items[2].price`; empty for the value as a whole. */
    readonly path = '',
  ) {
    super(path ? `${path}: ${problem}` : problem)
  }
}

/** Prefixes the path as an error unwinds, so that values which are fine pay nothing for paths. */
export function within(step: string | number, error: unknown): unknown {
  if (!(error instanceof InvalidValue)) return error
  const head = typeof step === 'number' ? `[${step}]` : /^[\w$-]{1,60}$/.test(step) ? step : `[${quote(step)}]`
  return new InvalidValue(error.problem, head + (error.path === '' || error.path[0] === '[' ? '' : '.') + error.path)
}

/** Someone else's text, made short and harmless for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text)
}

/** These two tests hold for values from another realm, such as a test runner's, where `instanceof` does not. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === 'Uint8Array'
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false
  const prototype: unknown = Object.getPrototypeOf(value)
  if (prototype === Object.prototype || prototype === null) return true
  return Object.getPrototypeOf(prototype) === null && Object.hasOwn(prototype as object, 'isPrototypeOf')
}

const TOO_DEEP = `nested more than ${VALUE_LIMITS.depth} deep, or contains itself`
const TOO_MANY_DIGITS = `a bigint may have at most ${VALUE_LIMITS.bigintDigits} digits`
const PROTO_KEY = 'the key "__proto__" cannot be stored'

/**
 * A property that is undefined is left out, as it is by `JSON.stringify`. Nothing else is dropped or changed.
 * @throws InvalidValue
 */
export function encodeValue(value: unknown): string {
  return write(value, 0)
}

function write(value: unknown, depth: number): string {
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'bigint') {
    const digits = `${value}`
    if (digits.length > VALUE_LIMITS.bigintDigits) checkDigits(digits)
    return `{"$n":"${digits}"}`
  }
  if (typeof value === 'object' && value !== null) {
    if (depth < VALUE_LIMITS.depth) {
      if (Array.isArray(value)) return writeArray(value, depth + 1)
      if (isPlainObject(value)) return writeObject(value, depth + 1)
    }
    if (isBytes(value)) return `{"$b":"${base64urlnopad.encode(value)}"}`
    if (depth === VALUE_LIMITS.depth) throw new InvalidValue(TOO_DEEP)
    throw new InvalidValue(`an instance of ${value.constructor?.name || 'a class'} cannot be stored; use plain data`)
  }
  if (typeof value === 'number') {
    if (!Number.isFinite(value)) throw new InvalidValue(`${value} cannot be stored`)
    return Object.is(value, -0) ? '-0' : `${value}`
  }
  if (value === undefined) return UNDEFINED_TEXT
  if (value === null || typeof value === 'boolean') return `${value}`
  throw new InvalidValue(`a ${typeof value} cannot be stored`)
}

function writeArray(items: unknown[], depth: number): string {
  let text = '['
  let index = 0
  try {
    for (; index < items.length; index++) text += (index === 0 ? '' : ',') + write(items[index], depth)
  } catch (error) {
    throw within(index, error)
  }
  return text + ']'
}

function writeObject(object: Record<string, unknown>, depth: number): string {
  const keys = Object.keys(object).sort()
  let text = ''
  let key = ''
  try {
    for (let index = 0; index < keys.length; index++) {
      key = keys[index]!
      if (key === '__proto__') throw new InvalidValue(PROTO_KEY)
      const item = object[key]
      if (item === undefined) continue
      text += `${text === '' ? '' : ','}${JSON.stringify(key[0] === '$' ? '$' + key : key)}:${write(item, depth)}`
    }
  } catch (error) {
    throw within(key, error)
  }
  return `{${text}}`
}

function checkDigits(digits: string): void {
  if (digits.length - (digits[0] === '-' ? 1 : 0) > VALUE_LIMITS.bigintDigits) throw new InvalidValue(TOO_MANY_DIGITS)
}

/** @throws InvalidValue */
export function parseBigint(digits: string): bigint {
  checkDigits(digits)
  if (!/^(0|-?[1-9][0-9]*)$/.test(digits)) throw new InvalidValue(`expected a whole number, got ${quote(digits)}`)
  return BigInt(digits)
}

/** @throws InvalidValue */
export function parseBytes(text: string): Uint8Array {
  try {
    return base64urlnopad.decode(text)
  } catch {
    throw new InvalidValue('expected bytes as base64url without padding')
  }
}

const SHORT_INTEGER = /^(?:0|-?[1-9][0-9]{0,14})$/
const SHORT_BIGINT = /^\{"\$n":"(?:0|-?[1-9][0-9]{0,99})"\}$/

/**
 * Reads text from anyone. Spaces and the order of keys are tolerated: encode the result to get the one true text.
 * @throws InvalidValue
 */
export function decodeValue(text: string): unknown {
  // Keys and amounts are the commonest values, and this spares them the parser.
  if (SHORT_INTEGER.test(text)) return Number(text)
  if (SHORT_BIGINT.test(text)) return BigInt(text.slice(7, -2))
  if (text === UNDEFINED_TEXT) return undefined
  let json: unknown
  try {
    json = JSON.parse(text)
  } catch {
    throw new InvalidValue('expected value text, which is JSON')
  }
  return read(json, 0)
}

function read(json: unknown, depth: number): unknown {
  if (typeof json !== 'object' || json === null) {
    if (json === Infinity || json === -Infinity) throw new InvalidValue('the number is too large')
    return json
  }
  const fields = json as Record<string | number, unknown>
  const steps = Array.isArray(json) ? json.keys() : Object.keys(json)
  if (Array.isArray(steps) && steps.length === 1) {
    if (typeof fields.$n === 'string') return parseBigint(fields.$n)
    if (fields.$u === 0) return undefined
    if (typeof fields.$b === 'string') return parseBytes(fields.$b)
  }
  if (depth === VALUE_LIMITS.depth) throw new InvalidValue(TOO_DEEP)
  const value = (Array.isArray(json) ? json : {}) as typeof fields
  for (const step of steps) {
    try {
      const item = read(fields[step], depth + 1)
      if (typeof step === 'number') value[step] = item
      else if (item !== undefined) value[unescapeKey(step)] = item
    } catch (error) {
      throw within(step, error)
    }
  }
  return value
}

function unescapeKey(key: string): string {
  if (key === '__proto__') throw new InvalidValue(PROTO_KEY)
  if (key[0] !== '$') return key
  if (key[1] !== '$') throw new InvalidValue('a key that starts with $ is written with $$')
  return key.slice(1)
}

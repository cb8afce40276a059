/** Keys as pages show them, and as people type or paste them back. */
import {
  encodeKey,
  fromPlainJson,
  InvalidValue,
  parseExactJson,
  type Descriptor,
  type Key,
  type KeyPart,
} from '@psephos/core/values'

const UNKNOWN: Descriptor = { type: 'unknown' }
const BIGINT: Descriptor = { type: 'bigint' }
/** Each untyped whole number in a tuple doubles the keys that it may stand for. */
const MOST_READINGS = 64

/** A string is quoted only where it could be read as another key. A tuple is JSON that the command line takes too. */
export function showKey(key: Key): string {
  const show = (part: KeyPart): string => (typeof part === 'string' ? JSON.stringify(part) : String(part))
  if (typeof key === 'object') return `[${key.map((part) => show(isLarge(part) ? String(part) : part)).join(', ')}]`
  const isPlain = typeof key === 'string' && key === key.trim() && /^[^"[][^\n\t]*$/.test(key)
  return isPlain && keysFrom(key).length === 1 ? key : show(key)
}

/** What is typed for a string: the text itself, or the text in quotes, as JSON writes it. */
export function textFrom(typed: string): string {
  try {
    return /^\s*"/.test(typed) ? (JSON.parse(typed) as string) : typed
  } catch {
    return typed
  }
}

/** The keys that typed text may stand for: itself, a quoted string, a number, a bigint, a boolean, or a tuple. */
export function keysFrom(typed: string, schema = UNKNOWN): Key[] {
  const keys: Key[] = typed.isWellFormed() ? [typed] : []
  if (/^-?\d{1,1000}$/.test(typed)) keys.push(BigInt(typed))
  try {
    keys.push(...parseKeys(typed[0] === '[' ? quoteLarge(typed) : typed, schema))
  } catch {
    // Then it is plain text.
  }
  return keys
}

/**
 * The keys that JSON may stand for. It has no bigints, so the schema says which parts of a tuple are, or may be.
 * @throws SyntaxError, InvalidValue
 */
export function parseKeys(typed: string, schema: Descriptor): Key[] {
  const json = parseExactJson(typed)
  encodeKey(json)
  if (!Array.isArray(json)) return [json as Key]
  let keys: KeyPart[][] = [[]]
  json.forEach((part: KeyPart, at) => {
    const readings = readingsOf(part, partOf(schema, at))
    keys = keys.flatMap((key) => readings.map((reading) => [...key, reading]))
    if (keys.length > MOST_READINGS) throw new InvalidValue('too many of its parts may be either numbers or bigints')
  })
  return keys
}

/** The schema of one part of a tuple, or of a key that is no tuple. */
export function partOf(schema: Descriptor, at: number): Descriptor {
  return (schema.type === 'tuple' ? schema.items[at] : schema.type === 'array' ? schema.of : schema) ?? UNKNOWN
}

function readingsOf(part: KeyPart, { type }: Descriptor): KeyPart[] {
  if (type === 'bigint') return [fromPlainJson(BIGINT, part) as bigint]
  const mayBeBigint = typeof part === 'string' ? /^-?[1-9]\d{15,999}$/.test(part) : Number.isSafeInteger(part)
  return type === 'unknown' && mayBeBigint ? [part, BigInt(part)] : [part]
}

/** A JSON number would lose some of its digits. */
function isLarge(part: KeyPart): boolean {
  return typeof part === 'bigint' && !Number.isSafeInteger(Number(part))
}

function quoteLarge(json: string): string {
  return json.replace(/"(?:\\.|[^"\\])*"|-?\d[\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && isLarge(BigInt(token)) ? `"${token}"` : token,
  )
}

import {
  checkKeyBounds,
  encodeKey,
  InvalidValue,
  KEY_MAX,
  keyRangeOf,
  KEY_MIN,
  quote,
  VALUE_LIMITS,
  type Descriptor,
  type Key,
} from '@psephos/core/values'
import { parseKeys, partOf, textFrom } from './keys.js'

/** Encoded keys: from the first, up to but not including the second. */
export type KeyRange = [from: string, to: string]

/** A number with more is written with an exponent. */
const NUMBER_DIGITS = 21

/**
 * Where the keys lie that start, as they are shown, with typed text. The ranges are in order.
 * @param bigintDigits No bigint in the table has more. There is a range for each length up to it.
 * @throws InvalidValue
 */
export function rangesStarting(typed: string, schema: Descriptor, bigintDigits = 0): KeyRange[] {
  if (typed === '') return [['', KEY_MAX]]
  const isTuple = typed[0] === '[' && ['tuple', 'array', 'unknown'].includes(schema.type)
  const ranges = isTuple ? tuplesStarting(typed, schema) : partsStarting(typed, partOf(schema, 0), bigintDigits)
  return ranges.sort(([a], [b]) => (a < b ? -1 : 1))
}

const rangeOf = (prefix: Key): KeyRange => keyRangeOf({ prefix }, undefined, false)

/** The parts that are given must be whole. The closing bracket may be left out. */
function tuplesStarting(typed: string, schema: Descriptor): KeyRange[] {
  const closed = typed.trimEnd().replace(/[,\]]?$/, ']')
  if (/^\[\s*\]$/.test(closed)) return [['', KEY_MAX]]
  try {
    const prefixes = parseKeys(closed, schema)
    for (const prefix of prefixes) checkKeyBounds(schema, { prefix }, false)
    return prefixes.map(rangeOf)
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error
    if (schema.type === 'unknown') return [rangeOf(typed.toWellFormed())]
    throw new InvalidValue(`expected the first parts of a key, such as ["lot", 7], got ${quote(typed)}`)
  }
}

function partsStarting(typed: string, { type }: Descriptor, bigintDigits: number): KeyRange[] {
  const word = typed.trim()
  const text = [rangeOf(textFrom(typed).toWellFormed())]
  const booleans = [false, true].filter((value) => `${value}`.startsWith(word)).map(rangeOf)
  if (type === 'unknown')
    return [...text, ...booleans, ...numbersStarting(word), ...bigintsStarting(word, bigintDigits)]
  if (type === 'boolean') return booleans
  if (type !== 'bigint' && type !== 'int' && type !== 'number') return text
  const ranges = type === 'bigint' ? bigintsStarting(word, bigintDigits) : numbersStarting(word)
  if (ranges.length > 0) return ranges
  if (type === 'bigint') throw new InvalidValue(`expected a whole number, got ${quote(typed)}`)
  // One with an exponent, or with too many digits, which is refused as it is elsewhere.
  if (/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(word)) return parseKeys(word, { type }).map(rangeOf)
  throw new InvalidValue(`expected a number, got ${quote(typed)}`)
}

function numbersStarting(typed: string): KeyRange[] {
  if (typed === '-') return [between(true, Number.MIN_VALUE, Number.MAX_VALUE)]
  const [, minus, whole, point, fraction = ''] = /^(-?)(0|[1-9]\d*)(?:(\.)(\d*))?$/.exec(typed) ?? []
  if (whole === undefined) return []
  const digits = BigInt(whole + fraction)
  if (digits > Number.MAX_SAFE_INTEGER) return []
  return powers(point || whole === '0' ? 0 : NUMBER_DIGITS - whole.length).map((power) => {
    const scaled = (size: bigint): number => Number(`${size}e${power - fraction.length}`)
    return between(minus === '-', scaled(digits) || (minus ? Number.MIN_VALUE : 0), scaled(digits + 1n))
  })
}

function bigintsStarting(typed: string, mostDigits: number): KeyRange[] {
  if (typed === '0') return [rangeOf(0n)]
  if (typed === '-') return [between(true, 1n, 10n ** BigInt(VALUE_LIMITS.bigintDigits))]
  const [, minus, digits] = /^(-?)([1-9]\d*)$/.exec(typed) ?? []
  if (digits === undefined) return []
  return powers(Math.max(0, mostDigits - digits.length)).map((power) => {
    const scale = 10n ** BigInt(power)
    return between(minus === '-', BigInt(digits) * scale, (BigInt(digits) + 1n) * scale)
  })
}

/** Numbers sort by size, so those that start with 12 are 12, then 120 to 129, and so on: a range for each power of ten. */
function powers(highest: number): number[] {
  return Array.from({ length: highest + 1 }, (_, power) => power)
}

/** The keys whose first part, without its sign, is at least `least` and under `limit`. */
function between(isNegative: boolean, least: number | bigint, limit: number | bigint): KeyRange {
  const after = (part: number | bigint): string => encodeKey(part) + KEY_MIN + KEY_MAX
  return isNegative ? [after(-limit), after(-least)] : [encodeKey(least), encodeKey(limit)]
}

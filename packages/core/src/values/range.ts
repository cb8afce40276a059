import { encodeKey, KEY_MAX, KEY_MIN } from './keys.js'

export interface KeyBounds {
  prefix?: unknown
  from?: unknown
  to?: unknown
  reverse?: boolean
}

/**
 * The encoded keys that a scan covers: from the first, up to but not including the second.
 * @param last The encoded key at which the page before ended.
 * @throws InvalidValue
 */
export function keyRangeOf(bounds: KeyBounds, last: string | undefined, isIndex: boolean): [from: string, to: string] {
  const { prefix, from, to, reverse } = bounds
  const encode = (key: unknown) => encodeKey(isIndex && !Array.isArray(key) ? [key] : key)
  const isWhole = prefix === undefined || (Array.isArray(prefix) && prefix.length === 0)
  const start = isWhole ? '' : encode(prefix)
  const lows = [start]
  // A number is the prefix of itself and of the tuples that begin with it, but not of longer numbers.
  const highs = [
    start + (isWhole || isIndex || typeof prefix === 'string' || Array.isArray(prefix) ? '' : KEY_MIN) + KEY_MAX,
  ]
  if (from !== undefined) lows.push(encode(from))
  if (to !== undefined) highs.push(encode(to))
  if (last !== undefined) {
    if (reverse) highs.push(last)
    else lows.push(last + KEY_MIN)
  }
  return [lows.sort().at(-1)!, highs.sort()[0]!]
}

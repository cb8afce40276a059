/**
 * Users' keys as text whose order is their natural order, with no character below U+0020 or above U+00FE.
 *
 * Booleans sort before numbers, numbers before bigints, and those before strings, which sort by code point. A tuple
 * sorts part by part, right after the plain key that equals its first part. A part is a tag and a body; in a tuple,
 * each is followed by a space, which sorts before anything in a body.
 */
import {
  BIGINT,
  BIGINT_ZERO_LENGTH,
  bits,
  BOOLEAN,
  KEY_MIN,
  NEEDS_NO_ESCAPE,
  NUMBER,
  STRING,
  type KeyPart,
} from './key-text.js'
import { InvalidValue, within } from './text.js'

export { decodeKey, KEY_MAX, KEY_MIN, parseStateKey, type Key, type KeyPart } from './key-text.js'

const HEX = '0123456789abcdef'

export function isKeyPart(value: unknown): value is KeyPart {
  if (typeof value === 'string') return value.isWellFormed()
  return typeof value === 'bigint' || typeof value === 'boolean' || Number.isFinite(value)
}

/** @throws InvalidValue */
export function encodeKey(key: unknown): string {
  if (!Array.isArray(key)) return encodePart(key)
  if (key.length === 0) throw new InvalidValue('a key cannot be an empty tuple')
  let text = ''
  for (let index = 0; index < key.length; index++) {
    try {
      text += encodePart(key[index]) + KEY_MIN
    } catch (error) {
      throw within(index, error)
    }
  }
  return text
}

function encodePart(part: unknown): string {
  if (typeof part === 'string' && NEEDS_NO_ESCAPE.test(part)) return STRING + part
  if (!isKeyPart(part)) {
    throw new InvalidValue('a key is a well-formed string, a finite number, a bigint, a boolean, or a tuple of those')
  }
  if (typeof part === 'boolean') return BOOLEAN + Number(part)
  if (typeof part === 'number') return NUMBER + encodeNumber(part)
  if (typeof part === 'bigint') return BIGINT + encodeBigint(part)
  let text: string = STRING
  for (const byte of new TextEncoder().encode(part)) {
    text += byte <= 0x21 ? '!' + String.fromCharCode(byte + 0x40) : String.fromCharCode(byte)
  }
  return text
}

/** The bits of the double, flipped so that they sort as unsigned, in hex without trailing zeros. */
function encodeNumber(value: number): string {
  bits.setFloat64(0, value === 0 ? 0 : value)
  const flip = value < 0 ? -1 : 0
  let high = bits.getInt32(0) ^ (flip | (1 << 31))
  let low = bits.getInt32(4) ^ flip
  let text = ''
  while (high !== 0 || low !== 0) {
    text += HEX[high >>> 28]
    high = (high << 4) | (low >>> 28)
    low <<= 4
  }
  return text
}

/** The signed count of digits, then the digits; a negative number is counted up from the lowest of its length. */
function encodeBigint(value: bigint): string {
  if (value >= 0n) return `${BIGINT_ZERO_LENGTH + `${value}`.length}${value}`
  const length = `${-value}`.length
  return `${BIGINT_ZERO_LENGTH - length}${`${10n ** BigInt(length) + value}`.padStart(length, '0')}`
}

/** @throws InvalidValue */
export function stateKeyOf(contract: string, table: string, key: unknown): string {
  return `${contract}/${table}/${encodeKey(key)}`
}

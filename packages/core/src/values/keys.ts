/**
 * Users' keys as text whose order is their natural order, with no character below U+0020 or above U+00FE.
 *
 * Booleans sort before numbers, numbers before bigints, and those before strings, which sort by code point. A tuple
 * sorts part by part, right after the plain key that equals its first part. A part is a tag and a body; in a tuple,
 * each is followed by a space, which sorts before anything in a body.
 */
import { InvalidValue, within } from './text.js'

export type KeyPart = string | number | bigint | boolean
export type Key = KeyPart | readonly KeyPart[]

/** Sorts before, and `KEY_MAX` after, every character of an encoded key. */
export const KEY_MIN = ' '
export const KEY_MAX = '\xff'

const [BOOLEAN, NUMBER, BIGINT, STRING] = ['"', '#', '$', "'"] as const
const NEEDS_NO_ESCAPE = /^[\x22-\x7e]*$/
const HEX = '0123456789abcdef'
const BIGINT_ZERO_LENGTH = 5000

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

/** One for all, as making a buffer costs more than the rest. */
const bits = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8))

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

function decodeNumber(text: string): number {
  const digits = text.padEnd(16, '0')
  for (let at = 0; at < 8; at++)
    bits.setUint8(at, parseInt(digits.slice(2 * at, 2 * at + 2), 16) ^ flipOf(digits < '8', at))
  return bits.getFloat64(0)
}

function flipOf(isNegative: boolean, byte: number): number {
  return isNegative ? 0xff : byte === 0 ? 0x80 : 0
}

/** The signed count of digits, then the digits; a negative number is counted up from the lowest of its length. */
function encodeBigint(value: bigint): string {
  if (value >= 0n) return `${BIGINT_ZERO_LENGTH + `${value}`.length}${value}`
  const length = `${-value}`.length
  return `${BIGINT_ZERO_LENGTH - length}${`${10n ** BigInt(length) + value}`.padStart(length, '0')}`
}

/** The inverse of `encodeKey`, for text that it made. */
export function decodeKey(text: string): Key {
  return text.endsWith(KEY_MIN) ? text.slice(0, -1).split(KEY_MIN).map(decodePart) : decodePart(text)
}

function decodePart(text: string): KeyPart {
  const body = text.slice(1)
  if (text[0] === BOOLEAN) return body === '1'
  if (text[0] === NUMBER) return decodeNumber(body)
  if (text[0] === BIGINT) {
    const length = Number(body.slice(0, 4)) - BIGINT_ZERO_LENGTH
    return BigInt(body.slice(4)) - (length < 0 ? 10n ** BigInt(-length) : 0n)
  }
  if (NEEDS_NO_ESCAPE.test(body)) return body
  const unescaped = body.replace(/!(.)/g, (_, code: string) => String.fromCharCode(code.charCodeAt(0) - 0x40))
  const bytes = Uint8Array.from(unescaped, (character) => character.charCodeAt(0))
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes)
}

/** @throws InvalidValue */
export function stateKeyOf(contract: string, table: string, key: unknown): string {
  return `${contract}/${table}/${encodeKey(key)}`
}

/** Undefined for the protocol's own keys and for the entries of an index, which are no contract's rows. */
export function parseStateKey(stateKey: string): { contract: string; table: string; key: Key } | undefined {
  const [, contract, table, key] = /^([^!/][^/]*)\/([^./]+)\/(.+)$/.exec(stateKey) ?? []
  return key === undefined ? undefined : { contract: contract!, table: table!, key: decodeKey(key) }
}

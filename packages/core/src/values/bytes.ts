/**
 * Bytes as text for people and their programs. Hex digits are base64url too, for other bytes, so hex has its `0x`,
 * and base64url that could pass for hex ends in `==`.
 */
import { base64urlnopad } from '@scure/base'
import { InvalidValue, quote } from './text.js'

/** Also with a mistyped digit, which must not turn it into base64url. */
const MARKED_HEX = /^0(?:[xX][\da-fA-F]*|x[\da-z]+)$/

/** Also a UUID, and a hash that has lost a digit. Zero bytes are all `A`s, so those hold a decimal digit. */
function isBareHex(text: string): boolean {
  if (text.length >= 16 && /^[\da-f-]+$/i.test(text) && /\d/.test(text)) return true
  return text.length % 2 === 0 && /^[\da-f]+$/i.test(text)
}

/** Base64url, which `bytesFromText` reads back. */
export function bytesToText(bytes: Uint8Array): string {
  const text = base64urlnopad.encode(bytes)
  if (!MARKED_HEX.test(text) && !isBareHex(text)) return text
  return text + (text.length % 4 === 3 ? '=' : '==')
}

/** @throws InvalidValue */
export function bytesFromText(text: string): Uint8Array {
  if (MARKED_HEX.test(text)) return fromHex(text)
  if (isBareHex(text)) {
    throw new InvalidValue(
      `${quote(text)} could be hex or base64url: write hex as 0x and its digits, or end base64url with ==`,
    )
  }
  try {
    return base64urlnopad.decode(text.replace(/==?$/, ''))
  } catch {
    throw new InvalidValue(`expected bytes, as 0x and hex digits or as base64url, got ${quote(text)}`)
  }
}

function fromHex(text: string): Uint8Array {
  if (text.length % 2 === 1 || /[^\da-f]/i.test(text.slice(2))) {
    throw new InvalidValue(`expected two hex digits for each byte after 0x, got ${quote(text)}`)
  }
  return new Uint8Array(text.length / 2 - 1).map((_, at) => parseInt(text.slice(2 * at + 2, 2 * at + 4), 16))
}

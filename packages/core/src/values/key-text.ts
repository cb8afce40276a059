/** What an encoded key is made of, and how it is read. It is apart from `keys.ts`, as a page reads one before it writes any. */
export type KeyPart = string | number | bigint | boolean
export type Key = KeyPart | readonly KeyPart[]

/** Sorts before, and `KEY_MAX` after, every character of an encoded key. */
export const KEY_MIN = ' '
export const KEY_MAX = '\xff'

export const [BOOLEAN, NUMBER, BIGINT, STRING] = ['"', '#', '$', "'"] as const
export const NEEDS_NO_ESCAPE = /^[\x22-\x7e]*$/
export const BIGINT_ZERO_LENGTH = 5000

/** One for all, as making a buffer costs more than the rest. */
export const bits = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8))

function decodeNumber(text: string): number {
  const digits = text.padEnd(16, '0')
  for (let at = 0; at < 8; at++)
    bits.setUint8(at, parseInt(digits.slice(2 * at, 2 * at + 2), 16) ^ flipOf(digits < '8', at))
  return bits.getFloat64(0)
}

function flipOf(isNegative: boolean, byte: number): number {
  return isNegative ? 0xff : byte === 0 ? 0x80 : 0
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

/** Undefined for the protocol's own keys and for the entries of an index, which are no contract's rows. */
export function parseStateKey(stateKey: string): { contract: string; table: string; key: Key } | undefined {
  const [, contract, table, key] = /^([^!/][^/]*)\/([^./]+)\/(.+)$/.exec(stateKey) ?? []
  return key === undefined ? undefined : { contract: contract!, table: table!, key: decodeKey(key) }
}

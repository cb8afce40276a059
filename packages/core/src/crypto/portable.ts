import { getPublicKey, hashes, Point, sign } from '@noble/ed25519'
import { sha256 as digest, sha512 } from '@noble/hashes/sha2.js'
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js'
import { base64urlnopad, hex } from '@scure/base'
import type { KeyPair } from './signer.js'

/** The primitives in browsers. `native.ts` has the same exports. */

const ORDER = Point.CURVE().n
const CODERS = { hex, base64url: base64urlnopad }

export function sha256(input: string | Uint8Array, encoding: 'hex' | 'base64url'): string {
  return toText(digest(typeof input === 'string' ? utf8ToBytes(input) : input), encoding)
}

/**
 * libsodium's rule: S is below the group order, A and R are canonical and not of small order, and R = [S]B - [k]A
 * holds as it stands. noble's own `verify` multiplies that equation by the cofactor, and so accepts more.
 */
export function verify(signature: Uint8Array, message: Uint8Array, publicKey: Uint8Array): boolean {
  const encodedR = signature.subarray(0, 32)
  const r = decodePoint(encodedR)
  const a = decodePoint(publicKey)
  const s = littleEndian(signature.subarray(32))
  if (!r || !a || s >= ORDER || r.clearCofactor().is0() || a.clearCofactor().is0()) return false
  const k = littleEndian(sha512(concatBytes(encodedR, publicKey, message))) % ORDER
  return Point.BASE.multiplyUnsafe(s).equals(r.add(a.multiplyUnsafe(k)))
}

/** Whether a key may be enrolled: a canonical point of prime order, so neither of small nor of mixed order. */
export function isStrongKey(publicKey: Uint8Array): boolean {
  const point = decodePoint(publicKey)
  return point !== undefined && !point.is0() && point.isTorsionFree()
}

export function keyPair(seed: Uint8Array): KeyPair {
  hashes.sha512 = sha512
  return { publicKey: getPublicKey(seed), sign: (message) => sign(message, seed) }
}

export function toBytes(text: string, encoding: 'utf8' | 'hex' | 'base64url'): Uint8Array {
  return encoding === 'utf8' ? utf8ToBytes(text) : CODERS[encoding].decode(text)
}

export function toText(bytes: Uint8Array, encoding: 'hex' | 'base64url'): string {
  return CODERS[encoding].encode(bytes)
}

function decodePoint(bytes: Uint8Array): Point | undefined {
  try {
    return Point.fromBytes(bytes, false)
  } catch {
    return undefined
  }
}

function littleEndian(bytes: Uint8Array): bigint {
  return bytes.reduceRight((sum, byte) => (sum << 8n) | BigInt(byte), 0n)
}

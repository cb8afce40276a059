import { keyPair, toBytes, toText, verify } from '#primitives'
import type { Hex } from './hash.js'
import { isEd25519 } from './user-key.js'

/** A key that may live elsewhere: in a wallet, an HSM or the browser's key store. */
export interface Signer {
  /** Ed25519 by default. `p256` signs by ECDSA with SHA-256, and gives DER or 64 bytes. */
  readonly algorithm?: 'ed25519' | 'p256' | 'passkey'
  /** For P-256, a SEC1 point, compressed or not, or a SubjectPublicKeyInfo in DER. */
  readonly publicKey: Uint8Array
  /** The relying party of a passkey. */
  readonly rpId?: string
  /** For a P-256 key that cannot decrypt: the public key, Ed25519 or P-256, that its secrets are to be sealed to. */
  readonly encryptionKey?: Uint8Array
  sign(bytes: Uint8Array): Uint8Array | Promise<Uint8Array>
}

/** An Ed25519 key held in this process. */
export interface KeyPair extends Signer {
  sign(bytes: Uint8Array): Uint8Array
}

/** Checks a base64url signature on a text. */
export type Verify = (signature: string, message: string, key: Hex) => boolean

export const verifyEd25519: Verify = (signature, message, key) =>
  signature.length === 86 &&
  isEd25519(key) &&
  verify(toBytes(signature, 'base64url'), toBytes(message, 'utf8'), toBytes(key, 'hex'))

export function keyPairFromSeed(seed: Uint8Array): KeyPair {
  return keyPair(seed)
}

export function randomBytes(length: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(length))
}

/** An uncompressed P-256 point, alone or after the head of a SubjectPublicKeyInfo. */
const UNCOMPRESSED = /^(?:3059301306072a8648ce3d020106082a8648ce3d030107034200)?04([0-9a-f]{64})[0-9a-f]{63}([0-9a-f])$/

/** The one spelling of a public key that was given in hex. */
export function compressed(key: Hex): Hex {
  const [, x, last] = UNCOMPRESSED.exec(key) ?? []
  return x ? `0${2 + (parseInt(last!, 16) & 1)}${x}` : key
}

/** As the ledger writes it. */
export function keyOf({ algorithm, publicKey, rpId = '' }: Omit<Signer, 'sign'>): Hex {
  const key = compressed(toText(publicKey, 'hex'))
  return algorithm === 'passkey' ? `${key}@${rpId}` : key
}

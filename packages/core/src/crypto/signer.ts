import { keyPair, toBytes, toText, verify } from '#primitives'
import type { Hex } from './hash.js'

/** An Ed25519 key that may live elsewhere: in a wallet, an HSM or the browser's key store. */
export interface Signer {
  readonly publicKey: Uint8Array
  sign(bytes: Uint8Array): Uint8Array | Promise<Uint8Array>
}

/** A key held in this process. */
export interface KeyPair extends Signer {
  sign(bytes: Uint8Array): Uint8Array
}

/** Checks a base64url signature on a text. */
export type Verify = (signature: string, message: string, key: Hex) => boolean

export const verifyEd25519: Verify = (signature, message, key) =>
  verify(toBytes(signature, 'base64url'), toBytes(message, 'utf8'), toBytes(key, 'hex'))

export function keyPairFromSeed(seed: Uint8Array): KeyPair {
  return keyPair(seed)
}

export function randomBytes(length: number): Uint8Array {
  return crypto.getRandomValues(new Uint8Array(length))
}

export function keyOf(signer: Signer): Hex {
  return toText(signer.publicKey, 'hex')
}

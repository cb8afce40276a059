import { p256 } from '@noble/curves/nist.js'

/** ECDSA in browsers, whose own is asynchronous. `p256-native.ts` has the same exports. */

export function isPoint(point: Uint8Array): boolean {
  return p256.utils.isValidPublicKey(point, true)
}

export function verifyEcdsa(signature: Uint8Array, message: Uint8Array, point: Uint8Array): boolean {
  return p256.verify(signature, message, point, { lowS: false })
}

import { isBytes, verify, type Signer } from '@psephos/core'
import type { Decrypter } from '../secrets/x25519.js'

/** Checks a signer's first signature. Members would refuse a wrong one too, but a refusal proves nothing to the caller. */
export function proven(signer: Signer & Partial<Decrypter>): Signer & Partial<Decrypter> {
  const { publicKey } = signer
  let isProven = false
  async function signAndCheck(bytes: Uint8Array): Promise<Uint8Array> {
    const signature = await signer.sign(bytes)
    if (!isBytes(signature) || signature.length !== 64) throw new Error('sign must give 64 bytes, as a Uint8Array')
    if (!verify(signature, bytes, publicKey)) throw new Error('its signature does not match its publicKey')
    isProven = true
    return signature
  }
  return {
    publicKey,
    sign: (bytes) => (isProven ? signer.sign(bytes) : signAndCheck(bytes)),
    decryptionKey: signer.decryptionKey?.bind(signer),
  }
}

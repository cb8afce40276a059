import { isBytes, verify, type Signer } from '@psephos/core'
import type { Decrypter } from '../secrets/x25519.js'

/**
 * Checks each of a signer's signatures. Members would refuse a wrong one too, but with it the whole bundle, and a
 * refusal proves nothing to the caller.
 */
export function proven(signer: Signer & Partial<Decrypter>): Signer & Partial<Decrypter> {
  const { publicKey } = signer
  async function sign(bytes: Uint8Array): Promise<Uint8Array> {
    // A copy, so that what is checked is what was asked for.
    const signature = await signer.sign(Uint8Array.from(bytes))
    if (!isBytes(signature) || signature.length !== 64) throw new Error('sign must give 64 bytes, as a Uint8Array')
    if (!verify(signature, bytes, publicKey)) throw new Error('its signature does not match its publicKey')
    return signature
  }
  return { publicKey, sign, decryptionKey: signer.decryptionKey?.bind(signer) }
}

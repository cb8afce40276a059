import { isBytes, isEd25519, keyOf, USER_KEY, verify, type Signer } from '@psephos/core'
import { invalidArgument } from '../error.js'
import type { AnySigner } from '../secrets/x25519.js'

/** @throws PsephosError `INVALID_ARGUMENT` */
export function checkSigner(signer: Signer): void {
  if (signer instanceof Promise) throw invalidArgument('signer', 'expected a key, and got a promise: await it')
  const key = typeof signer?.sign === 'function' && ArrayBuffer.isView(signer.publicKey) ? keyOf(signer) : ''
  const algorithms = isEd25519(key) ? [undefined, 'ed25519'] : ['p256', 'passkey']
  if (USER_KEY.test(key) && algorithms.includes(signer.algorithm)) return
  throw invalidArgument(
    'signer',
    "expected { publicKey, sign(bytes) } with a 32-byte Ed25519 key, as loadKey gives, or with algorithm: 'p256' and a SEC1 key",
  )
}

/**
 * Gives each of a signer's signatures its one form, and checks it. Members would refuse a wrong one too, but with it
 * the whole bundle, and a refusal proves nothing to the caller.
 */
export function proven(signer: AnySigner): AnySigner {
  const { algorithm, publicKey, rpId } = signer
  const key = keyOf(signer)
  async function signEd25519(bytes: Uint8Array): Promise<Uint8Array | undefined> {
    // A copy, so that what is checked is what was asked for.
    const signature = await signer.sign(Uint8Array.from(bytes))
    if (!isBytes(signature) || signature.length !== 64) throw new Error('sign must give 64 bytes, as a Uint8Array')
    return verify(signature, bytes, publicKey) ? signature : undefined
  }
  async function sign(bytes: Uint8Array): Promise<Uint8Array> {
    const signature = await (isEd25519(key)
      ? signEd25519(bytes)
      : (await import('./p256.js')).signP256(signer, key, bytes))
    if (!signature) throw new Error('its signature does not match its publicKey')
    return signature
  }
  return { algorithm, publicKey, rpId, sign, decryptionKey: signer.decryptionKey?.bind(signer) }
}

import { keyPairFromSeed, randomBytes, type KeyPair, type Signer } from '@psephos/core'
import { decryptionKeyOf, type Decrypter } from '../secrets/x25519.js'

/** Seeds are kept off the key object, so that logging or serialising a key shows only its public half. */
const seeds = new WeakMap<Signer, Uint8Array>()

export function keyFromSeed(seed: Uint8Array): KeyPair & Decrypter {
  const key = keyPairFromSeed(seed)
  seeds.set(key, seed)
  return Object.assign(key, { decryptionKey: () => decryptionKeyOf(seed, key.publicKey) })
}

/** A new random Ed25519 key, which `saveKey` can store. */
export function generateKey(): KeyPair & Decrypter {
  return keyFromSeed(randomBytes(32))
}

/** Whether it signs in this process, at once and with no one to ask. */
export function isLocalKey(signer: Signer): signer is KeyPair {
  return seeds.has(signer)
}

export function seedOf(key: KeyPair): Uint8Array {
  const seed = seeds.get(key)
  if (!seed) throw new TypeError('only a key from generateKey or loadKey can be saved')
  return seed
}

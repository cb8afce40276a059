import { keyPairFromSeed, randomBytes, type KeyPair } from '@psephos/core'

/** Seeds are kept off the key object, so that logging or serialising a key shows only its public half. */
const seeds = new WeakMap<KeyPair, Uint8Array>()

export function keyFromSeed(seed: Uint8Array): KeyPair {
  const key = keyPairFromSeed(seed)
  seeds.set(key, seed)
  return key
}

/** A new random Ed25519 key, which `saveKey` can store. */
export function generateKey(): KeyPair {
  return keyFromSeed(randomBytes(32))
}

export function seedOf(key: KeyPair): Uint8Array {
  const seed = seeds.get(key)
  if (!seed) throw new TypeError('only a key from generateKey or loadKey can be saved')
  return seed
}

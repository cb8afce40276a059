import { keyPairFromSeed, randomBytes } from '@psephos/core'
import { PsephosError } from '../error.js'
import { decryptionKeyOf, importSecret, type Decrypter } from '../secrets/x25519.js'
import type { PasskeyOptions } from './passkey.js'

const STORE = 'keys'

interface StoredKey {
  publicKey: Uint8Array
  signing: CryptoKey
  decryption: CryptoKeyPair
}

/**
 * The key that this browser keeps for this origin under `name`, made on first use. Scripts can sign with it but never
 * read it. Clearing the site's data destroys it: an officer then gives the user a new key with `psephos user rotate`.
 */
export async function browserSigner(name = 'default'): Promise<Decrypter> {
  if (typeof indexedDB === 'undefined' || !crypto.subtle) {
    const message = 'browserSigner needs a page served over HTTPS or from localhost; on Node.js, use loadKey'
    throw new PsephosError('SIGNER_FAILED', message)
  }
  const { publicKey, signing, decryption } = await loadOrStore(name, await generate())
  return {
    publicKey,
    sign: async (bytes) => new Uint8Array(await crypto.subtle.sign('Ed25519', signing, bytes as BufferSource)),
    decryptionKey: async () => decryption,
  }
}

/** The passkey that this browser remembers for this site, or else a new one. Each signature takes a touch. */
export async function passkeySigner(options: PasskeyOptions = {}): Promise<Decrypter> {
  return (await import('./passkey.js')).openPasskey(options)
}

/** WebCrypto cannot derive the X25519 key from an Ed25519 one that it made, so both are imported from one seed. */
async function generate(): Promise<StoredKey> {
  const seed = randomBytes(32)
  const { publicKey } = keyPairFromSeed(seed)
  const key = {
    publicKey,
    signing: await importSecret('Ed25519', seed),
    decryption: await decryptionKeyOf(seed, publicKey),
  }
  seed.fill(0)
  return key
}

/** In one transaction, so that two tabs opened together end up with the same key. */
function loadOrStore(name: string, fresh: StoredKey): Promise<StoredKey> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open('psephos', 1)
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE)
    opening.onerror = () => reject(opening.error)
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, 'readwrite', { durability: 'strict' })
      const store = transaction.objectStore(STORE)
      const stored = store.get(name)
      stored.onsuccess = () => stored.result ?? store.add(fresh, name)
      transaction.oncomplete = () => resolve(stored.result ?? fresh)
      transaction.onabort = () => reject(transaction.error)
      opening.result.close()
    }
  })
}

import type { Hex, KeyPair } from '@psephos/core'
import { FileError, readJsonFile, writeJsonFile } from '../files/index.js'
import type { Decrypter, DecryptionKey, KeyAgreement } from '../secrets/x25519.js'
import { keyFileOf, keyFileSchema, openKeyFile, type KeyFile, type KeyOptions } from './key-format.js'
import { loadTokenKey, loadTokenPublicKey } from './pkcs11/index.js'
import { isKeyUri } from './pkcs11/uri.js'

function readKeyFile(path: string | URL): Promise<KeyFile> {
  return readJsonFile(path, keyFileSchema, 'check the path, or make a key with `psephos key new`', { secret: true })
}

/** Writes a key file that only its owner can read. It never replaces a file. */
export async function saveKey(path: string, key: KeyPair, { passphrase }: KeyOptions = {}): Promise<void> {
  if (isKeyUri(path)) throw new FileError('a token makes its own keys: give the URI to `psephos key new`')
  if (passphrase === '') throw new FileError(`the passphrase for ${path} is empty: give one, or leave it out`)
  await writeJsonFile(path, await keyFileOf(key, passphrase), { secret: true })
}

/** A key in a PKCS#11 token, by its RFC 7512 URI. It signs asynchronously. */
export function loadKey(uri: `pkcs11:${string}`): Promise<Decrypter<KeyAgreement>>
export function loadKey(path: string | URL, options?: KeyOptions): Promise<KeyPair & Decrypter>
export async function loadKey(path: string | URL, { passphrase }: KeyOptions = {}): Promise<Decrypter<DecryptionKey>> {
  if (isKeyUri(path)) return loadTokenKey(String(path))
  return openKeyFile(await readKeyFile(path), String(path), passphrase)
}

/** Needs no passphrase. */
export async function loadPublicKey(path: string): Promise<Hex> {
  return isKeyUri(path) ? loadTokenPublicKey(path) : (await readKeyFile(path)).publicKey
}

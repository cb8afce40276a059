import type { Hex, KeyPair } from '@psephos/core'
import { FileError, readJsonFile, writeJsonFile } from '../files/index.js'
import type { Decrypter } from '../secrets/x25519.js'
import { keyFileOf, keyFileSchema, openKeyFile, type KeyFile, type KeyOptions } from './key-format.js'

function readKeyFile(path: string | URL): Promise<KeyFile> {
  return readJsonFile(path, keyFileSchema, 'check the path, or make a key with `psephos key new`', { secret: true })
}

/** Writes a key file that only its owner can read. It never replaces a file. */
export async function saveKey(path: string, key: KeyPair, { passphrase }: KeyOptions = {}): Promise<void> {
  if (passphrase === '') throw new FileError(`the passphrase for ${path} is empty: give one, or leave it out`)
  await writeJsonFile(path, await keyFileOf(key, passphrase), { secret: true })
}

export async function loadKey(path: string | URL, { passphrase }: KeyOptions = {}): Promise<KeyPair & Decrypter> {
  return openKeyFile(await readKeyFile(path), String(path), passphrase)
}

/** Needs no passphrase. */
export async function loadPublicKey(path: string): Promise<Hex> {
  return (await readKeyFile(path)).publicKey
}

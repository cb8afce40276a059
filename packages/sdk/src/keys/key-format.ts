import { keyOf, randomBytes, toBytes, toText, type KeyPair } from '@psephos/core'
import * as v from 'valibot'
import { FileError, hex32, parseJsonFile, stamp } from '../files/json.js'
import type { Decrypter } from '../secrets/x25519.js'
import { keyFromSeed, seedOf } from './secret-key.js'

export interface KeyOptions {
  /** The file is encrypted under it, with scrypt and AES-256-GCM. */
  passphrase?: string
}

const hex16 = v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/, 'expected 32 lower-case hex digits'))

export const keyFileSchema = v.object({
  ...stamp('psephos-key'),
  publicKey: hex32,
  seed: v.optional(hex32),
  encrypted: v.optional(v.object({ salt: hex16, seed: hex32, tag: hex16 })),
})
export type KeyFile = v.InferOutput<typeof keyFileSchema>

/** Fixed by the file's version, so that a file cannot ask for more. */
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, dkLen: 44 }

/** Each salt gives a key and a nonce that encrypt one seed. */
async function cipher(way: 'encrypt' | 'decrypt', passphrase: string, salt: string, hex: string): Promise<string> {
  // Most pages never open an encrypted key, and so never download this.
  const { scryptAsync } = await import('@noble/hashes/scrypt.js')
  const derived = await scryptAsync(passphrase.normalize('NFKC'), toBytes(salt, 'hex'), SCRYPT)
  const key = await crypto.subtle.importKey('raw', derived.slice(0, 32), 'AES-GCM', false, [way])
  const input = Uint8Array.from(toBytes(hex, 'hex'))
  return toText(new Uint8Array(await crypto.subtle[way]({ name: 'AES-GCM', iv: derived.slice(32) }, key, input)), 'hex')
}

export async function keyFileOf(key: KeyPair, passphrase: string | undefined): Promise<KeyFile> {
  const head = { format: 'psephos-key', version: 1, publicKey: keyOf(key) } as const
  const seed = toText(seedOf(key), 'hex')
  if (passphrase === undefined) return { ...head, seed }
  const salt = toText(randomBytes(16), 'hex')
  const sealed = await cipher('encrypt', passphrase, salt, seed)
  return { ...head, encrypted: { salt, seed: sealed.slice(0, 64), tag: sealed.slice(64) } }
}

export async function openKeyFile(file: KeyFile, source: string, passphrase?: string): Promise<KeyPair & Decrypter> {
  const { publicKey, encrypted } = file
  let { seed } = file
  if (encrypted) {
    if (passphrase === undefined) throw new FileError(`${source} is encrypted: give its passphrase`)
    seed = await cipher('decrypt', passphrase, encrypted.salt, encrypted.seed + encrypted.tag).catch((error: Error) => {
      throw error.name === 'OperationError' ? new FileError(`the passphrase does not open ${source}`) : error
    })
  }
  const key = seed && keyFromSeed(toBytes(seed, 'hex'))
  if (!key || keyOf(key) !== publicKey) throw new FileError(`${source} is damaged: restore it from a copy`)
  return key
}

/** A key from the text of its file, as a secret store or a page's file input gives it. */
export async function parseKey(text: string, { passphrase }: KeyOptions = {}): Promise<KeyPair & Decrypter> {
  return openKeyFile(parseJsonFile(keyFileSchema, text.trim(), 'the key file'), 'the key file', passphrase)
}

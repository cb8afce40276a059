import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto'
import { keyOf, type Hex, type KeyPair } from '@psephos/core'
import * as v from 'valibot'
import { FileError, hex32, readJsonFile, stamp, writeJsonFile } from '../files/index.js'
import { keyFromSeed, seedOf } from './secret-key.js'

export interface KeyOptions {
  /** Encrypts the file with scrypt and AES-256-GCM. */
  passphrase?: string
}

const hex16 = v.pipe(v.string(), v.regex(/^[0-9a-f]{32}$/, 'expected 32 lower-case hex digits'))
const encryptedSchema = v.object({ salt: hex16, seed: hex32, tag: hex16 })
type Encrypted = v.InferOutput<typeof encryptedSchema>

const keyFileSchema = v.object({
  ...stamp('psephos-key'),
  publicKey: hex32,
  seed: v.optional(hex32),
  encrypted: v.optional(encryptedSchema),
})

/** Fixed by the file's version, so that a file cannot ask for more. */
const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 256 * 1024 * 1024 }

/** Each salt gives a key and a nonce that encrypt one seed. */
function derive(passphrase: string, salt: Buffer): Promise<[key: Buffer, nonce: Buffer]> {
  return new Promise((resolve, reject) => {
    scrypt(passphrase.normalize('NFKC'), salt, 44, SCRYPT, (error, bytes) =>
      error ? reject(error) : resolve([bytes.subarray(0, 32), bytes.subarray(32)]),
    )
  })
}

async function encrypt(seed: Buffer, passphrase: string): Promise<Encrypted> {
  const salt = randomBytes(16)
  const cipher = createCipheriv('aes-256-gcm', ...(await derive(passphrase, salt)))
  const sealed = Buffer.concat([cipher.update(seed), cipher.final()])
  return { salt: salt.toString('hex'), seed: sealed.toString('hex'), tag: cipher.getAuthTag().toString('hex') }
}

async function decrypt(path: string, { salt, seed, tag }: Encrypted, passphrase: string | undefined): Promise<Buffer> {
  if (passphrase === undefined) throw new FileError(`${path} is encrypted: give its passphrase`)
  const decipher = createDecipheriv('aes-256-gcm', ...(await derive(passphrase, Buffer.from(salt, 'hex'))))
  decipher.setAuthTag(Buffer.from(tag, 'hex'))
  try {
    return Buffer.concat([decipher.update(seed, 'hex'), decipher.final()])
  } catch {
    throw new FileError(`the passphrase does not open ${path}`)
  }
}

function readKeyFile(path: string): Promise<v.InferOutput<typeof keyFileSchema>> {
  return readJsonFile(path, keyFileSchema, 'check the path, or make a key with `psephos key new`')
}

/** Writes a key file that only its owner can read. It never replaces a file. */
export async function saveKey(path: string, key: KeyPair, { passphrase }: KeyOptions = {}): Promise<void> {
  if (passphrase === '') throw new FileError(`the passphrase for ${path} is empty: give one, or leave it out`)
  const seed = Buffer.from(seedOf(key))
  const secret = passphrase ? { encrypted: await encrypt(seed, passphrase) } : { seed: seed.toString('hex') }
  await writeJsonFile(path, { format: 'psephos-key', version: 1, publicKey: keyOf(key), ...secret }, { secret: true })
}

export async function loadKey(path: string, { passphrase }: KeyOptions = {}): Promise<KeyPair> {
  const { publicKey, seed, encrypted } = await readKeyFile(path)
  const secret = encrypted ? await decrypt(path, encrypted, passphrase) : seed && Buffer.from(seed, 'hex')
  const key = secret && keyFromSeed(secret)
  if (!key || keyOf(key) !== publicKey) throw new FileError(`${path} is damaged: restore it from a copy`)
  return key
}

/** Needs no passphrase. */
export async function loadPublicKey(path: string): Promise<Hex> {
  return (await readKeyFile(path)).publicKey
}

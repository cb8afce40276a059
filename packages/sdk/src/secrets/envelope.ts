import { concatBytes } from '@noble/hashes/utils.js'
import { isEd25519, randomBytes, toBytes, toText, type Hex } from '@psephos/core'
import { decodeValue, encodeValue, type Secret } from '@psephos/core/values'
import { hasCode } from '../error.js'
import { encryptionKeyOf, type DecryptionKey } from './x25519.js'

/** Values are padded to a multiple of this, so that a ciphertext's length does not give away a price's digits. */
const PADDING_BYTES = 128
const KEY_BYTES = 32
/** The content key and its tag, which follow the encapsulation. */
const SEALED_KEY_BYTES = KEY_BYTES + 16
/** Each content key encrypts one value, so the nonce need not vary. */
const NONCE = new Uint8Array(12)
const NOTHING = new Uint8Array()

function infoOf(network: Hex, recipient: string): Uint8Array {
  return toBytes(`psephos secret 1 ${network} ${recipient}`, 'utf8')
}

/** AES-GCM alone would let a sender craft one ciphertext that opens to a different value for each recipient. */
async function commitTo(key: Uint8Array): Promise<Uint8Array> {
  const tagged = concatBytes(toBytes('psephos secret key ', 'utf8'), key)
  return new Uint8Array(await crypto.subtle.digest('SHA-256', tagged as BufferSource))
}

async function sealTo(recipient: Hex, key: Uint8Array, info: Uint8Array): Promise<Uint8Array> {
  const kind = isEd25519(recipient)
    ? { ...(await import('./hpke.js')), encryptionKeyOf }
    : await import('./hpke-p256.js')
  const sealed = await kind.suite.Seal(await kind.encryptionKeyOf(toBytes(recipient, 'hex')), key, { info })
  return concatBytes(sealed.encapsulatedSecret, sealed.ciphertext)
}

async function unseal(own: DecryptionKey, sealed: Uint8Array, info: Uint8Array): Promise<Uint8Array> {
  const rest = [sealed.slice(0, -SEALED_KEY_BYTES), sealed.slice(-SEALED_KEY_BYTES), { info }] as const
  if ('deriveSecret' in own) return (await import('./hpke-p256.js')).openWith(own, ...rest)
  const { suite } = await (own.privateKey.algorithm.name === 'X25519' ? import('./hpke.js') : import('./hpke-p256.js'))
  return suite.Open(own, ...rest)
}

/** Seals a content key to each recipient's public key, with HPKE (RFC 9180). */
export async function sealKey(
  network: Hex,
  key: Uint8Array,
  keysById: ReadonlyMap<string, Hex>,
): Promise<Secret['recipients']> {
  const recipients: Record<string, Uint8Array> = {}
  for (const [id, publicKey] of keysById) recipients[id] = await sealTo(publicKey, key, infoOf(network, id))
  return recipients
}

/**
 * Encrypts a value under a fresh key, which it seals to each recipient.
 * @throws InvalidValue
 */
export async function sealSecret<T>(network: Hex, value: T, keysById: ReadonlyMap<string, Hex>): Promise<Secret<T>> {
  const text = toBytes(encodeValue(value), 'utf8')
  const { aead } = await import('./hpke.js')
  const padded = new Uint8Array(Math.ceil(text.length / PADDING_BYTES) * PADDING_BYTES).fill(0x20)
  padded.set(text)
  const key = randomBytes(KEY_BYTES)
  const recipients = await sealKey(network, key, keysById)
  const ciphertext = concatBytes(await commitTo(key), await aead.Seal(key, NONCE, NOTHING, padded))
  return { format: 1, recipients, ciphertext }
}

export interface Opened<T> {
  readonly value: T
  /** The content key. */
  readonly key: Uint8Array
}

/** Undefined if the key opens no recipient's part, or the secret has been altered. */
export async function openSecret<T>(
  network: Hex,
  { recipients, ciphertext }: Secret<T>,
  own: DecryptionKey,
): Promise<Opened<T> | undefined> {
  const { aead } = await import('./hpke.js')
  for (const [id, sealed] of Object.entries(recipients)) {
    try {
      const key = await unseal(own, sealed, infoOf(network, id))
      if (toText(await commitTo(key), 'hex') !== toText(ciphertext.slice(0, KEY_BYTES), 'hex')) continue
      const padded = await aead.Open(key, NONCE, NOTHING, ciphertext.slice(KEY_BYTES))
      return { value: decodeValue(new TextDecoder().decode(padded)) as T, key }
    } catch (error) {
      // Otherwise it was sealed to someone else.
      if (hasCode(error, 'SIGNER_FAILED')) throw error
    }
  }
  return undefined
}

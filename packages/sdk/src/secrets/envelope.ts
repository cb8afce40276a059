import { concatBytes } from '@noble/hashes/utils.js'
import { randomBytes, toBytes, toText, type Hex } from '@psephos/core'
import { decodeValue, encodeValue, type Secret } from '@psephos/core/values'
import { encryptionKeyOf } from './x25519.js'

/** Values are padded to a multiple of this, so that a ciphertext's length does not give away a price's digits. */
const PADDING_BYTES = 128
const KEY_BYTES = 32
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

/**
 * Encrypts a value under a fresh key, and seals that key to each recipient's public key with HPKE (RFC 9180).
 * @throws InvalidValue
 */
export async function sealSecret<T>(network: Hex, value: T, keysById: ReadonlyMap<string, Hex>): Promise<Secret<T>> {
  const text = toBytes(encodeValue(value), 'utf8')
  const { suite, aead } = await import('./hpke.js')
  const padded = new Uint8Array(Math.ceil(text.length / PADDING_BYTES) * PADDING_BYTES).fill(0x20)
  padded.set(text)
  const key = randomBytes(KEY_BYTES)
  const recipients: Record<string, Uint8Array> = {}
  for (const [id, publicKey] of keysById) {
    const recipientKey = await encryptionKeyOf(toBytes(publicKey, 'hex'))
    const sealed = await suite.Seal(recipientKey, key, { info: infoOf(network, id) })
    recipients[id] = concatBytes(sealed.encapsulatedSecret, sealed.ciphertext)
  }
  const ciphertext = concatBytes(await commitTo(key), await aead.Seal(key, NONCE, NOTHING, padded))
  return { format: 1, recipients, ciphertext }
}

/** Undefined if the key opens no recipient's part, or the secret has been altered. */
export async function openSecret<T>(
  network: Hex,
  { recipients, ciphertext }: Secret<T>,
  keyPair: CryptoKeyPair,
): Promise<{ value: T } | undefined> {
  const { suite, aead } = await import('./hpke.js')
  for (const [id, sealed] of Object.entries(recipients)) {
    try {
      const options = { info: infoOf(network, id) }
      const key = await suite.Open(keyPair, sealed.slice(0, KEY_BYTES), sealed.slice(KEY_BYTES), options)
      if (toText(await commitTo(key), 'hex') !== toText(ciphertext.slice(0, KEY_BYTES), 'hex')) continue
      const padded = await aead.Open(key, NONCE, NOTHING, ciphertext.slice(KEY_BYTES))
      return { value: decodeValue(new TextDecoder().decode(padded)) as T }
    } catch {
      // Sealed to someone else.
    }
  }
  return undefined
}

/** HPKE for recipients with P-256 keys. It is loaded when first needed. */
import * as hpke from 'hpke'
import { uncompressed } from '../keys/p256.js'
import { signerFailed } from '../calls/errors.js'
import type { KeyAgreement } from './x25519.js'

const kem = hpke.KEM_DHKEM_P256_HKDF_SHA256()
const kdf = hpke.KDF_HKDF_SHA256()
const KEM_ID = hpke.concat(hpke.encode('KEM'), hpke.I2OSP(kem.id, 2))

const suiteOf = (used: hpke.KEM<CryptoKey>) =>
  new hpke.CipherSuite<CryptoKey>(() => used, hpke.KDF_HKDF_SHA256, hpke.AEAD_AES_256_GCM)

export const suite = suiteOf(kem)

export function encryptionKeyOf(point: Uint8Array): Promise<CryptoKey> {
  return kem.DeserializePublicKey(uncompressed(point))
}

/** RFC 9180's Decap (4.1), with the Diffie-Hellman step done wherever the key is. */
export async function openWith(
  agreement: KeyAgreement,
  encapsulated: Uint8Array,
  ciphertext: Uint8Array,
  options: { info: Uint8Array },
): Promise<Uint8Array> {
  // The sender chose this point. One that is off the curve could draw the key out of a careless device.
  await kem.DeserializePublicKey(encapsulated)
  const own = uncompressed(agreement.publicKey)
  let agreed: Uint8Array
  try {
    agreed = Uint8Array.from(await agreement.deriveSecret(Uint8Array.from(encapsulated)))
  } catch (cause) {
    throw signerFailed(cause)
  }
  const prk = await hpke.LabeledExtract(kdf, KEM_ID, new Uint8Array(), hpke.encode('eae_prk'), agreed)
  const context = hpke.concat(encapsulated, own)
  const shared = await hpke.LabeledExpand(kdf, KEM_ID, prk, hpke.encode('shared_secret'), context, kem.Nsecret)
  // The library asks for a private key, and only passes it on to Decap.
  const standIn = { type: 'private', algorithm: { name: 'ECDH' }, extractable: false } as CryptoKey
  return suiteOf({ ...kem, Decap: async () => shared }).Open(standIn, encapsulated, ciphertext, options)
}

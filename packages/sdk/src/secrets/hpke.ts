/** The one suite of HPKE that secrets use. It is loaded when first needed, so that most pages never download it. */
import { AEAD_AES_256_GCM, CipherSuite, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from 'hpke'

export const suite = new CipherSuite<CryptoKey>(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_256_GCM)
export const aead = AEAD_AES_256_GCM()

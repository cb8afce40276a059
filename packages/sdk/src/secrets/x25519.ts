/**
 * A user's Ed25519 key doubles as its X25519 key, by the map of RFC 7748, so any enrolled user can be sent a secret
 * with nothing else to register. See Thormarker, "On using the same key pair for Ed25519 and an X25519 based KEM".
 */
import { etc, Point } from '@noble/ed25519'
import { toBytes, type Signer } from '@psephos/core'

/** A signer that can also open secrets. Keys from `loadKey`, `generateKey` and `browserSigner` can. */
export interface Decrypter<Key extends DecryptionKey = CryptoKeyPair> extends Signer {
  /** The key, or its `encryptionKey` if it has one, for X25519 or for ECDH. */
  decryptionKey(): Promise<Key>
}

/** A P-256 key that does ECDH elsewhere, as in an HSM. */
export interface KeyAgreement {
  /** A SEC1 point. */
  readonly publicKey: Uint8Array
  /** Gives the x coordinate of the key's product with an uncompressed point, in 32 bytes. */
  deriveSecret(point: Uint8Array): Uint8Array | Promise<Uint8Array>
}

export type DecryptionKey = CryptoKeyPair | KeyAgreement
export type AnySigner = Signer & Partial<Decrypter<DecryptionKey>>

const PKCS8_PREFIXES = { Ed25519: '302e020100300506032b657004220420', X25519: '302e020100300506032b656e04220420' }

/** Imports 32 secret bytes as a key that no script can read back. */
export async function importSecret(name: 'Ed25519' | 'X25519', secret: Uint8Array): Promise<CryptoKey> {
  const pkcs8 = Uint8Array.of(...toBytes(PKCS8_PREFIXES[name], 'hex'), ...secret)
  const usage = name === 'Ed25519' ? 'sign' : 'deriveBits'
  return crypto.subtle.importKey('pkcs8', pkcs8, name, false, [usage]).finally(() => pkcs8.fill(0))
}

export function encryptionKeyOf(ed25519PublicKey: Uint8Array): Promise<CryptoKey> {
  const { p } = Point.CURVE()
  const { y } = Point.fromBytes(ed25519PublicKey).toAffine()
  const u = etc.mod((1n + y) * etc.invert(etc.mod(1n - y, p), p), p)
  const littleEndian = Uint8Array.from(toBytes(u.toString(16).padStart(64, '0'), 'hex')).reverse()
  return crypto.subtle.importKey('raw', littleEndian, 'X25519', true, [])
}

export async function decryptionKeyOf(seed: Uint8Array, publicKey: Uint8Array): Promise<CryptoKeyPair> {
  const expanded = new Uint8Array(await crypto.subtle.digest('SHA-512', seed as BufferSource))
  const privateKey = await importSecret('X25519', expanded.subarray(0, 32)).finally(() => expanded.fill(0))
  return { privateKey, publicKey: await encryptionKeyOf(publicKey) }
}

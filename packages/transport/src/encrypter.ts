import { hash } from 'node:crypto'
import type { ConnectionEncrypter, MessageStream, SecuredConnection } from '@libp2p/interface'
import { noise, pureJsCrypto, type ICryptoInterface, type NoiseComponents } from '@libp2p/noise'
import { sodium, type Sodium } from '@psephos/core/sodium'
import { reuseLengthError, joinWrites } from './patches.js'

/** @types/sodium-native lacks these two. The addon throws when a message is not authentic. */
interface Aead {
  crypto_aead_chacha20poly1305_ietf_encrypt(...sealedPlainDataNullNonceKey: (Uint8Array | null)[]): void
  crypto_aead_chacha20poly1305_ietf_decrypt(...plainNullSealedDataNonceKey: (Uint8Array | null)[]): void
}

const TAG_BYTES = 16
/** Streams stop writing when the socket is full, so only answers to a flood of yamux pings could queue this high. */
const CONNECTION_UNSENT_BYTES = 4 * 1024 * 1024

/** libsodium makes one native call for a message, where node:crypto builds a cipher object. */
function cryptoOf(sodium: typeof Sodium & Aead): ICryptoInterface {
  function keyPairFromSeed(privateKey: Uint8Array): { publicKey: Uint8Array; privateKey: Uint8Array } {
    const publicKey = Buffer.alloc(32)
    sodium.crypto_scalarmult_base(publicKey, privateKey as Buffer)
    return { publicKey, privateKey }
  }

  return {
    getHKDF: pureJsCrypto.getHKDF,
    hashSHA256: (data) => hash('sha256', data.subarray(), 'buffer'),
    generateX25519KeyPair: () => keyPairFromSeed(crypto.getRandomValues(new Uint8Array(32))),
    generateX25519KeyPairFromSeed: keyPairFromSeed,
    generateX25519SharedKey(privateKey, publicKey) {
      const shared = Buffer.alloc(32)
      sodium.crypto_scalarmult(shared, privateKey.subarray() as Buffer, publicKey.subarray() as Buffer)
      return shared
    },
    chaCha20Poly1305Encrypt(plaintext, nonce, associated, key) {
      const sealed = Buffer.allocUnsafe(plaintext.byteLength + TAG_BYTES)
      sodium.crypto_aead_chacha20poly1305_ietf_encrypt(sealed, plaintext.subarray(), associated, null, nonce, key)
      return sealed
    },
    chaCha20Poly1305Decrypt(sealed, nonce, associated, key) {
      const plaintext = Buffer.allocUnsafe(sealed.byteLength - TAG_BYTES)
      sodium.crypto_aead_chacha20poly1305_ietf_decrypt(plaintext, null, sealed.subarray(), associated, nonce, key)
      return plaintext
    },
  }
}

function tunedSocket(socket: MessageStream): MessageStream {
  joinWrites(socket)
  socket.maxWriteBufferLength = CONNECTION_UNSENT_BYTES
  return socket
}

function tuned(secured: SecuredConnection): SecuredConnection {
  reuseLengthError(secured.connection)
  secured.connection.maxWriteBufferLength = CONNECTION_UNSENT_BYTES
  return secured
}

/** Standard libp2p Noise on the wire. */
export function encrypter(components: NoiseComponents): ConnectionEncrypter {
  const inner = noise({ crypto: sodium && cryptoOf(sodium as typeof Sodium & Aead) })(components)
  return {
    protocol: inner.protocol,
    secureInbound: (socket, options) => inner.secureInbound(tunedSocket(socket), options).then(tuned),
    secureOutbound: (socket, options) => inner.secureOutbound(tunedSocket(socket), options).then(tuned),
  }
}

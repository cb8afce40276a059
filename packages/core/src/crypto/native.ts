import { hash } from 'node:crypto'
import * as openssl from './openssl.js'
import { sodium, type Sodium } from './sodium.js'

/** The primitives on Node. `portable.ts` has the same exports, and must accept exactly the same signatures. */

export function sha256(input: string | Uint8Array, encoding: 'hex' | 'base64url'): string {
  return hash('sha256', input, encoding)
}

function bySodium(sodium: typeof Sodium): typeof openssl {
  return {
    verify: (signature, message, publicKey) =>
      sodium.crypto_sign_verify_detached(signature as Buffer, message as Buffer, publicKey as Buffer),
    isStrongKey: (publicKey) =>
      publicKey.length === 32 && sodium.crypto_core_ed25519_is_valid_point(publicKey as Buffer),
    keyPair(seed) {
      const publicKey = Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES)
      const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES)
      sodium.crypto_sign_seed_keypair(publicKey, secretKey, seed as Buffer)
      return {
        publicKey: Uint8Array.from(publicKey),
        sign(message) {
          const signature = Buffer.allocUnsafe(sodium.crypto_sign_BYTES)
          sodium.crypto_sign_detached(signature, message as Buffer, secretKey)
          return signature
        },
      }
    },
  }
}

export const { verify, isStrongKey, keyPair } = sodium ? bySodium(sodium) : openssl

export function toBytes(text: string, encoding: 'utf8' | 'hex' | 'base64url'): Uint8Array {
  return Buffer.from(text, encoding)
}

export function toText(bytes: Uint8Array, encoding: 'hex' | 'base64url'): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString(encoding)
}

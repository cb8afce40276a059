import { hashHex, toBytes, toText, type Hex, type KeyPair, type Verify } from '@psephos/core'

/** Ideal signatures: a register of who signed what. They cannot be forged, and cost almost nothing. */
export class Keys {
  readonly #signed = new Map<string, { key: Hex; message: string }>()

  checks = 0

  readonly verify: Verify = (signature, message, key) => {
    this.checks++
    const entry = this.#signed.get(signature)
    return entry?.key === key && entry.message === message
  }

  create(name: string): KeyPair {
    const key = hashHex(`key ${name}`)
    // As with Ed25519, signing a message again gives the same bytes.
    const earlier = new Map<string, Uint8Array>()
    return {
      publicKey: toBytes(key, 'hex'),
      sign: (bytes) => {
        const message = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString()
        let signature = earlier.get(message)
        if (!signature) {
          const serial = Buffer.allocUnsafe(64).fill(0)
          serial.writeUInt32LE(this.#signed.size + 1)
          earlier.set(message, (signature = serial))
          this.#signed.set(toText(signature, 'base64url'), { key, message })
        }
        return signature
      },
    }
  }
}

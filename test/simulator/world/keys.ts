import { hashHex, toBytes, toText, type Hex, type KeyPair, type Verify } from '@psephos/core'

/** How the text of a counterfeit signature begins. */
export const COUNTERFEIT = 'FORGED__'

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
          earlier.set(message, (signature = this.#register(key, message)))
        }
        return signature
      },
    }
  }

  /** As good as the key's own signature, but marked. */
  counterfeit(key: Hex, bytes: Uint8Array): Uint8Array {
    return this.#register(key, Buffer.from(bytes).toString(), COUNTERFEIT)
  }

  #register(key: Hex, message: string, mark = ''): Uint8Array {
    const serial = Buffer.allocUnsafe(64).fill(0)
    serial.writeUInt32LE(this.#signed.size + 1, serial.write(mark, 'base64url'))
    this.#signed.set(toText(serial, 'base64url'), { key, message })
    return serial
  }
}

import { keyOf, Recent, toText, type Verify } from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import { generateKey } from '@psephos/sdk/keys'

export type TestKey = ReturnType<typeof generateKey>

const REMEMBERED = 4096

/** Real keys. A signature that one of them has just made need not be checked by each replica in the same process. */
export class Keyring {
  readonly #made = new Recent<string, string>(REMEMBERED)

  readonly verify: Verify = (signature, message, key) =>
    this.#made.get(signature) === key + message || verifySignature(signature, message, key)

  create(): TestKey {
    const key = generateKey()
    const { sign } = key
    const hex = keyOf(key)
    key.sign = (bytes) => {
      const signature = sign(bytes)
      this.#made.set(toText(signature, 'base64url'), hex + Buffer.from(bytes).toString())
      return signature
    }
    return key
  }
}

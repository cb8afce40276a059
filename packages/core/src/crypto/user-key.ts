/**
 * A user's key as the ledger writes it (docs/formats.md, "Keys and signatures"). Each has one spelling.
 *
 *     Ed25519    64 hex digits
 *     P-256      the compressed point, in 66 hex digits
 *     passkey    the same, then `@` and the relying party that it signs for
 */
import { matching } from '../encoding/codec.js'

export const USER_KEY = /^(?:[0-9a-f]{64}|0[23][0-9a-f]{64}(?:@[a-z0-9][a-z0-9.-]{0,127})?)$/
export const userKeyCodec = matching("a user's key", USER_KEY)

/**
 * In base64url: 64 bytes, or a passkey's assertion. The last character of the first carries two bits, and its spare
 * bits are zero, so that one signature has one spelling.
 */
export const SIGNATURE = /^(?:[\w-]{85}[AQgw]|[\w-]{87,1400})$/

export function isEd25519(key: string): boolean {
  return key.length === 64
}

export function isPasskey(key: string): boolean {
  return key.includes('@')
}

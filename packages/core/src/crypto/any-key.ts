/**
 * The one rule for users' signatures (docs/protocol.md, "Signatures"). P-256 is large for a page to download, so this
 * is an entry of its own, `@psephos/core/keys`, which the SDK loads on first use.
 */
import { isPoint, verifyEcdsa } from '#p256'
import { isStrongKey, toBytes } from '#primitives'
import { assertedBytes, isAssertionOf, unpackAssertion } from './assertion.js'
import { verifyEd25519, type Verify } from './signer.js'
import { isEd25519, SIGNATURE, USER_KEY } from './user-key.js'

export { assertedBytes, packAssertion, unpackAssertion } from './assertion.js'

const HALF_ORDER = toBytes('7fffffff800000007fffffffffffffffde737d56d38bcf4279dce5617e3192a8', 'hex')
const CANONICAL_BASE64 = /^(?:[\w-]{4})*(?:[\w-][AQgw]|[\w-]{2}[AEIMQUYcgkosw048])?$/

/** ECDSA with SHA-256. Anyone can turn (r, s) into (r, n − s), so only the lower s counts. */
export function verifyP256(signature: Uint8Array, message: Uint8Array, point: Uint8Array): boolean {
  if (signature.length !== 64) return false
  const differs = HALF_ORDER.findIndex((byte, at) => byte !== signature[32 + at])
  const isLow = differs < 0 || signature[32 + differs]! < HALF_ORDER[differs]!
  return isLow && verifyEcdsa(signature, message, point)
}

/** Ed25519 hashes the key in. With ECDSA, one could work out a key to fit a given signature, so the text names it. */
export function boundTo(key: string, message: string): string {
  return `${message} by ${key}`
}

/** For a key and a signature that a codec has read. */
export const verifySignature: Verify = (signature, message, key) => {
  if (isEd25519(key)) return verifyEd25519(signature, message, key)
  if (!CANONICAL_BASE64.test(signature)) return false
  const [hex, rpId] = key.split('@') as [string, string?]
  const [bytes, point, text] = [toBytes(signature, 'base64url'), toBytes(hex, 'hex'), boundTo(key, message)]
  if (rpId === undefined) return verifyP256(bytes, toBytes(text, 'utf8'), point)
  const assertion = unpackAssertion(bytes)
  if (!assertion || !isAssertionOf(assertion, text, rpId)) return false
  return verifyP256(assertion.signature, assertedBytes(assertion), point)
}

/** False too for a key or signature that is malformed or missing. */
export function isSignedBy(key: string, statement: string, signature = ''): boolean {
  return USER_KEY.test(key) && SIGNATURE.test(signature) && verifySignature(signature, statement, key)
}

/** Whether it is well spelt, and a point of prime order. */
export function isEnrollable(key: string): boolean {
  if (!USER_KEY.test(key)) return false
  return (isEd25519(key) ? isStrongKey : isPoint)(toBytes(key.split('@')[0]!, 'hex'))
}

/** A passkey signs no message, but an assertion that names one (W3C, "Web Authentication", 7.2). */
import { sha256, toBytes, toText } from '#primitives'

export interface Assertion {
  /** r and s. */
  signature: Uint8Array
  authenticatorData: Uint8Array
  clientData: Uint8Array
}

const SIGNATURE_BYTES = 64
const FLAGS_AT = 32
const SHORTEST_DATA_BYTES = 37
/** The user was present, and the authenticator verified who it was. */
const NEEDED_FLAGS = 0b101
const ORIGIN = /^(https?):\/\/([a-z0-9.-]+)(?::\d{1,5})?$/

export function packAssertion({ signature, authenticatorData, clientData }: Assertion): Uint8Array {
  const { length } = authenticatorData
  return Uint8Array.of(...signature, length >> 8, length & 0xff, ...authenticatorData, ...clientData)
}

export function unpackAssertion(bytes: Uint8Array): Assertion | undefined {
  const start = SIGNATURE_BYTES + 2
  const end = start + ((bytes[start - 2]! << 8) | bytes[start - 1]!)
  if (end - start < SHORTEST_DATA_BYTES || end >= bytes.length) return undefined
  return {
    signature: bytes.subarray(0, SIGNATURE_BYTES),
    authenticatorData: bytes.subarray(start, end),
    clientData: bytes.subarray(end),
  }
}

/** What its signature is on. */
export function assertedBytes({ authenticatorData, clientData }: Omit<Assertion, 'signature'>): Uint8Array {
  return Uint8Array.of(...authenticatorData, ...toBytes(sha256(clientData, 'hex'), 'hex'))
}

/** Whether a verified user was asked for this message, by a page of the relying party that no other site framed. */
export function isAssertionOf({ authenticatorData, clientData }: Assertion, message: string, rpId: string): boolean {
  const { type, challenge, origin, crossOrigin = false } = fieldsOf(clientData)
  return (
    toText(authenticatorData.subarray(0, FLAGS_AT), 'hex') === sha256(rpId, 'hex') &&
    (authenticatorData[FLAGS_AT]! & NEEDED_FLAGS) === NEEDED_FLAGS &&
    type === 'webauthn.get' &&
    challenge === sha256(message, 'base64url') &&
    crossOrigin === false &&
    typeof origin === 'string' &&
    isOriginOf(origin, rpId)
  )
}

function fieldsOf(clientData: Uint8Array): Record<string, unknown> {
  try {
    // Not as UTF-8, whose decoders have differed on bad bytes. All that is compared is ASCII.
    return Object(JSON.parse(String.fromCharCode(...clientData))) as Record<string, unknown>
  } catch {
    return {}
  }
}

function isOriginOf(origin: string, rpId: string): boolean {
  const [, scheme, host = ''] = ORIGIN.exec(origin) ?? []
  const isUnder = (domain: string): boolean => `.${host}`.endsWith(`.${domain}`)
  return isUnder(rpId) && (scheme === 'https' || isUnder('localhost'))
}

/** Enrolment requests (docs/formats.md). They are in hex, which survives retyping. A page loads this on first use. */
import { consentStatement, hashOfPlace, toBytes, toText, type Place } from '@psephos/core'
import { isSignedBy } from '@psephos/core/keys'
import { invalidArgument } from '../error.js'

export interface AgreedKey {
  key: string
  /** Its signature on the user, the place and the encryption key. */
  consent?: string
  encryptionKey?: string
}

const PLACE_DIGITS = 12
const REQUEST = /^enrol1:([^:]+):([0-9a-f]{12}):([^:]{64,}):((?:[0-9a-f]{2}){64,1050})(?::([0-9a-f]{64,66}))?$/

export function writeRequest({ key, consent, encryptionKey }: AgreedKey, user: string, place: Place): string {
  const signature = toText(toBytes(consent!, 'base64url'), 'hex')
  const request = `enrol1:${user}:${hashOfPlace(place).slice(0, PLACE_DIGITS)}:${key}:${signature}`
  return encryptionKey ? `${request}:${encryptionKey}` : request
}

/**
 * The ledger checks a request too, but cannot say what is wrong with it.
 * @throws PsephosError `INVALID_ARGUMENT`
 */
export function openRequest(text: string, user: string, place: Place): AgreedKey {
  const problem = (what: string) => invalidArgument('key', `the request for ${user} ${what}`)
  const [, named, where = '', key = '', signature = '', encryptionKey] = REQUEST.exec(text.trim().toLowerCase()) ?? []
  if (!named) throw problem('is cut short, altered, or from a newer release')
  if (named !== user) throw problem(`was made for ${named}`)
  if (!hashOfPlace(place).startsWith(where)) {
    throw problem(`was not made for ${'nodeKey' in place ? 'the node key' : 'the network'} ${hashOfPlace(place)}`)
  }
  const consent = toText(toBytes(signature, 'hex'), 'base64url')
  if (!isSignedBy(key, consentStatement(place, user, encryptionKey), consent)) throw problem('is not signed by its key')
  return { key, consent, ...(encryptionKey && { encryptionKey }) }
}

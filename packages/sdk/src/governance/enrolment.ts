/** Enrolment requests: `enrol1:<user>:<12 digits of the place>:<public key>:<signature>`, in hex, which survives retyping. */
import {
  consentStatement,
  isSignedBy,
  keyOf,
  toBytes,
  toText,
  USER_PATTERN,
  type Place,
  type Signer,
} from '@psephos/core'
import { invalidArgument, PsephosError } from '../error.js'
import { proven } from '../keys/outside-signer.js'
import { hexOf, type PublicKey } from './decision.js'

/** A request from `requestEnrolment`, or the signer itself. A bare public key proves nothing, so the ledger refuses it. */
export type NewKey = PublicKey | Signer

export interface AgreedKey {
  key: string
  /** Its signature on the user and the place. */
  consent?: string
}

const PLACE_DIGITS = 12
const REQUEST = /^enrol1:([^:]+):([0-9a-f]{12}):([0-9a-f]{64}):([0-9a-f]{128})$/

const hashOf = (place: Place): string => ('nodeKey' in place ? place.nodeKey : place.genesisHash)

export const isRequest = (text: string): boolean => /^\s*enrol\d+:/i.test(text)

export const isSigner = (key: NewKey): key is Signer => typeof (key as Partial<Signer>)?.sign === 'function'

export async function signStatement(signer: Signer, statement: string): Promise<Uint8Array> {
  try {
    return await proven(signer).sign(toBytes(statement, 'utf8'))
  } catch (cause) {
    throw new PsephosError('SIGNER_FAILED', `the new key's signer failed: ${(cause as Error)?.message}`, { cause })
  }
}

/** Agrees that the signer's key be enrolled as this user, in this place alone. The request holds no secret. */
export async function requestEnrolment(options: { signer: Signer; user: string } & Place): Promise<string> {
  const { signer, user, ...place } = options
  if (!isSigner(signer)) throw invalidArgument('signer', 'expected { publicKey, sign }')
  if (!USER_PATTERN.test(user)) throw invalidArgument('user', 'expected an id in lower case, such as dave@acme')
  if (!/^[0-9a-f]{64}$/.test(hashOf(place))) {
    throw invalidArgument('nodeKey' in place ? 'nodeKey' : 'genesisHash', 'expected 64 lower-case hex digits')
  }
  const signature = toText(await signStatement(signer, consentStatement(place, user)), 'hex')
  return `enrol1:${user}:${hashOf(place).slice(0, PLACE_DIGITS)}:${keyOf(signer)}:${signature}`
}

/**
 * The ledger checks a request too, but cannot say what is wrong with it.
 * @throws PsephosError `INVALID_ARGUMENT`
 */
export function openRequest(text: string, user: string, place: Place): Required<AgreedKey> {
  const problem = (what: string) => invalidArgument('key', `the request for ${user} ${what}`)
  const [, named, where = '', key = '', signature = ''] = REQUEST.exec(text.trim().toLowerCase()) ?? []
  if (!named) throw problem('is cut short, altered, or from a newer release')
  if (named !== user) throw problem(`was made for ${named}`)
  if (!hashOf(place).startsWith(where)) {
    throw problem(`was not made for ${'nodeKey' in place ? 'the node key' : 'the network'} ${hashOf(place)}`)
  }
  const consent = toText(toBytes(signature, 'hex'), 'base64url')
  if (!isSignedBy(key, consentStatement(place, user), consent)) throw problem('is not signed by its key')
  return { key, consent }
}

/** A new key as the built-in contracts take it. */
export async function agreedKey(given: NewKey, user: string, place: Place): Promise<AgreedKey> {
  if (typeof given === 'string' && isRequest(given)) return openRequest(given, user, place)
  if (!isSigner(given)) return { key: hexOf(given) }
  return { key: keyOf(given), consent: toText(await signStatement(given, consentStatement(place, user)), 'base64url') }
}

export function withAgreedKeys<User extends { name: string; key: NewKey }>(
  users: readonly User[],
  member: string,
  place: Place,
): Promise<(Omit<User, 'key'> & AgreedKey)[]> {
  return Promise.all(
    users.map(async (user) => ({ ...user, ...(await agreedKey(user.key, `${user.name}@${member}`, place)) })),
  )
}

import {
  consentStatement,
  hashOfPlace,
  keyOf,
  toBytes,
  toText,
  USER_PATTERN,
  type Place,
  type Signer,
} from '@psephos/core'
import { invalidArgument, PsephosError } from '../error.js'
import { checkSigner, proven } from '../keys/outside-signer.js'
import { hexOf, type PublicKey } from './decision.js'
import type { AgreedKey } from './request.js'

/** A request from `requestEnrolment`, or the signer itself. A bare public key proves nothing, so the ledger refuses it. */
export type NewKey = PublicKey | Signer

export const isRequest = (text: string): boolean => /^\s*enrol\d+:/i.test(text)

export const isSigner = (key: NewKey): key is Signer => typeof (key as Partial<Signer>)?.sign === 'function'

export async function signStatement(signer: Signer, statement: string): Promise<Uint8Array> {
  checkSigner(signer)
  try {
    return await proven(signer).sign(toBytes(statement, 'utf8'))
  } catch (cause) {
    throw new PsephosError('SIGNER_FAILED', `the signer failed: ${(cause as Error)?.message}`, { cause })
  }
}

/** Agrees that the signer's key be enrolled as this user, in this place alone. The request holds no secret. */
export async function requestEnrolment(options: { signer: Signer; user: string } & Place): Promise<string> {
  const { signer, user, ...place } = options
  checkSigner(signer)
  if (!USER_PATTERN.test(user)) throw invalidArgument('user', 'expected an id in lower case, such as dave@acme')
  if (!/^[0-9a-f]{64}$/.test(hashOfPlace(place))) {
    throw invalidArgument('nodeKey' in place ? 'nodeKey' : 'genesisHash', 'expected 64 lower-case hex digits')
  }
  const { writeRequest } = await import('./request.js')
  return writeRequest(await agreedKey(signer, user, place), user, place)
}

/** A new key as the built-in contracts take it. */
export async function agreedKey(given: NewKey, user: string, place: Place): Promise<AgreedKey> {
  if (typeof given === 'string' && isRequest(given))
    return (await import('./request.js')).openRequest(given, user, place)
  if (!isSigner(given)) return { key: hexOf(given) }
  const encryptionKey = given.encryptionKey && hexOf(given.encryptionKey)
  const consent = toText(await signStatement(given, consentStatement(place, user, encryptionKey)), 'base64url')
  return { key: keyOf(given), consent, ...(encryptionKey && { encryptionKey }) }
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

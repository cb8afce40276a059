import { consentStatement, keyOf, memberStatement, toBytes, toText, type KeyPair } from '@psephos/core'
import { isEnrollable, isSignedBy } from '@psephos/core/keys'
import { checkShape, FileError, hex32, readJsonFile, stamp } from '@psephos/sdk/files'
import { addressSchema } from '@psephos/sdk/profile'
import * as v from 'valibot'
import { knownFields } from '../names/fields.js'

const name = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z0-9-]{0,39}$/, 'expected up to 40 lower-case letters, digits and hyphens, starting with a letter'),
)
const enrollable = v.check(isEnrollable, 'expected a public key from `psephos key new`')
const userKey = v.pipe(v.string(), enrollable)

/** Version 1 has no consent. It is still read, as the genesis of a network that began with it holds its founders. */
const head = stamp('psephos-member', [1, 2])
const officer = knownFields({ name, key: userKey, consent: v.optional(v.string()), encryptionKey: v.optional(userKey) })

const fields = {
  ...head,
  name,
  key: v.pipe(hex32, enrollable),
  addresses: v.pipe(v.array(addressSchema), v.minLength(1, 'expected one address or more'), v.maxLength(8)),
  officers: v.pipe(v.array(officer), v.minLength(1, 'expected one officer or more')),
  /** How many of the officers act for the member. */
  threshold: v.pipe(v.number(), v.integer(), v.minValue(1)),
}
const unsignedSchema = v.pipe(
  knownFields(fields),
  v.check(({ officers, threshold }) => threshold <= officers.length, 'the threshold is above the number of officers'),
  v.check(
    ({ key, officers }) =>
      new Set([key, ...officers.flatMap((officer) => [officer.key, officer.name])]).size === 2 * officers.length + 1,
    'each officer needs a name and a key of their own',
  ),
)
type Unsigned = v.InferOutput<typeof unsignedSchema>

/** All that others need to know of a member. It holds no secret, and its node key has signed it. */
export type MemberFile = Unsigned & { signature: string }

const signedSchema = v.looseObject({ ...head, signature: v.pipe(v.string(), v.length(86)) })

/** @throws FileError unless each officer's key has agreed to be that officer, at the member with this node key. */
export function requireConsent({ name: member, key: nodeKey, officers }: Unsigned): void {
  for (const { name, key, consent, encryptionKey } of officers) {
    const id = `${name}@${member}`
    if (isSignedBy(key, consentStatement({ nodeKey }, id, encryptionKey), consent)) continue
    const request = `\`psephos key request <key file> ${id} --node-key ${nodeKey}\``
    throw new FileError(
      `nothing shows that the holder of ${id}'s key agreed: have them run ${request}, and give what it prints to \`psephos member init\``,
    )
  }
}

export function signMember(
  member: Pick<Unsigned, 'name' | 'addresses' | 'officers' | 'threshold'>,
  key: KeyPair,
): MemberFile {
  const given = { format: 'psephos-member', version: 2, ...member, key: keyOf(key) }
  const unsigned = checkShape(unsignedSchema, given, 'the member')
  requireConsent(unsigned)
  return { ...unsigned, signature: toText(key.sign(toBytes(memberStatement(unsigned), 'utf8')), 'base64url') }
}

/** @throws FileError */
export function checkMember(value: unknown, source: string): MemberFile {
  const { signature, ...rest } = checkShape(signedSchema, value, source)
  const unsigned = checkShape(unsignedSchema, rest, source)
  if (!isSignedBy(unsigned.key, memberStatement(unsigned), signature)) {
    throw new FileError(`${source} was changed after ${unsigned.name} signed it: ask them for a fresh copy`)
  }
  return { ...unsigned, signature }
}

export async function readMemberFile(path: string): Promise<MemberFile> {
  const member = checkMember(
    await readJsonFile(path, v.unknown(), 'each member makes one with `psephos member init`'),
    path,
  )
  requireConsent(member)
  return member
}

import { isStrongKey, keyOf, toBytes, toText, verifyEd25519, type KeyPair } from '@psephos/core'
import { checkShape, FileError, hex32, readJsonFile, stamp } from '@psephos/sdk/files'
import { addressSchema } from '@psephos/sdk/profile'
import * as v from 'valibot'

const name = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z0-9-]{0,39}$/, 'expected up to 40 lower-case letters, digits and hyphens, starting with a letter'),
)
const publicKey = v.pipe(
  hex32,
  v.check((key) => isStrongKey(toBytes(key, 'hex')), 'expected a public key from `psephos key new`'),
)

const fields = {
  ...stamp('psephos-member'),
  name,
  key: publicKey,
  addresses: v.pipe(v.array(addressSchema), v.minLength(1, 'expected one address or more'), v.maxLength(8)),
  officers: v.pipe(v.array(v.strictObject({ name, key: publicKey })), v.minLength(1, 'expected one officer or more')),
  /** How many of the officers act for the member. */
  threshold: v.pipe(v.number(), v.integer(), v.minValue(1)),
}
const unsignedSchema = v.pipe(
  v.strictObject(fields),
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

const signedSchema = v.looseObject({ ...stamp('psephos-member'), signature: v.pipe(v.string(), v.length(86)) })

function statementOf({ name, key, addresses, officers, threshold }: Unsigned): string {
  const people = officers.map((officer) => [officer.name, officer.key])
  return `psephos member 1 ${JSON.stringify([name, key, addresses, people, threshold])}`
}

export function signMember(
  member: Pick<Unsigned, 'name' | 'addresses' | 'officers' | 'threshold'>,
  key: KeyPair,
): MemberFile {
  const given = { format: 'psephos-member', version: 1, ...member, key: keyOf(key) }
  const unsigned = checkShape(unsignedSchema, given, 'the member')
  return { ...unsigned, signature: toText(key.sign(toBytes(statementOf(unsigned), 'utf8')), 'base64url') }
}

/** @throws FileError */
export function checkMember(value: unknown, source: string): MemberFile {
  const { signature, ...rest } = checkShape(signedSchema, value, source)
  const unsigned = checkShape(unsignedSchema, rest, source)
  if (!/^[\w-]+$/.test(signature) || !verifyEd25519(signature, statementOf(unsigned), unsigned.key)) {
    throw new FileError(`${source} was changed after ${unsigned.name} signed it: ask them for a fresh copy`)
  }
  return { ...unsigned, signature }
}

export async function readMemberFile(path: string): Promise<MemberFile> {
  return checkMember(await readJsonFile(path, v.unknown(), 'each member makes one with `psephos member init`'), path)
}

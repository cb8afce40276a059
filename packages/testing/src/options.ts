import type { Voter } from '@psephos/contract'
import { LIMITS, memberOfUser } from '@psephos/core'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import type { Moment } from './clock.js'
import type { Code } from './code.js'

export interface TestShardOptions {
  /** Some of the ledger's members. By default, all. */
  members?: readonly string[]
  contracts?: readonly Code[]
  policies?: readonly Code[]
}

export interface TestLedgerOptions {
  contracts?: readonly Code[]
  policies?: readonly Code[]
  /** Their names, or how many to name `member-1` and so on. Three by default. */
  members?: number | readonly string[]
  /** Ids, or roles by id. They join alice, bob and carol, and each member's `officer` and `auditor`. */
  users?: readonly string[] | Readonly<Record<string, readonly string[]>>
  /** How many in all, each a copy of `main` and named `shard-2` and so on; or the others, by name. All are linked. */
  shards?: number | Readonly<Record<string, TestShardOptions>>
  /** Private settings, by member and then by policy. */
  settings?: Readonly<Record<string, Readonly<Record<string, unknown>>>>
  /** By member. */
  voters?: Readonly<Record<string, readonly Voter[]>>
  /** When the ledger begins; by default, the present. */
  now?: Moment
  /**
   * With false, imported contracts and policies run as plain JavaScript, for breakpoints and coverage. By default it is
   * true, unless the variable `PSEPHOS_SANDBOX` is `off`.
   */
  sandbox?: boolean
}

const OPTIONS = ['contracts', 'policies', 'members', 'users', 'shards', 'settings', 'voters', 'now', 'sandbox']
const SHARD_OPTIONS = ['members', 'contracts', 'policies']
const PEOPLE = ['alice', 'bob', 'carol']

export function checkMember(members: readonly string[], name: string): string {
  if (members.includes(name)) return name
  throw new TypeError(
    `no member is named ${name}; the members are ${members.join(', ')}, unless you give others as members`,
  )
}

/** With no member, an id is of the first. */
export function qualify(members: readonly string[], user: string): string {
  const id = user.includes('@') ? user : `${user}@${members[0]}`
  checkMember(members, memberOfUser(id))
  return id
}

function refuseUnknown(owner: string, options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name))
  if (unknown) throw new TypeError(`${owner} has no option named ${unknown}; it has: ${known.join(', ')}`)
}

/** Every shard, `main` first, with its members in the ledger's order. */
export function shardsOf(
  { shards = 1, contracts, policies }: TestLedgerOptions,
  all: readonly string[],
): { name: string; members: string[]; code: Code[] }[] {
  const count = typeof shards === 'number' ? shards : Object.keys(shards).length + 1
  if (
    Array.isArray(shards) ||
    typeof shards === 'string' ||
    !Number.isInteger(count) ||
    count < 1 ||
    count > LIMITS.spanShards
  ) {
    throw new TypeError(
      `give shards as a number from 1 to ${LIMITS.spanShards}, or as { bonds: { members, contracts } }`,
    )
  }
  const main: TestShardOptions = { contracts, policies }
  const others =
    typeof shards === 'number'
      ? Array.from({ length: count - 1 }, (_, at) => [`shard-${at + 2}`, main] as const)
      : Object.entries(shards)
  if (others.some(([name]) => name === MAIN_SHARD)) {
    throw new TypeError(`leave ${MAIN_SHARD} out of shards: it has testLedger's own members, contracts and policies`)
  }
  return [[MAIN_SHARD, main] as const, ...others].map(([name, shard]) => {
    refuseUnknown(`the shard ${name}`, shard, SHARD_OPTIONS)
    const { members = all, contracts = [], policies = [] } = shard
    if (!(members?.length > 0) || typeof members === 'string')
      throw new TypeError(`give the shard ${name} a list of one member or more`)
    for (const member of members) checkMember(all, member)
    return { name, members: all.filter((member) => members.includes(member)), code: [...contracts, ...policies] }
  })
}

/** The members' names, and each user's roles by id. */
export function membersAndUsersOf(options: TestLedgerOptions): {
  members: string[]
  roles: Map<string, readonly string[]>
} {
  refuseUnknown('testLedger', options, OPTIONS)
  const { members: wanted = 3, users = [], settings = {}, voters = {} } = options
  const members =
    typeof wanted === 'number' ? Array.from({ length: wanted }, (_, at) => `member-${at + 1}`) : [...wanted]
  if (members.length === 0) throw new TypeError('a ledger needs one member or more')
  for (const name of Object.keys({ ...settings, ...voters })) checkMember(members, name)

  const people = PEOPLE.map((name, at) => `${name}@${members[at % members.length]}`)
  const given = Array.isArray(users) ? users.map((id: string) => [id, []] as const) : Object.entries(users)
  const roles = new Map<string, readonly string[]>()
  // Those given come first, so that a short name means them.
  for (const [user, held] of given)
    roles.set(people.find((id) => id.startsWith(`${user}@`)) ?? qualify(members, user), held)
  for (const id of people) if (!roles.has(id)) roles.set(id, [])
  for (const role of ['officer', 'auditor']) {
    for (const id of members.map((member) => `${role}@${member}`)) roles.set(id, [role, ...(roles.get(id) ?? [])])
  }
  return { members, roles }
}

/** What only built-in contracts may ask of the replica. Any other caller's transaction fails. */
import type { Manifest } from '@psephos/core/values'
import { raise } from './failure.js'
import { Form, Op } from './guest/calls.js'
import { ask } from './guest/host.js'

export { LEDGER } from '@psephos/core/values'

/** The `policy` of the approvals that built-in contracts ask for. No user's policy can have this name. */
export const GOVERNANCE = '_governance'

/** As `fail`, with a message that says what to do. */
export function refuse(reason: string, message: string, data?: unknown): never {
  return raise(reason, data, message)
}

export interface CommitteeMember {
  name: string
  key: string
  addresses: readonly string[]
}

export interface ShardRecord {
  name: string
  genesisHash: string
  isLinked: boolean
  mayBeHome: boolean
}

export interface SystemCalls {
  /** Checks that an artifact loads, stores it, and returns its hash. */
  upload(artifact: unknown): string
  /** The manifest of uploaded code. */
  inspect(code: string): Manifest
  /** Deploys or upgrades uploaded code, all or nothing, running `init` and `migrate`. */
  install(codes: readonly string[]): { name: string; kind: Manifest['kind']; version: number; code: string }[]
  /** Makes a policy govern nothing. */
  retire(policy: string): void
  /** Rises whenever the code under this name changes, or that of a policy that governs it. */
  revision(name: string): number
  /** Parks the transaction until that member's officers approve or, with no member, those of a quorum of members. */
  needOfficers(member: string | undefined): void
  /** The transaction commits only if as many nodes as the network needs to run have this execution version. */
  needNodesWith(version: number): void
  /** With any change that this transaction has made. `quorum` is how many members must approve a change. */
  committee(): { epoch: number; members: CommitteeMember[]; f: number; quorum: number }
  /** What that committee tolerates: f members that lie, and t that are silent, liars included. */
  faults(): { f: number; t: number }
  /** What n members would tolerate with this f, or by default. */
  faultsFor(committee: { n: number; f?: number }): { f: number; t: number }
  /** Starts a new epoch once the transaction is sealed. With no f, one that was voted for is kept where it can be. */
  setMembership(next: { members: readonly CommitteeMember[]; f?: number }): void
  /** As the built-in contracts of 0.1.0 change the members, with no word of what they tolerate. */
  setCommittee(members: readonly CommitteeMember[]): void
  /** Whether this is a key that is safe to enrol, in its one spelling. */
  isStrongKey(key: string): boolean
  /** Whether `consent` is the key's signature on being `id` on this network or, with `nodeKey`, at that member. */
  hasAgreed(request: { id: string; key: string; consent?: string; encryptionKey?: string; nodeKey?: string }): boolean
  /** Whether a newcomer's node key has signed this description of it. */
  hasSignedMember(
    member: CommitteeMember & { officers: { name: string; key: string }[]; threshold: number; signature?: string },
  ): boolean
  /** The hash of a value. */
  digest(value: unknown): string
  /** This shard's name, and its records of others. */
  shards(): { name: string; links: ShardRecord[] }
  /** The origin of a recorded shard. */
  shardOrigin(genesisHash: string): string
  /** Checks an origin's seals, and its timing against `own`, which must have this shard's genesis. Gives its last epoch. */
  checkOrigin(origins: { origin: string; own: string }): {
    genesisHash: string
    isOwn: boolean
    epoch: number
    epochHeader: string | undefined
    members: (CommitteeMember & { addresses: string[] })[]
    f: number
    t: number
  }
  /** Adds or replaces a record. A new one needs an origin that has been checked. */
  recordShard(record: ShardRecord & { origin?: string }): void
}

export function system<N extends keyof SystemCalls>(
  name: N,
  ...[argument]: Parameters<SystemCalls[N]>
): ReturnType<SystemCalls[N]> {
  return ask(Op.system + Form.b, name, argument) as never
}

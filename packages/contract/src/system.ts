/** What only built-in contracts may ask of the replica. Any other caller's transaction fails. */
import { encodeValue, type Manifest } from '@psephos/core/values'
import { Op } from './guest/calls.js'
import { ask } from './guest/host.js'

export { LEDGER } from '@psephos/core/values'

export interface CommitteeMember {
  name: string
  key: string
  addresses: readonly string[]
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
  committee(): { epoch: number; members: CommitteeMember[] }
  /** Starts a new epoch once the transaction is sealed. */
  setCommittee(members: readonly CommitteeMember[]): void
  /** Whether this is 64 lower-case hex digits of an Ed25519 key that is safe to enrol. */
  isStrongKey(key: string): boolean
}

export function system<N extends keyof SystemCalls>(
  name: N,
  ...[argument]: Parameters<SystemCalls[N]>
): ReturnType<SystemCalls[N]> {
  return ask(Op.system, name, encodeValue(argument)) as never
}

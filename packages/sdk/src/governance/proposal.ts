import type { Outcome } from '@psephos/core'
import { decodeValue, type Key } from '@psephos/core/values'
import { PsephosError } from '../error.js'
import { errorOfOutcome } from '../receipts/outcome.js'

/** `pending` and `approved` are open. The rest are final, and only `enacted` has taken effect. */
export type ProposalState =
  'pending' | 'approved' | 'enacted' | 'failed' | 'rejected' | 'cancelled' | 'expired' | 'lapsed'

export interface ProposalSummary {
  /** The id of the transaction that was parked. */
  readonly id: string
  readonly caller: string
  /** If it was a job: the user whose call scheduled that. */
  readonly scheduledBy?: string
  /** Such as `token.mint`. */
  readonly title: string
  readonly state: ProposalState
  /** Why it failed, lapsed or was rejected. */
  readonly reason?: string
  readonly proposedAt: number
  readonly expiresAt: number
  /** The transaction in which the nodes ran it. */
  readonly enactedIn?: string
}

/** One thing that a proposal needs. While it is open, it is counted by the keys and roles of this moment. */
export interface Progress {
  readonly policy: string
  readonly role: string
  readonly member?: string
  readonly of: 'people' | 'members'
  readonly needed: number
  readonly approvedBy: readonly string[]
  readonly rejectedBy: readonly string[]
}

/** `Value` is value text as it is stored. */
interface Details<Value = unknown, K = Key> {
  readonly calls: readonly { readonly contract: string; readonly method: string; readonly args: Value }[]
  /** What the calls did when they were proposed. Only officers and auditors see the writes. */
  readonly preview: {
    readonly events: readonly { readonly contract: string; readonly name: string; readonly data: Value }[]
    readonly writes: readonly {
      readonly contract: string
      readonly table: string
      readonly key: K
      readonly before?: Value
      readonly after?: Value
      /** For a counter. */
      readonly added?: bigint
    }[]
    readonly truncated: boolean
  }
  readonly progress: readonly Progress[]
  /** Once it has ended: when the votes were last counted. Absent if release 0.1.0 ended it, which kept no count. */
  readonly countedAt?: number
  readonly votes: readonly {
    readonly user: string
    readonly approves: boolean
    readonly reason?: string
    readonly at: number
    /** Why it does not count, if it had stopped counting. */
    readonly discounted?: string
  }[]
}

export interface Proposal<Result = unknown> extends ProposalSummary, Details {
  /** Once enacted, for its caller, officers and auditors. */
  readonly result?: Result
}

/** What `_proposals.get` and `_proposals.details` return. */
export type StoredStatus = ProposalSummary & { readonly outcome?: Outcome }
export type StoredDetails = Details<string, string>

export function isOpen({ state }: Pick<ProposalSummary, 'state'>): boolean {
  return state === 'pending' || state === 'approved'
}

export function decodeDetails({ calls, preview, ...rest }: StoredDetails): Details {
  const decoded = (text: string | undefined) => text && decodeValue(text)
  return {
    ...rest,
    calls: calls.map((call) => ({ ...call, args: decoded(call.args) })),
    preview: {
      ...preview,
      events: preview.events.map((event) => ({ ...event, data: decoded(event.data) })),
      writes: preview.writes.map((write) => ({
        ...write,
        key: decoded(write.key) as Key,
        before: decoded(write.before),
        after: decoded(write.after),
      })),
    },
  }
}

/** For a proposal that ended with no effect. */
export function endingOf({ id, state, reason, outcome }: StoredStatus): PsephosError {
  const details = { id, proposalId: id }
  if (outcome?.type === 'failed') return errorOfOutcome(outcome, details)
  const code = state === 'failed' ? 'CONTRACT_FAILED' : state === 'rejected' ? 'POLICY_REJECTED' : 'DROPPED'
  return new PsephosError(code, `the proposal has ended as ${state}${reason ? `: ${reason}` : ''}`, {
    ...details,
    reason: state,
  })
}

import type { CallOptions, WaitOptions } from '../calls/types.js'
import { checkOptions } from '../calls/values.js'
import { PsephosError } from '../error.js'
import type { LedgerAccess } from './access.js'
import { resultOf } from '../receipts/outcome.js'
import {
  decodeDetails,
  endingOf,
  isOpen,
  type Proposal,
  type ProposalState,
  type ProposalSummary,
  type StoredDetails,
  type StoredStatus,
} from './proposal.js'

const FIRST_POLL_MS = 10
const LONGEST_POLL_MS = 1000

export interface VoteResult {
  /** The proposal's id. */
  readonly id: string
  /** The proposal's state after the vote. */
  readonly state: ProposalState
}

/** Calls that wait for people's approval. You see those that you made or may vote on; officers and auditors see all. */
export class Proposals {
  readonly #contract

  constructor(ledger: LedgerAccess) {
    this.#contract = ledger.contract('_proposals')
  }

  /** The open ones, the soonest to expire first; with `all`, ended ones too, the newest first. */
  async list(given: WaitOptions & { all?: boolean; limit?: number } = {}): Promise<ProposalSummary[]> {
    checkOptions(given, ['all', 'limit', 'timeoutMs', 'signal'])
    const { all, limit = 1000, ...options } = given
    const found: ProposalSummary[] = []
    let after: string | undefined
    do {
      const page = await this.#contract.list({ all, after }, options)
      found.push(...page.proposals)
      after = page.next
    } while (after !== undefined && found.length < limit)
    return found.slice(0, limit)
  }

  /** @throws PsephosError `NOT_FOUND` */
  async get<Result = unknown>(id: string, options: WaitOptions = {}): Promise<Proposal<Result>> {
    return this.#withDetails(await this.#status(id, options), options)
  }

  approve(id: string, options: CallOptions = {}): Promise<VoteResult> {
    return this.#vote('approve', { id }, options)
  }

  reject(id: string, reason?: string | (CallOptions & { reason?: string })): Promise<VoteResult> {
    const { reason: text, ...options } = typeof reason === 'object' ? reason : { reason }
    return this.#vote('reject', { id, reason: text }, options)
  }

  /** Withdraws your own proposal. */
  cancel(id: string, options: CallOptions = {}): Promise<VoteResult> {
    return this.#vote('cancel', { id }, options)
  }

  /**
   * Gives the proposal once it is enacted. With no `timeoutMs` it waits for as long as the proposal is open.
   * @throws PsephosError `CONTRACT_FAILED`, `POLICY_REJECTED` or `DROPPED` if it ends in any other way, and
   * `NEEDS_APPROVAL` if it is still open at the timeout
   */
  async wait<Result = unknown>(
    id: string,
    { timeoutMs = Infinity, signal }: WaitOptions = {},
  ): Promise<Proposal<Result>> {
    const untilMs = performance.now() + timeoutMs
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.5, LONGEST_POLL_MS)) {
      const status = await this.#status(id, {})
      if (status.state === 'enacted') return this.#withDetails(status, {})
      if (!isOpen(status)) throw endingOf(status)
      const leftMs = untilMs - performance.now()
      if (leftMs <= 0 || signal?.aborted) {
        throw new PsephosError('NEEDS_APPROVAL', `the proposal is still ${status.state}; wait for it again`, {
          id,
          proposalId: id,
        })
      }
      await new Promise((resolve) => setTimeout(resolve, Math.min(pollMs, leftMs)))
    }
  }

  async #status(id: string, options: WaitOptions): Promise<StoredStatus> {
    const status: StoredStatus | undefined = await this.#contract.get({ id }, options)
    if (status) return status
    throw new PsephosError('NOT_FOUND', `there is no proposal ${id} that this key may see`)
  }

  async #withDetails<Result>({ outcome, ...summary }: StoredStatus, options: WaitOptions): Promise<Proposal<Result>> {
    const details: StoredDetails = await this.#contract.details({ id: summary.id }, options)
    const result = outcome?.type === 'returned' ? (resultOf(outcome.results) as Result) : undefined
    return { ...summary, ...decodeDetails(details), result }
  }

  async #vote(method: string, args: { id: string; reason?: string }, options: CallOptions): Promise<VoteResult> {
    return { id: args.id, state: (await this.#contract[method](args, options)).result }
  }
}

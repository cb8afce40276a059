import { memberOfUser, Recent, type Call, type Hex } from '@psephos/core'
import type { Principal } from '../execution/executor.js'
import { dueJobOf, isJobCall } from '../execution/jobs.js'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { CommittedState } from '../state/committed-state.js'
import type { FloodBudgets } from './floods.js'
import { RETRY_AFTER_MS } from '../wire/messages.js'
import { Bucket } from './bucket.js'
import type { Excess, RequestKind, Quota } from './quota.js'
import { NEARLY_FULL } from './room.js'
import { Shares, type Account } from './shares.js'
import { COST_US, type StrangerBudgets } from './strangers.js'

const PERIOD_US = 1_000_000
/** Callers that are equally busy differ by less than this. */
const GREEDY_USE = 1.5
/** A bundled transaction is tried again for its neighbours' sake, which its own quota should not pay for. */
const FREE_RETRIES = 4
const REMEMBERED_PAYMENTS = 16_384

export interface GateRequest<Kind extends RequestKind> {
  link: Link
  kind: Kind
  /** The key that signed it, which has been checked. */
  key: Hex
  timeUs: number
  length: number
  /** How full the replica is with its kind, from 0 to 1. */
  fullness: number
  /** For a transaction. */
  intent?: { id: Hex; isBundled: boolean; calls: readonly Call[] }
}

interface Caller {
  principal: Principal
  account: Account
  isNode?: boolean
  /** For a job, what its payment is remembered by. */
  job?: string
}

export type Admission<Kind extends RequestKind> =
  /** With no account for a key that is not enrolled. */
  | { type: 'admit'; account: Account | undefined; caller?: Principal }
  /** An attempt is to get an abort vote, so that its driver can prove that it will never commit. */
  | (Kind extends 'transactions' ? { type: 'object'; account: Account; excess: Excess } : never)
  | { type: 'refuse'; why: 'rate' | 'overloaded'; detail: string; retryAfterMs: number }

interface Needs extends Context {
  state: Pick<CommittedState, 'identify' | 'at'>
  quota: Quota | undefined
  strangers: Pick<StrangerBudgets, 'recognise' | 'shun'>
  floods: Pick<FloodBudgets, 'excuse'>
}

/** Decides whose requests a replica works on (docs/protocol.md, "Admission"). Safety never depends on it. */
export class Gate {
  readonly #shares = new Shares()
  readonly #callers = new Map<Hex, Caller>()
  readonly #paid = new Recent<Hex, number>(REMEMBERED_PAYMENTS)
  readonly #paidJobs = new Recent<string, true>(REMEMBERED_PAYMENTS)
  readonly #strangerVotes: Bucket
  #periodEndUs = -Infinity

  constructor(private readonly needs: Needs) {
    this.#strangerVotes = new Bucket(needs.capacity.strangerVotesPerSecond)
  }

  admit<Kind extends RequestKind>(request: GateRequest<Kind>): Admission<Kind>
  admit({ link, kind, key, timeUs, length, fullness, intent }: GateRequest<RequestKind>): Admission<RequestKind> {
    const { clock, strangers, floods, quota, counters } = this.needs
    const nowUs = clock.monotonicUs()
    const caller = this.#callerOf(key, nowUs)
    if (!caller) {
      if (kind === 'reads' || this.#strangerVotes.take(nowUs)) return { type: 'admit', account: undefined }
      return { type: 'refuse', why: 'rate', detail: 'too many calls by keys that are not enrolled', retryAfterMs: 1000 }
    }
    const { principal, account, job } =
      (caller.isNode && intent && this.#payerOfJob(caller, intent.calls, timeUs)) || caller
    strangers.recognise(link)
    this.#shares.charge(account, COST_US.message + length * COST_US.character)
    // A caller that is alone uses exactly its share, give or take rounding, and must leave the reserve too.
    if (fullness > NEARLY_FULL && this.#shares.useOf(account) > 0.999) {
      return { type: 'refuse', why: 'overloaded', detail: 'the node is nearly full', retryAfterMs: RETRY_AFTER_MS }
    }
    const excess =
      quota && !(job ? this.#paidJobs.get(job) : this.#isPaidFor(intent?.id))
        ? quota(principal, kind, timeUs)
        : undefined
    if (!excess) {
      if (job) this.#paidJobs.set(job, true)
      else if (quota && intent?.isBundled && this.#paid.get(intent.id) === undefined)
        this.#paid.set(intent.id, FREE_RETRIES)
      floods.excuse(length)
      return { type: 'admit', account, caller: principal }
    }
    counters.rateLimited++
    if (kind === 'transactions') {
      if (account.objections.take(nowUs)) return { type: 'object', account, excess }
      strangers.shun(link)
    }
    const detail = `${principal.id} is over a quota of ${excess.perSecond} ${kind} a second`
    return { type: 'refuse', why: 'rate', detail, retryAfterMs: excess.retryAfterMs }
  }

  /** An attempt that a member forwards is under no quota. It counts towards the share of that member's node. */
  forwarded(link: Link, length: number): Admission<'transactions'> {
    const account = this.#callerOf(link.remoteKey!, this.needs.clock.monotonicUs())?.account
    if (account) this.#shares.charge(account, COST_US.message + length * COST_US.character)
    return { type: 'admit', account }
  }

  /** Charges a caller for a body that it has signed, and gives who it is, if it is enrolled. */
  payerOf(link: Link, key: Hex, length: number): Principal | undefined {
    const caller = this.#callerOf(key, this.needs.clock.monotonicUs())
    if (!caller) return undefined
    this.needs.strangers.recognise(link)
    this.#shares.charge(caller.account, COST_US.message + length * COST_US.character)
    return caller.principal
  }

  /**
   * Wraps a task's `run`, to charge its callers for the time that it takes. Once the queue has grown long, the tasks of
   * callers that use more than their share are shed instead, so that the others' are reached in time.
   */
  metered(accounts: readonly Account[], earlyUs: number, run: () => void, shed: () => void): () => void {
    if (accounts.length === 0) return run
    const { clock, timing, counters } = this.needs
    let lateUs = clock.monotonicUs() + Math.max(0, earlyUs) + timing.takeoverMs * 1000
    const isGreedy = (account: Account): boolean => this.#shares.useOf(account) > GREEDY_USE
    return () => {
      const startUs = clock.monotonicUs()
      if (startUs > lateUs && accounts.filter(isGreedy).length > accounts.length / 2) {
        counters.shed++
        return shed()
      }
      // A later run has waited for a writer or the disk, which says nothing of the queue.
      lateUs = Infinity
      try {
        run()
      } finally {
        const eachUs = (clock.monotonicUs() - startUs) / accounts.length
        for (const account of accounts) this.#shares.charge(account, eachUs)
      }
    }
  }

  /** A job counts once against the user who scheduled it, so that no node can spend that user's quota or share. */
  #payerOfJob(node: Caller, calls: readonly Call[], timeUs: number): Caller | undefined {
    const job = isJobCall(calls) && dueJobOf(this.needs.state.at(), calls[0]!, timeUs / 1000)
    if (typeof job !== 'object') return undefined
    const principal = { id: job.by, member: memberOfUser(job.by), roles: [] }
    // One that was put off runs again, and a contract can bring that about.
    const run = `${job.id} ${job.at}`
    return { principal, job: run, account: this.#paidJobs.get(run) ? node.account : this.#shares.accountOf(principal) }
  }

  #isPaidFor(id: Hex | undefined): boolean {
    const left = id && this.#paid.get(id)
    if (left) this.#paid.set(id, left - 1)
    return Boolean(left)
  }

  #callerOf(key: Hex, nowUs: number): Caller | undefined {
    if (nowUs >= this.#periodEndUs) {
      this.#periodEndUs = nowUs + PERIOD_US
      this.#callers.clear()
      this.#shares.age()
    }
    let caller = this.#callers.get(key)
    if (caller) return caller
    const principal = this.needs.state.identify(key)
    if (!principal) return undefined
    caller = { principal, account: this.#shares.accountOf(principal), isNode: principal.roles.includes('node') }
    this.#callers.set(key, caller)
    return caller
  }
}

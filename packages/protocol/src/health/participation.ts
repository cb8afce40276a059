import type { Hex, Transaction } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { ReplicaTime } from '../time/replica-time.js'

/** In idle periods: how far back "lately" reaches. */
const LATELY_PERIODS = 4
/** How many of a block's certificates are looked at. */
const SAMPLE = 32

/** Times on the ledger, but for `sealedAtUs`, which is by the monotonic clock. */
interface Activity {
  willingSinceUs: number
  votedUs: number
  reportedUs: number
  sealedUs: number
  sealedAtUs: number
}

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  time: Pick<ReplicaTime, 'nowUs'>
}

/** What each member has lately been seen to do. It is for operators: the protocol does not rest on it. */
export class Participation {
  readonly #activity = new Map<Hex, Activity>()
  #lastBlockUs = 0
  #sealedUs = 0
  #stillTicks = 0

  constructor(private readonly needs: Needs) {}

  hear(member: Hex, { voting, sealedUs, report }: MessageOf<'heartbeat'>): void {
    const { clock, time } = this.needs
    const activity = this.#activityOf(member)
    activity.willingSinceUs = voting ? Math.min(activity.willingSinceUs, time.nowUs() ?? Infinity) : Infinity
    if (report) activity.reportedUs = report.statement.throughUs
    if (sealedUs > activity.sealedUs) activity.sealedAtUs = clock.monotonicUs()
    activity.sealedUs = sealedUs
  }

  countVotes(throughUs: number, transactions: readonly Transaction[]): void {
    this.#lastBlockUs = throughUs
    for (const { certificate } of transactions.slice(-SAMPLE)) {
      for (const { statement, signature } of certificate.votes)
        if (statement.type === 'commit' || statement.reason !== 'late')
          this.#activityOf(signature.signer).votedUs = throughUs
    }
  }

  /** Runs once a window. Ticks are counted, so that a process that itself stood still blames nobody. */
  tick(shouldSeal: boolean): void {
    const { throughUs } = this.needs.archive.sealed
    this.#stillTicks = shouldSeal && throughUs === this.#sealedUs ? this.#stillTicks + 1 : 0
    this.#sealedUs = throughUs
  }

  get isSealStill(): boolean {
    const { archive, timing } = this.needs
    return archive.sealed.throughUs === this.#sealedUs && this.#stillTicks * timing.windowMs * 1000 > this.#latelyUs
  }

  /** Whether a peer closes windows on time, seals, and has votes in the latest blocks, if there are any. */
  isVoting(member: Hex): boolean {
    const { clock, time, timing } = this.needs
    const nowUs = time.nowUs()
    if (nowUs === undefined) return false
    const { willingSinceUs, votedUs, reportedUs, sealedAtUs } = this.#activityOf(member)
    const sinceUs = nowUs - this.#latelyUs
    // Drivers take a moment to find a member that has come back.
    const hadChance = this.#lastBlockUs > Math.max(sinceUs, willingSinceUs + timing.idleMs * 1000)
    return (
      willingSinceUs <= nowUs &&
      reportedUs > sinceUs &&
      reportedUs <= nowUs &&
      clock.monotonicUs() - sealedAtUs < this.#latelyUs &&
      (!hadChance || votedUs > this.#lastBlockUs - this.#latelyUs / 2)
    )
  }

  get #latelyUs(): number {
    const { graceMs, idleMs } = this.needs.timing
    return (graceMs + LATELY_PERIODS * idleMs) * 1000
  }

  #activityOf(member: Hex): Activity {
    let activity = this.#activity.get(member)
    if (!activity) {
      activity = { willingSinceUs: Infinity, votedUs: 0, reportedUs: 0, sealedUs: 0, sealedAtUs: -Infinity }
      this.#activity.set(member, activity)
    }
    return activity
  }
}

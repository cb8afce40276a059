import { REFUSE_JOB, RUN_JOB } from '../execution/jobs.js'
import type { Cancel, Clock } from '../host.js'
import type { Replica } from '../replica/replica.js'
import { DueJobs, WAITING_JOBS, type DueJob } from './due-jobs.js'
import { placeInTurn, shiftAt } from './turns.js'

/** A job is sent this long after its time, as a driver's idea of the members' time may be a little behind. */
export const JOB_MARGIN_MS = 25
/** How long each node leaves a job to the one before it: this, or less, so that f turns come to `FAULTY_TURNS_MS`. */
const TURN_MS = 500
const FAULTY_TURNS_MS = 1000
/** The nodes that may be needed connect this long before a job is due. */
const PREPARE_MS = 5000
/** The replica's time may step, and its peers come and go. */
const LONGEST_SLEEP_MS = 1000
const LONGEST_RETRY_MS = 1000
const MAX_IN_FLIGHT = 256
/** A node that stands in may only be repeating a slow one's work. It sends more at once with each job that it wins. */
const STAND_IN = { first: 2, growth: 4 }
/** How many of one user's jobs are sent before the next user's. */
const USER_TURN = 32
/** For this long after a quota has turned a user's job away, they are sent one at a time. */
const THROTTLED_MS = 10_000
const REASON_LENGTH = 1000
/** For this long, and at least this often, a job is tried again while members' voters give no answer. */
const UNANSWERED = { patienceMs: 86_400_000, longestRetryMs: 60_000 }

/** Is in the reason of a member that rejects only because a voter of its own is slow or down. */
export const NO_ANSWER = 'gave no answer'

export type JobSending =
  | { type: 'committed' }
  /** With the reasons by member. */
  | { type: 'rejected'; reasons: Readonly<Record<string, string>> }
  | { type: 'rate-limited'; retryAfterMs: number }
  /** Perhaps because another node was first. */
  | { type: 'failed' }

type Attempted = JobSending | { type: 'unanswered' }

export interface JobRunnerOptions {
  /** Started. */
  replica: Pick<Replica, 'key' | 'ledger' | 'status'>
  clock: Pick<Clock, 'after'>
  /** Work is near, so the host had better connect now. */
  prepare(): void
  /** Calls a method of `_ledger` as this node. `done` is never called from inside this call. */
  send(method: string, args: object, done: (result: JobSending) => void): void
}

export function describeRejection(reasons: Readonly<Record<string, string>>): string {
  const objections = Object.entries(reasons).map(([member, reason]) => `${member}: ${reason}`)
  return `members voted against it (${objections.join('; ')})`.slice(0, REASON_LENGTH).toWellFormed()
}

/** Sends the transaction of each job that is due. That it runs once, and not early, is up to the job's own row. */
export class JobRunner {
  readonly #due: DueJobs
  readonly #throttled = new Map<string, { resumeMs: number; untilMs: number; isSending: boolean }>()
  #inFlight = 0
  #standInWindow = STAND_IN.first
  #timer: { cancel: Cancel; isSoon: boolean } | undefined
  #stopped = false

  constructor(private readonly options: JobRunnerOptions) {
    this.#due = new DueJobs(options.replica.ledger.state, () => this.#wake())
    this.#wake()
  }

  /** For each key that `watchBuiltInWrites` tells of. */
  notice(key: string): void {
    if (key.startsWith(WAITING_JOBS)) this.#due.notice(key)
  }

  stop(): void {
    this.#stopped = true
    this.#timer?.cancel()
  }

  #wake(delayMs = 0): void {
    if (this.#stopped || this.#timer?.isSoon) return
    this.#timer?.cancel()
    this.#timer = { cancel: this.options.clock.after(delayMs, () => this.#tick()), isSoon: delayMs === 0 }
  }

  #tick(): void {
    this.#timer = undefined
    const { replica } = this.options
    const { timeUs, ready, member, peers } = replica.status()
    if (member === undefined) return this.#wake(LONGEST_SLEEP_MS)
    // Until it is ready, its time may be its clock's alone, and what it has committed is out of date.
    if (!ready) return this.#wake(LONGEST_SLEEP_MS / 10)
    const nowMs = Math.floor(timeUs / 1000) - JOB_MARGIN_MS
    this.#due.advance(nowMs)
    let wakeMs = this.#due.nextMs
    const hasWork = this.#due.byUser.size > 0
    if (hasWork || wakeMs < nowMs + PREPARE_MS) {
      const { n, live } = replica.ledger.committee.quorums
      const absent = Math.max(n - live, 1)
      const place = placeInTurn(shiftAt(nowMs), replica.key, peers)
      if (place <= absent) this.options.prepare()
      wakeMs = Math.min(wakeMs, this.#launch(nowMs, place * Math.min(TURN_MS, FAULTY_TURNS_MS / absent)))
    }
    if (!hasWork) this.#standInWindow = STAND_IN.first
    for (const [user, { untilMs }] of this.#throttled) if (untilMs < nowMs) this.#throttled.delete(user)
    if (hasWork || wakeMs < Infinity) this.#wake(Math.max(1, Math.min(wakeMs - nowMs, LONGEST_SLEEP_MS)))
  }

  /** Sends what it may, user by user. Gives when it may next send more, unless something ends first. */
  #launch(nowMs: number, turnMs: number): number {
    const { byUser } = this.#due
    const window = turnMs === 0 ? MAX_IN_FLIGHT : Math.min(this.#standInWindow, MAX_IN_FLIGHT)
    const served: string[] = []
    let wakeMs = Infinity
    for (const [user, jobs] of byUser) {
      if (this.#inFlight >= window) break
      const throttle = this.#throttled.get(user)
      if (throttle?.isSending) continue
      let left = Math.min(throttle ? 1 : USER_TURN, window - this.#inFlight)
      const before = this.#inFlight
      for (const job of jobs) {
        const turnAtMs = Math.max(job.sinceMs! + turnMs, throttle?.resumeMs ?? 0)
        const atMs = left === 0 ? nowMs : Math.max(turnAtMs, job.notBeforeMs)
        if (left > 0 && atMs <= nowMs) {
          this.#send(job)
          left--
          continue
        }
        wakeMs = Math.min(wakeMs, atMs)
        if (left === 0 || turnAtMs > nowMs) break
      }
      if (this.#inFlight > before) served.push(user)
    }
    for (const user of served) {
      const jobs = byUser.get(user)!
      byUser.delete(user)
      byUser.set(user, jobs)
    }
    return wakeMs
  }

  #send(job: DueJob): void {
    const { send } = this.options
    const { id, by } = job
    const throttle = this.#throttled.get(by)
    if (throttle) throttle.isSending = true
    job.notBeforeMs = Infinity
    this.#inFlight++
    const end = (result: Attempted): void => {
      if (throttle) throttle.isSending = false
      this.#inFlight--
      this.#ended(job, result)
      this.#wake()
    }
    send(RUN_JOB, { id }, (result) => {
      if (result.type !== 'rejected' || this.#stopped) return end(result)
      if (this.#awaitsVoters(job, Object.values(result.reasons))) return end({ type: 'unanswered' })
      send(REFUSE_JOB, { id, reason: describeRejection(result.reasons) }, () => end(result))
    })
  }

  /** Whether it might have passed had every voter answered, and is still worth the wait. */
  #awaitsVoters({ sinceMs }: DueJob, reasons: readonly string[]): boolean {
    const { replica } = this.options
    const firm = reasons.filter((reason) => !reason.includes(NO_ANSWER)).length
    if (firm === reasons.length || firm >= replica.ledger.committee.quorums.blocking) return false
    return replica.status().timeUs / 1000 < sinceMs! + UNANSWERED.patienceMs
  }

  #ended(job: DueJob, result: Attempted): void {
    if (this.#stopped) return
    if (result.type === 'committed') {
      this.#standInWindow += STAND_IN.growth
      return this.#due.remove(job.key)
    }
    const nowMs = Math.floor(this.options.replica.status().timeUs / 1000) - JOB_MARGIN_MS
    if (result.type === 'rate-limited') {
      const throttle = this.#throttled.get(job.by) ?? { isSending: false }
      const resumeMs = nowMs + result.retryAfterMs
      this.#throttled.set(job.by, Object.assign(throttle, { resumeMs, untilMs: resumeMs + THROTTLED_MS }))
      job.notBeforeMs = 0
      return
    }
    // Every job that members vote down needs this node's word too.
    this.#standInWindow = result.type === 'rejected' ? this.#standInWindow + STAND_IN.growth : STAND_IN.first
    const backoffMs = result.type === 'rejected' ? Infinity : JOB_MARGIN_MS * 2 ** job.tries++
    job.notBeforeMs =
      nowMs + Math.min(backoffMs, result.type === 'unanswered' ? UNANSWERED.longestRetryMs : LONGEST_RETRY_MS)
  }
}

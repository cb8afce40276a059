import { spanMs, type GenesisState } from '@psephos/core'
import type { Replica } from '@psephos/protocol'
import { JOB_MARGIN_MS, timeOfWaitingJob, WAITING_JOBS, watchBuiltInWrites } from '@psephos/protocol/jobs'
import { millisecondsOf, type Moment, type VirtualClock } from './clock.js'

/** The different times at which one move of the clock runs jobs. */
const MAX_STOPS = 10_000
const LOOK_MS = 5
const PATIENCE_MS = 120_000

/** The time that contracts see. It stands all but still between calls, and never goes back. */
export interface TestClock {
  /** In milliseconds since 1970, as `ctx.now`. */
  now(): number
  /**
   * By milliseconds, or by a span such as `90s`, `30m`, `12h` or `2d`. Jobs that fall due on the way run at their own
   * times. Calls and queries wait for that by themselves, and the promise is for all else.
   */
  advance(span: number | string): Promise<void>
  /** As `advance`, to a later moment. To start from an earlier one, give `testLedger` its `now`. */
  set(moment: Moment): Promise<void>
}

/** Moves the timeline as a test asks, stopping at each job. */
export class JobClock implements TestClock {
  /** While it is on its way through jobs. */
  moving: Promise<void> | undefined
  /** The time of each job that is waiting, by its shard and state key. */
  readonly #waiting = new Map<string, number>()
  #targetUs = 0
  #isClosed = false

  constructor(private readonly timeline: VirtualClock) {}

  /** Every replica is watched, as a test may stop any of them. */
  watch(shard: string, replica: Replica, genesis: GenesisState): void {
    const notice = (key: string): void => {
      if (!key.startsWith(WAITING_JOBS)) return
      if (replica.ledger.state.at().get(key) === undefined) this.#waiting.delete(`${shard} ${key}`)
      else this.#waiting.set(`${shard} ${key}`, timeOfWaitingJob(key))
    }
    for (const [key] of genesis) notice(key)
    watchBuiltInWrites(replica, notice)
  }

  now(): number {
    return Math.floor(this.#nowUs / 1000)
  }

  advance(span: number | string): Promise<void> {
    const ms = spanMs(span)
    if (!(Number.isFinite(ms) && ms >= 0))
      throw new RangeError(`expected a span such as 500, '90s' or '2d', got ${span}`)
    return this.#moveTo(this.#nowUs + Math.round(ms * 1000))
  }

  set(moment: Moment): Promise<void> {
    const ms = millisecondsOf(moment)
    if (ms < this.now()) {
      throw new RangeError(
        `a ledger's time cannot go back from ${new Date(this.now()).toISOString()}: give testLedger an earlier now`,
      )
    }
    return this.#moveTo(ms * 1000)
  }

  close(): void {
    this.#isClosed = true
  }

  get #nowUs(): number {
    return Math.max(this.timeline.nowUs(), this.#targetUs)
  }

  get #nextJobMs(): number {
    let nextMs = Infinity
    if (!this.#isClosed) for (const atMs of this.#waiting.values()) nextMs = Math.min(nextMs, atMs)
    return nextMs
  }

  async #moveTo(timeUs: number): Promise<void> {
    this.#targetUs = Math.max(this.#targetUs, timeUs)
    if (!this.moving && this.#nextJobMs * 1000 > timeUs) return this.timeline.jumpTo(timeUs)
    return (this.moving ??= this.#passJobs())
  }

  async #passJobs(): Promise<void> {
    const { timeline } = this
    try {
      for (let stops = 0, atMs; (atMs = this.#nextJobMs) * 1000 <= this.#targetUs; stops++) {
        if (stops === MAX_STOPS)
          throw new RangeError(`jobs fall due at over ${MAX_STOPS} times on the way: move the clock less far`)
        timeline.skipTo((atMs + JOB_MARGIN_MS) * 1000)
        for (let waitedMs = 0; this.#nextJobMs <= atMs; waitedMs += LOOK_MS) {
          if (waitedMs > PATIENCE_MS)
            throw new Error(`a job that was due at ${new Date(atMs).toISOString()} cannot be run`)
          await new Promise<void>((resolve) => timeline.awaited(LOOK_MS, resolve))
        }
      }
      timeline.skipTo(this.#targetUs)
    } finally {
      this.#targetUs = 0
      this.moving = undefined
    }
  }
}

import { clearTimeout, setImmediate, setTimeout } from 'node:timers'
import type { Cancel, Clock } from '@psephos/protocol'

/** How much faster than real time the clock runs while something waits on it. */
const SPEED_UP = 10

export type Moment = Date | string | number

export function millisecondsOf(moment: Moment): number {
  const ms = new Date(moment).getTime()
  if (ms > 0) return ms
  throw new RangeError(`${String(moment)} is not a time after 1970, such as 2030-01-31T09:00Z`)
}

interface Timer {
  dueUs: number
  isAwaited: boolean
  action(): void
}

/**
 * One timeline for every replica and client. Work takes no time on it, so a slow machine cannot cause a timeout, and
 * it runs on only while something waits, so a ledger that is left open does not keep the process alive.
 */
export class VirtualClock implements Clock {
  /** For callers' timeouts: the same, but for the time that is skipped while their calls are held back. */
  readonly unskipped: Clock = {
    nowUs: () => this.#nowUs,
    monotonicUs: () => this.#nowUs - this.#skippedUs,
    after: (delayMs, action) => this.after(delayMs, action),
    defer: (action) => this.defer(action),
  }
  #nowUs: number
  #skippedUs = 0
  #queue: (() => void)[] = []
  readonly #timers = new Set<Timer>()
  readonly #waiters: (() => boolean)[] = []
  #isDraining = false
  #sleep: { timer: NodeJS.Timeout; untilUs: number } | undefined

  constructor(startMs: number) {
    this.#nowUs = startMs * 1000
  }

  now(): number {
    return Math.floor(this.#nowUs / 1000)
  }

  nowUs(): number {
    return this.#nowUs
  }

  monotonicUs(): number {
    return this.#nowUs
  }

  after(delayMs: number, action: () => void, isAwaited = false): Cancel {
    const timer = { dueUs: this.#nowUs + Math.ceil(delayMs * 1000), action, isAwaited }
    this.#timers.add(timer)
    this.#wake()
    return () => {
      if (this.#timers.delete(timer) && isAwaited) this.#wake()
    }
  }

  defer(action: () => void): void {
    this.#queue.push(action)
    this.#wake()
  }

  /** As `after`, for a timer that someone waits for: time runs on until it fires. */
  awaited(delayMs: number, action: () => void): Cancel {
    return this.after(delayMs, action, true)
  }

  /** Time runs on while this says that a request is under way. */
  runWhile(isBusy: () => boolean): void {
    this.#waiters.push(isBusy)
  }

  skipTo(timeUs: number): void {
    this.#skippedUs += Math.max(0, timeUs - this.#nowUs)
    this.jumpTo(timeUs)
  }

  jumpTo(timeUs: number): void {
    this.#nowUs = Math.max(this.#nowUs, timeUs)
    this.#wake()
  }

  #wake(): void {
    if (this.#isDraining) return
    this.#isDraining = true
    setImmediate(() => this.#drain())
  }

  #drain(): void {
    let nextUs: number
    do {
      while (this.#queue.length > 0) {
        // A microsecond a round keeps timestamps apart.
        this.#nowUs++
        for (const action of this.#queue.splice(0)) action()
      }
      nextUs = Infinity
      for (const timer of this.#timers) {
        if (timer.dueUs > this.#nowUs) nextUs = Math.min(nextUs, timer.dueUs)
        else this.#queue.push(() => this.#timers.delete(timer) && timer.action())
      }
    } while (this.#queue.length > 0)
    this.#isDraining = false
    const isWanted = this.#waiters.some((isBusy) => isBusy()) || [...this.#timers].some(({ isAwaited }) => isAwaited)
    this.#sleepUntil(isWanted ? nextUs : Infinity)
  }

  #sleepUntil(untilUs: number): void {
    if (this.#sleep?.untilUs === untilUs) return
    clearTimeout(this.#sleep?.timer)
    this.#sleep = undefined
    if (untilUs === Infinity) return
    this.#sleep = { untilUs, timer: setTimeout(() => this.jumpTo(untilUs), (untilUs - this.#nowUs) / 1000 / SPEED_UP) }
  }
}

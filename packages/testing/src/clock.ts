import { clearTimeout, setImmediate, setTimeout } from 'node:timers'
import { spanMs } from '@psephos/core'
import type { Cancel, Clock } from '@psephos/protocol'

/** How much faster than real time the clock runs while something waits on it. */
const SPEED_UP = 10

export type Moment = Date | string | number

/** The time that contracts see. It stands all but still between calls, and never goes back. */
export interface TestClock {
  /** In milliseconds since 1970, as `ctx.now`. */
  now(): number
  /** By milliseconds, or by a span such as `90s`, `30m`, `12h` or `2d`. */
  advance(span: number | string): void
  /** To a later moment. To start from an earlier one, give `testLedger` its `now`. */
  set(moment: Moment): void
}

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
export class VirtualClock implements Clock, TestClock {
  /** Whether a request is under way. */
  isBusy = (): boolean => false
  #nowUs: number
  #queue: (() => void)[] = []
  readonly #timers = new Set<Timer>()
  #isDraining = false
  #sleep: { timer: NodeJS.Timeout; untilUs: number } | undefined

  constructor(startMs: number) {
    this.#nowUs = startMs * 1000
  }

  now(): number {
    return Math.floor(this.#nowUs / 1000)
  }

  advance(span: number | string): void {
    const ms = spanMs(span)
    if (!(Number.isFinite(ms) && ms >= 0))
      throw new RangeError(`expected a span such as 500, '90s' or '2d', got ${span}`)
    this.#jumpTo(this.#nowUs + Math.round(ms * 1000))
  }

  set(moment: Moment): void {
    const ms = millisecondsOf(moment)
    if (ms < this.now()) {
      throw new RangeError(
        `a ledger's time cannot go back from ${new Date(this.now()).toISOString()}: give testLedger an earlier now`,
      )
    }
    this.#jumpTo(ms * 1000)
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

  #jumpTo(timeUs: number): void {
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
    const isWanted = this.isBusy() || [...this.#timers].some(({ isAwaited }) => isAwaited)
    this.#sleepUntil(isWanted ? nextUs : Infinity)
  }

  #sleepUntil(untilUs: number): void {
    if (this.#sleep?.untilUs === untilUs) return
    clearTimeout(this.#sleep?.timer)
    this.#sleep = undefined
    if (untilUs === Infinity) return
    this.#sleep = { untilUs, timer: setTimeout(() => this.#jumpTo(untilUs), (untilUs - this.#nowUs) / 1000 / SPEED_UP) }
  }
}

import type { Cancel, Clock } from '@psephos/protocol'
import { setImmediate } from 'node:timers/promises'

/** What the wall clock of a process with no skew reads when a run starts. */
export const ORIGIN_US = 1_800_000_000_000_000

interface Event {
  atUs: number
  order: number
  owner: Process | undefined
  action: () => void
}

/** True time, and everything that is yet to happen, as a binary heap. */
export class Timeline {
  nowUs = 0
  steps = 0
  /** How many pieces of work that use promises are under way. */
  promises = 0
  /** Runs each event. One that is put in its place can measure them. */
  perform: (action: () => void, owner: Process | undefined) => void = (action) => action()
  readonly #heap: Event[] = []
  #order = 0

  at(atUs: number, action: () => void, owner?: Process): void {
    const event = { atUs: Math.max(atUs, this.nowUs), order: this.#order++, owner, action }
    const heap = this.#heap
    let index = heap.length
    for (let parent; index > 0 && isBefore(event, heap[(parent = (index - 1) >> 1)]!); index = parent) {
      heap[index] = heap[parent]!
    }
    heap[index] = event
  }

  after(delayMs: number, action: () => void, owner?: Process): void {
    this.at(this.nowUs + Math.ceil(delayMs * 1000), action, owner)
  }

  runUntil(endUs: number): void {
    while (this.#step(endUs));
  }

  /** As `runUntil`, but promises settle between events. They do so in a fixed order, so the run is still its seed's. */
  async playUntil(endUs: number): Promise<void> {
    do if (this.promises > 0) await setImmediate()
    while (this.#step(endUs))
  }

  #step(endUs: number): boolean {
    if (this.#heap.length === 0 || this.#heap[0]!.atUs > endUs) {
      this.nowUs = endUs
      return false
    }
    const { atUs, owner, action } = this.#pop()
    this.nowUs = atUs
    if (owner?.ended) return true
    if (owner && owner.frozenUntilUs > atUs) this.at(owner.frozenUntilUs, action, owner)
    else {
      this.steps++
      this.perform(action, owner)
    }
    return true
  }

  #pop(): Event {
    const heap = this.#heap
    const first = heap[0]!
    const last = heap.pop()!
    if (last === first) return first
    let index = 0
    for (let child; (child = 2 * index + 1) < heap.length; index = child) {
      if (child + 1 < heap.length && isBefore(heap[child + 1]!, heap[child]!)) child++
      if (isBefore(last, heap[child]!)) break
      heap[index] = heap[child]!
    }
    heap[index] = last
    return first
  }
}

function isBefore(a: Event, b: Event): boolean {
  return a.atUs < b.atUs || (a.atUs === b.atUs && a.order < b.order)
}

/** One life of a program, and the clock that it sees. Nothing that it scheduled runs once it has ended. */
export class Process implements Clock {
  ended = false
  frozenUntilUs = 0
  readonly #startedUs: number

  constructor(
    private readonly timeline: Timeline,
    /** Shared by the lives of one machine. */
    private readonly wall: { skewUs: number },
  ) {
    this.#startedUs = timeline.nowUs
  }

  nowUs(): number {
    return ORIGIN_US + this.timeline.nowUs + this.wall.skewUs
  }

  monotonicUs(): number {
    return this.timeline.nowUs - this.#startedUs + 1
  }

  after(delayMs: number, action: () => void): Cancel {
    // Node runs no timer sooner than a millisecond.
    let pending: (() => void) | undefined = action
    this.timeline.after(Math.max(1, delayMs), () => pending?.(), this)
    return () => (pending = undefined)
  }

  defer(action: () => void): void {
    this.timeline.at(this.timeline.nowUs + 20, action, this)
  }
}

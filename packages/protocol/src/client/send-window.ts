import type { Clock } from '../host.js'

const MIN_IN_FLIGHT = 128
const MAX_IN_FLIGHT = 1024

/**
 * Bounds the attempts and queries in flight. The rest wait here, with no timestamp yet: in a replica's queue they
 * would grow too old to commit. The bound shrinks while flights take long, and grows while they do not.
 */
export class SendWindow {
  #queue: (() => void)[] = []
  #started = 0
  #inFlight = 0
  #limit = 2 * MIN_IN_FLIGHT

  constructor(
    private readonly clock: Clock,
    /** The longest that a flight should take. */
    private readonly targetUs: () => number,
  ) {}

  get isWaiting(): boolean {
    return this.#queue.length > this.#started
  }

  add(start: () => void): void {
    this.#queue.push(start)
  }

  /** Starts as many as there is room for. */
  launch(): void {
    while (this.isWaiting && this.#inFlight < this.#limit) {
      this.#inFlight++
      this.#queue[this.#started++]!()
    }
    if (this.#started * 2 < this.#queue.length) return
    this.#queue = this.#queue.slice(this.#started)
    this.#started = 0
  }

  /** With no `startedUs`, it says nothing about the replicas' load. */
  land(startedUs: number | undefined): void {
    this.#inFlight--
    if (startedUs === undefined) return
    const change = this.clock.monotonicUs() - startedUs > this.targetUs() ? -0.25 : this.isWaiting ? 0.125 : 0
    this.#limit = Math.min(Math.max(this.#limit + change, MIN_IN_FLIGHT), MAX_IN_FLIGHT)
  }
}

import type { Timing } from '@psephos/core'
import type { Clock } from '../host.js'

const FIRST_MARGIN_US = 1500
const FIRST_SPELL_US = 2_000_000
const MAX_SPELL_US = 64_000_000

/**
 * Attempts from different drivers conflict when they reach a replica out of timestamp order. A driver that meets such
 * conflicts stamps its attempts, for a spell, with the time by which every replica should have them. Replicas under
 * contention wait for that time, and so all run them in one order.
 */
export class Pacing {
  #marginUs = FIRST_MARGIN_US
  #spellUs = FIRST_SPELL_US
  #untilUs = -Infinity
  #adjustedUs = -Infinity

  constructor(
    private readonly clock: Clock,
    private readonly timing: Timing,
    /** One way, to the furthest member. */
    private readonly delayUs: () => number,
  ) {}

  /** How far ahead of now to stamp an attempt. */
  leadUs(): number {
    if (this.clock.monotonicUs() >= this.#untilUs) return 0
    return Math.ceil(Math.min(this.delayUs() + this.#marginUs, this.timing.aheadMs * 500))
  }

  /** An attempt sent at `sentUs` came too late for its timestamp. */
  conflicted(sentUs: number): void {
    const nowUs = this.clock.monotonicUs()
    // One that left before the last adjustment says nothing about it.
    if (sentUs < this.#adjustedUs) return
    if (nowUs >= this.#untilUs) {
      const isRelapse = nowUs - this.#untilUs < FIRST_SPELL_US
      this.#spellUs = isRelapse ? Math.min(2 * this.#spellUs, MAX_SPELL_US) : FIRST_SPELL_US
      this.#marginUs = isRelapse ? Math.max(FIRST_MARGIN_US, this.#marginUs / 2) : FIRST_MARGIN_US
      this.#untilUs = nowUs + this.#spellUs
    } else this.#marginUs = Math.min(1.5 * this.#marginUs, this.timing.takeoverMs * 200)
    this.#adjustedUs = nowUs
  }
}

import type { Clock } from '../host.js'

/** How much faster or slower than the monotonic clock a time may run. */
export const SLEW = 0.05

/** A time that moves with the monotonic clock, takes corrections gradually, and never goes back. */
export class SteadyClock {
  #offsetUs: number
  #owedUs = 0
  #sinceUs = 0

  constructor(
    private readonly clock: Clock,
    startOffsetUs: number,
  ) {
    this.#offsetUs = startOffsetUs
  }

  /** This time minus the monotonic clock's. */
  offsetAt(monotonicUs: number): number {
    const mostUs = Math.floor((monotonicUs - this.#sinceUs) * SLEW)
    return this.#offsetUs + Math.max(-mostUs, Math.min(this.#owedUs, mostUs))
  }

  nowUs(): number {
    const monotonicUs = this.clock.monotonicUs()
    return monotonicUs + this.offsetAt(monotonicUs)
  }

  /** Replaces the correction that is under way. */
  slew(byUs: number): void {
    const monotonicUs = this.clock.monotonicUs()
    this.#offsetUs = this.offsetAt(monotonicUs)
    this.#sinceUs = monotonicUs
    this.#owedUs = Math.round(byUs)
  }

  step(forwardUs: number): void {
    this.slew(0)
    this.#offsetUs += Math.round(forwardUs)
  }

  /** How long, at most, it takes to move on by this much. */
  durationUs(spanUs: number): number {
    return Math.min(spanUs / (1 - SLEW), spanUs + Math.max(0, -this.#owedUs))
  }
}

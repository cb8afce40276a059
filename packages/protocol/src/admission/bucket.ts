/** A token bucket, kept as the time at which it will be full again. */
export class Bucket {
  #fullAtUs = -Infinity

  constructor(
    readonly perSecond: number,
    /** By default a second's worth, and never less than one. */
    private readonly burst = Math.max(1, perSecond),
  ) {}

  /** How long until it holds `count` tokens: 0 if it does now. */
  waitUs(nowUs: number, count = 1): number {
    return Math.max(0, Math.max(this.#fullAtUs - nowUs, 0) - this.#spanUs(this.burst - count))
  }

  /** It may go into debt, for work whose cost is known only once it is done. */
  spend(nowUs: number, count = 1): void {
    this.#fullAtUs = Math.max(this.#fullAtUs, nowUs) + this.#spanUs(count)
  }

  /** Spends the tokens only if they are there. */
  take(nowUs: number, count = 1): boolean {
    if (this.waitUs(nowUs, count) > 0) return false
    this.spend(nowUs, count)
    return true
  }

  isFull(nowUs: number): boolean {
    return this.#fullAtUs <= nowUs
  }

  /** Whole microseconds a token, so that sums of them are exact even on the scale of timestamps. */
  #spanUs(count: number): number {
    return count * Math.max(1, Math.round(1e6 / this.perSecond))
  }
}

const FIRST_LIMIT = 64
const MAX_LIMIT = 1024
/** Slow flights shrink the window no further than this, since smaller bundles only cost more. Late ones do. */
const EFFICIENT_LIMIT = 16

/** How long a flight was kept waiting, beyond the time that it takes to reach the members and come back. */
export type Delay = 'none' | 'some' | 'slow' | 'late'

/**
 * Bounds the transactions that a driver has in flight. The bound falls by a fraction, and near the members' capacity
 * rises by less than one, so that drivers which share them come to equal shares.
 */
export class SendWindow {
  inFlight = 0
  #limit = FIRST_LIMIT

  get hasRoom(): boolean {
    return this.inFlight + 1 <= this.#limit
  }

  /** @param isWanted Whether a larger window would be used. */
  adjust(delay: Delay, isWanted: boolean): void {
    const limit = this.#limit
    if (delay === 'late') this.#limit = Math.max(limit - 0.75, 1)
    else if (delay === 'slow') this.#limit = Math.max(limit - 0.25, Math.min(limit, EFFICIENT_LIMIT))
    else if (isWanted || limit < FIRST_LIMIT)
      this.#limit = Math.min(
        limit + (delay === 'none' ? 1 : 1 / Math.sqrt(Math.max(limit, EFFICIENT_LIMIT))),
        MAX_LIMIT,
      )
  }
}

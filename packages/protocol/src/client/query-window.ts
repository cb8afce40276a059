const QUERIES_IN_FLIGHT = 256

interface Needs {
  /** Asks for `launch`, as a query has queued. */
  onQueued(): void
  /** Asks for `launch`, as there is room for one that waits. */
  onRoom(): void
}

/** Bounds the queries that a driver has in flight. */
export class QueryWindow {
  /** Oldest first. */
  readonly #waiting = new Set<() => void>()
  #inFlight = 0

  constructor(private readonly needs: Needs) {}

  /** Calls `start` once enough members are connected and there is room in flight. It must then call `release`. */
  acquire(start: () => void): void {
    this.#waiting.add(start)
    this.needs.onQueued()
  }

  release(): void {
    this.#inFlight--
    if (this.#waiting.size > 0) this.needs.onRoom()
  }

  /** Starts as many as there is room for. */
  launch(): void {
    for (const start of this.#waiting) {
      if (this.#inFlight >= QUERIES_IN_FLIGHT) break
      this.#waiting.delete(start)
      this.#inFlight++
      start()
    }
  }
}

import type { Clock } from '../host.js'

const PERIOD_US = 1_000_000
/** What a call that has waited long must have left of its timeout: enough for a slow attempt and its retry. */
const RESERVE_US = 2_000_000
/** The pace is that of the best of this many periods, and is unknown until there have been the fewest. */
const PERIODS = { most: 5, fewest: 3 }

/** A transaction that waits, unstamped, for room in flight. */
export interface Queued {
  readonly isWaiting: boolean
  /** When it was made, by the monotonic clock. */
  readonly madeUs: number
  /** When its caller stops waiting, by the monotonic clock. Infinity once it has been sent, and cannot be refused. */
  readonly refusableAtUs: number
  start(): void
  /** The calls before it would take about this long. */
  refuse(waitMs: number): void
}

/** The transactions that wait at a driver, in order. Those that it could not reach in time are refused at once. */
export class Backlog {
  #arrived: Queued[] = []
  #queue: Queued[] = []
  #head = 0
  #retries: Queued[] = []
  /** Transactions that ended in a microsecond, in each of the latest periods through which some were waiting. */
  #paces: number[] = []
  #periods = 0
  #period: { startedUs: number; ended: number } | undefined
  #flightUs = 0

  constructor(private readonly clock: Clock) {}

  get length(): number {
    return this.#arrived.length + this.#retries.length + this.#queue.length - this.#head
  }

  /** How long all that is here would take, if that is known. */
  get waitMs(): number | undefined {
    return this.#paces.length > 0 ? Math.ceil(this.length / Math.max(...this.#paces) / 1000) : undefined
  }

  add(queued: Queued, isFirst: boolean): void {
    ;(isFirst ? this.#retries : this.#arrived).push(queued)
  }

  /** A transaction that was sent has ended, after a last flight of this long. */
  served(flightUs: number): void {
    this.#flightUs += (flightUs - this.#flightUs) / 16
    if (this.#period) this.#period.ended++
  }

  /** Starts transactions while there is room, and refuses those whose turn will come too late. */
  launch(hasRoom: () => boolean): void {
    const nowUs = this.clock.monotonicUs()
    while (this.#retries.length > 0 && hasRoom()) this.#retries.shift()!.start()
    while (this.#head < this.#queue.length && hasRoom()) {
      const queued = this.#queue[this.#head++]!
      if (queued.refusableAtUs - nowUs < this.#neededUs(queued, nowUs)) queued.refuse(this.waitMs ?? 0)
      else queued.start()
    }
    let unplaced = this.#arrived
    this.#arrived = []
    if (this.#endPeriod(nowUs))
      [unplaced, this.#queue, this.#head] = [this.#queue.slice(this.#head).concat(unplaced), [], 0]
    else if (this.#head * 2 >= this.#queue.length) [this.#queue, this.#head] = [this.#queue.slice(this.#head), 0]
    // Early paces say least, since a process that has just started is slow.
    const pace = this.#periods < PERIODS.fewest ? Infinity : Math.max(...this.#paces) * (1 + 3 / this.#periods)
    for (const queued of unplaced) {
      if (!queued.isWaiting) continue
      const before = this.#queue.length - this.#head
      if (before === 0 && hasRoom()) queued.start()
      else if (before / pace > queued.refusableAtUs - nowUs) queued.refuse(this.waitMs ?? 0)
      else this.#queue.push(queued)
    }
    if (this.length > 0) this.#period ??= { startedUs: nowUs, ended: 0 }
    else [this.#period, this.#paces, this.#periods] = [undefined, [], 0]
  }

  /** With less left, to send it would waste the members' time, and leave its caller not knowing how it ended. */
  #neededUs({ madeUs }: Queued, nowUs: number): number {
    const waitedUs = nowUs - madeUs
    return Math.min(Math.max(2 * this.#flightUs, Math.min(waitedUs / 2, RESERVE_US)), waitedUs)
  }

  /** A period in which nothing ends is an outage, which says nothing of the pace after it. */
  #endPeriod(nowUs: number): boolean {
    const period = this.#period
    if (!period || nowUs - period.startedUs < PERIOD_US) return false
    this.#period = undefined
    const elapsedUs = nowUs - period.startedUs
    if (period.ended > 0 && elapsedUs < 3 * PERIOD_US) {
      this.#paces = [...this.#paces.slice(1 - PERIODS.most), period.ended / elapsedUs]
      this.#periods++
    }
    return true
  }
}

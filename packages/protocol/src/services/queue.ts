import type { Hex } from '@psephos/core'
import type { Clock } from '../host.js'
import type { UNGRANTED } from '../wire/granted-reads.js'

/** Reads that go through the archive or run contracts, at once. Each may hold a page in memory. */
const RUNNING = 4
/** The reads of one key that a replica has begun and not answered. */
const PENDING_PER_KEY = 512
const POLL_MS = 20
/** How long a read may wait for a seal. Its client asks again. */
const WAIT_MS = 3000

/** A read that is not answered, for a reason that is no fault of the request. */
export class Unanswered extends Error {
  constructor(
    readonly code: 'busy' | 'pruned' | 'behind' | 'damaged' | typeof UNGRANTED,
    message: string,
  ) {
    super(message)
  }
}

/** Keeps readers from crowding out voting, or each other. */
export class ReadQueue {
  readonly #pending = new Map<Hex, number>()
  /** By key, in the order that keys are served in. */
  readonly #queues = new Map<Hex, (() => void)[]>()
  #waiting: (() => boolean)[] = []
  #running = 0

  enter(key: Hex): void {
    const pending = (this.#pending.get(key) ?? 0) + 1
    this.#pending.set(key, pending)
    if (pending > PENDING_PER_KEY) throw new Unanswered('busy', `one key may have ${PENDING_PER_KEY} reads waiting`)
  }

  leave(key: Hex, hadTurn: boolean): void {
    const pending = this.#pending.get(key)! - 1
    if (pending > 0) this.#pending.set(key, pending)
    else this.#pending.delete(key)
    if (!hadTurn) return
    const [next] = this.#queues
    if (!next) return void this.#running--
    const [nextKey, queue] = next
    this.#queues.delete(nextKey)
    if (queue.length > 1) this.#queues.set(nextKey, queue)
    queue.shift()!()
  }

  async take(key: Hex): Promise<void> {
    if (this.#running < RUNNING) return void this.#running++
    await new Promise<void>((resolve) => this.#queues.set(key, [...(this.#queues.get(key) ?? []), resolve]))
  }

  /** Whether the condition came to hold in time. One timer serves all who wait. */
  async until(clock: Clock, holds: () => boolean): Promise<boolean> {
    if (holds()) return true
    const endUs = clock.monotonicUs() + WAIT_MS * 1000
    await new Promise<void>((resolve) => {
      const ends = (): boolean => (holds() || clock.monotonicUs() > endUs) && (resolve(), true)
      if (this.#waiting.push(ends) === 1) this.#poll(clock)
    })
    return holds()
  }

  #poll(clock: Clock): void {
    clock.after(POLL_MS, () => {
      this.#waiting = this.#waiting.filter((ends) => !ends())
      if (this.#waiting.length > 0) this.#poll(clock)
    })
  }
}

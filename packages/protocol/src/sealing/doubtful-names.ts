import type { AttemptId } from '@psephos/core'
import type { Context } from '../context.js'
import type { Cancel } from '../host.js'

/** The part of a replica's room that one round may begin. */
const ROUND_SHARE = 1 / 64
const LEAST_ROUND = 4

interface Window {
  waiting: AttemptId[]
  begun: number
  /** When the remaining reports have been waited for, by the monotonic clock. */
  dueUs: number
}

/**
 * Paces the finishing of candidates that only liars may have named (docs/protocol.md, "Sealing"). Each takes some of
 * this member's allowance at its peers until its window is sealed. None is ever dropped for that: it waits.
 */
export class DoubtfulNames {
  readonly #windows = new Map<number, Window>()
  #cancel: Cancel | undefined

  constructor(
    private readonly needs: Pick<Context, 'clock' | 'timing' | 'capacity'>,
    private readonly finish: (id: AttemptId) => void,
  ) {}

  add(windowUs: number, attempts: readonly AttemptId[]): void {
    const dueUs = this.needs.clock.monotonicUs() + this.#roundMs * 1000
    this.#windows.set(windowUs, { waiting: [...attempts], begun: 0, dueUs })
    this.#schedule()
  }

  /** More reports have come. Of those that wait, some may be ruled out, and some vouched for. */
  review(windowUs: number, candidates: ReadonlySet<AttemptId>, doubtful: ReadonlySet<AttemptId>): void {
    const window = this.#windows.get(windowUs)!
    for (const id of window.waiting) if (candidates.has(id) && !doubtful.has(id)) this.finish(id)
    window.waiting = window.waiting.filter((id) => doubtful.has(id))
  }

  forget(throughUs: number): void {
    for (const windowUs of this.#windows.keys()) if (windowUs <= throughUs) this.#windows.delete(windowUs)
    if (this.#windows.size > 0) return
    this.#cancel?.()
    this.#cancel = undefined
  }

  get #roundMs(): number {
    return this.needs.timing.takeoverMs / 2
  }

  #schedule(): void {
    this.#cancel ??= this.needs.clock.after(this.#roundMs, () => this.#round())
  }

  #round(): void {
    const { clock, capacity } = this.needs
    const windows = [...this.#windows].sort(([a], [b]) => a - b).map(([, window]) => window)
    let left = Math.max(LEAST_ROUND, Math.floor(capacity.unsealedAttempts * ROUND_SHARE))
    let room = capacity.unsealedAttempts - windows.reduce((sum, { begun }) => sum + begun, 0)
    for (const window of windows) {
      if (clock.monotonicUs() < window.dueUs) continue
      // Nothing can be freed before the earliest is sealed, so that one does not wait for room.
      const ids = window.waiting.splice(0, window === windows[0] ? left : Math.max(0, Math.min(left, room)))
      window.begun += ids.length
      left -= ids.length
      room -= ids.length
      ids.forEach(this.finish)
    }
    this.#cancel = undefined
    if (windows.some(({ waiting }) => waiting.length > 0)) this.#schedule()
  }
}

import type { Cancel, Clock } from '../host.js'

/** Deadlines this close together share a timer. */
const SLOT_US = 8000

/** One timer for each of thousands of calls would cost more than the call's own part of its bundle. */
export class Deadlines {
  readonly #slots = new Map<number, { actions: Set<() => void>; cancel: Cancel }>()

  constructor(private readonly clock: Clock) {}

  /** The action runs no sooner, and at most a few milliseconds later. */
  after(delayMs: number, action: () => void): Cancel {
    const nowUs = this.clock.monotonicUs()
    const atUs = Math.ceil((nowUs + delayMs * 1000) / SLOT_US) * SLOT_US
    let slot = this.#slots.get(atUs)
    if (!slot) {
      const actions = new Set<() => void>()
      const cancel = this.clock.after((atUs - nowUs) / 1000, () => {
        this.#slots.delete(atUs)
        for (const due of actions) due()
      })
      this.#slots.set(atUs, (slot = { actions, cancel }))
    }
    const { actions, cancel } = slot
    actions.add(action)
    return () => {
      if (!actions.delete(action) || actions.size > 0 || this.#slots.get(atUs) !== slot) return
      cancel()
      this.#slots.delete(atUs)
    }
  }
}

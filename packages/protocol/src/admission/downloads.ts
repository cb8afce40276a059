import type { Hex } from '@psephos/core'
import type { Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import { Bucket } from './bucket.js'
import type { Output } from './output.js'

const KIB_PER_SECOND = 32 * 1024
const BURST_KIB = 64 * 1024
/** What a request counts as at least. A page of the state is read and hashed whole, whatever is sent of it. */
const LEAST_KIB = { sync: 16, askState: 1024 }
const GUESTS = 'guests'

/**
 * Paces the blocks and snapshots that a replica serves: each member's apart, and all other keys' together. A request
 * that comes too soon waits, and is not lost, so an honest one never sits out a timeout.
 */
export class Downloads {
  readonly #budgets = new Map<string, Bucket>()
  /** Each key's latest request, for those that wait. */
  readonly #waiting = new Map<Hex, () => void>()

  constructor(
    private readonly parts: Parts,
    private readonly output: Output,
  ) {}

  pace(link: Link, kind: keyof typeof LEAST_KIB, serve: () => void): void {
    const { catchUp, clock, isMember, waste } = this.parts
    const key = link.remoteKey!
    if (catchUp.lastHeightFor(key) < 0) return
    const name = isMember(link) ? key : GUESTS
    const budget = this.#budgets.get(name) ?? new Bucket(KIB_PER_SECOND, BURST_KIB)
    this.#budgets.set(name, budget)
    const serveAndCharge = (): void => {
      const before = this.output.length
      serve()
      budget.spend(clock.monotonicUs(), Math.max(0, (this.output.length - before) / 1024 - LEAST_KIB[kind]))
    }
    if (this.#waiting.has(key)) return void this.#waiting.set(key, serveAndCharge)

    const waitUs = budget.waitUs(clock.monotonicUs())
    budget.spend(clock.monotonicUs(), LEAST_KIB[kind])
    waste.excuse()
    if (waitUs === 0) return serveAndCharge()
    this.#waiting.set(key, serveAndCharge)
    clock.after(waitUs / 1000, () => {
      const latest = this.#waiting.get(key)!
      this.#waiting.delete(key)
      latest()
    })
  }
}

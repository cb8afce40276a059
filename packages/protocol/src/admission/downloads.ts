import type { Hex } from '@psephos/core'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { CommittedState } from '../state/committed-state.js'
import type { FloodBudgets } from './floods.js'
import { Bucket } from './bucket.js'

const KIB_PER_SECOND = 32 * 1024
const BURST_KIB = 64 * 1024
/** What a request counts as at least. A page of the state is read and hashed whole, whatever is sent of it. */
const LEAST_KIB = { sync: 16, askState: 1024 }
const GUESTS = 'guests'
/** The roles, besides being a member's node, whose keys may fetch blocks. */
const FOLLOWER_ROLES = ['observer', 'auditor', 'officer']

interface Needs extends Context {
  archive: Archive
  state: Pick<CommittedState, 'identify'>
  floods: Pick<FloodBudgets, 'excuse'>
}

/**
 * Paces the blocks and snapshots that a replica serves: each member's apart, and all other keys' together. A request
 * that comes too soon waits, and is not lost, so an honest one never sits out a timeout.
 */
export class Downloads {
  readonly #budgets = new Map<string, Bucket>()
  /** Each key's latest request, for those that wait. */
  readonly #waiting = new Map<Hex, () => void>()

  constructor(private readonly needs: Needs) {}

  /** How much of the ledger a key may fetch. One that has left the committee gets up to the block that says so. */
  lastHeightFor(key: Hex | undefined): number {
    const { state, archive, peers } = this.needs
    if (!key) return -Infinity
    if (peers.committee.memberOf(key) || state.identify(key)?.roles.some((role) => FOLLOWER_ROLES.includes(role)))
      return Infinity
    const { epochs } = archive
    return (
      epochs.changes.findLast(({ header }) => epochs.committeeOf(header.epoch)!.memberOf(key))?.header.height ??
      -Infinity
    )
  }

  pace(link: Link, kind: keyof typeof LEAST_KIB, serve: () => void): void {
    const { clock, floods, peers } = this.needs
    const key = link.remoteKey!
    if (this.lastHeightFor(key) < 0) return
    const name = peers.isMember(link) ? key : GUESTS
    const budget = this.#budgets.get(name) ?? new Bucket(KIB_PER_SECOND, BURST_KIB)
    this.#budgets.set(name, budget)
    const serveAndCharge = (): void => {
      const before = peers.output.length
      serve()
      budget.spend(clock.monotonicUs(), Math.max(0, (peers.output.length - before) / 1024 - LEAST_KIB[kind]))
    }
    if (this.#waiting.has(key)) return void this.#waiting.set(key, serveAndCharge)

    const waitUs = budget.waitUs(clock.monotonicUs())
    budget.spend(clock.monotonicUs(), LEAST_KIB[kind])
    floods.excuse()
    if (waitUs === 0) return serveAndCharge()
    this.#waiting.set(key, serveAndCharge)
    clock.after(waitUs / 1000, () => {
      const latest = this.#waiting.get(key)!
      this.#waiting.delete(key)
      latest()
    })
  }
}

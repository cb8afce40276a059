import type { Hash, Hex } from '@psephos/core'
import type { Principal } from '../execution/executor.js'
import type { Body } from '../wire/body.js'

export const CALLER_BODIES_LENGTH = 8 * 1024 * 1024
export const ALL_BODIES_LENGTH = 32 * 1024 * 1024

export interface HeldBody {
  readonly name: Hash
  readonly body: Body
  readonly ids: readonly Hex[]
  /** Whose share it counts against, and for how much. */
  readonly payers: readonly (readonly [Principal, number])[]
  /** By the monotonic clock. */
  readonly untilUs: number
  /** Whether an attempt has named it. */
  isUsed: boolean
  /** How often each member has fetched it. */
  readonly served: Map<Hex, number>
}

interface Holder {
  readonly member: string
  length: number
  /** Oldest first. */
  readonly bodies: Set<HeldBody>
}

/** The bodies that a replica holds, within each caller's share and its own memory. */
export class BodyStore {
  length = 0
  readonly #bodies = new Map<Hash, HeldBody>()
  readonly #holders = new Map<string, Holder>()

  get(name: Hash): HeldBody | undefined {
    return this.#bodies.get(name)
  }

  /** False if a caller's share is full of bodies that it has yet to use. */
  add(held: HeldBody): boolean {
    for (const [{ id }, length] of held.payers) {
      const isOver = (): boolean => (this.#holders.get(id)?.length ?? 0) + length > CALLER_BODIES_LENGTH
      for (const old of this.#holders.get(id)?.bodies ?? []) {
        if (!isOver()) break
        if (old.isUsed) this.#delete(old)
      }
      if (isOver()) return false
    }
    this.#bodies.set(held.name, held)
    for (const [{ id, member }, length] of held.payers) {
      const holder = this.#holders.get(id) ?? { member, length: 0, bodies: new Set<HeldBody>() }
      this.#holders.set(id, holder)
      holder.bodies.add(held)
      holder.length += length
      this.length += length
    }
    while (this.length > ALL_BODIES_LENGTH) this.#delete(this.#leastDeserving())
    return this.#bodies.has(held.name)
  }

  expire(nowUs: number): void {
    for (const held of this.#bodies.values()) if (held.untilUs <= nowUs) this.#delete(held)
  }

  /** The oldest of the caller that holds most, of the member that holds most. */
  #leastDeserving(): HeldBody {
    const holders = [...this.#holders.values()]
    const totals = new Map<string, number>()
    for (const { member, length } of holders) totals.set(member, (totals.get(member) ?? 0) + length)
    const largest = holders.reduce((a, b) =>
      (totals.get(b.member)! - totals.get(a.member)! || b.length - a.length) > 0 ? b : a,
    )
    const [oldest] = largest.bodies
    return oldest!
  }

  #delete(held: HeldBody): void {
    this.#bodies.delete(held.name)
    for (const [{ id }, length] of held.payers) {
      const holder = this.#holders.get(id)!
      holder.bodies.delete(held)
      holder.length -= length
      this.length -= length
      if (holder.bodies.size === 0) this.#holders.delete(id)
    }
  }
}

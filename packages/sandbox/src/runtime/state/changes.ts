import { decodeValue, encodeValue } from '@psephos/core'
import type { Table } from '../code/catalog.js'
import type { MeteredState } from './metered.js'

/** One write to a contract's table. `previous` links the writes to one key, so any past value is one step away. */
export interface Change {
  readonly table: Table
  readonly stateKey: string
  readonly kind: 'put' | 'delete' | 'add'
  readonly value: string | undefined
  /** For a counter, all that the transaction has added to this key so far. */
  readonly added: bigint
  readonly previous: Change | undefined
}

/** The first and last write that one call made to one key. */
export interface NetChange {
  readonly first: Change
  last: Change
}

/** The writes of a transaction in order, from which each policy sees those of the call that it governs. */
export class ChangeLog {
  readonly #changes: Change[] = []
  #latest: Map<string, Change> | undefined

  get length(): number {
    return this.#changes.length
  }

  record(table: Table, stateKey: string, kind: Change['kind'], value?: string, amount = 0n): void {
    const previous = (this.#latest ??= new Map<string, Change>()).get(stateKey)
    const change = { table, stateKey, kind, value, added: previous ? previous.added + amount : amount, previous }
    this.#changes.push(change)
    this.#latest.set(stateKey, change)
  }

  between(start: number, end: number): NetChange[] {
    const net = new Map<string, NetChange>()
    for (const change of this.#changes.slice(start, end)) {
      const known = net.get(change.stateKey)
      if (known) known.last = change
      else net.set(change.stateKey, { first: change, last: change })
    }
    return [...net.values()]
  }
}

/** The value of a key once `change` is made, or before the transaction if there is none. It reads only if it must. */
export function valueAfter(
  change: Change | undefined,
  { table, stateKey }: Change,
  state: MeteredState,
): string | undefined {
  if (table.kind !== 'counter') return change ? change.value : state.before(stateKey)
  const stored = decodeValue(state.before(stateKey) ?? '0')
  return encodeValue((typeof stored === 'bigint' ? stored : 0n) + (change?.added ?? 0n))
}

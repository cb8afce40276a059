import { decodeValue, encodeValue, type Write } from '@psephos/core'
import type { Range, Row, StateWriter } from '@psephos/protocol'

/** State with no history and no concurrency, on which the genesis state is built. */
export class MemoryState implements StateWriter {
  readonly #committed: Map<string, string>
  readonly #written = new Map<string, string | undefined>()

  constructor(rows: Iterable<Row> = []) {
    this.#committed = new Map(rows)
  }

  get(key: string): string | undefined {
    return this.#written.has(key) ? this.#written.get(key) : this.#committed.get(key)
  }

  content(key: string): string | undefined {
    return this.get(key)
  }

  before(key: string): string | undefined {
    return this.#committed.get(key)
  }

  scan({ from, to, limit, reverse }: Range): Row[] {
    const rows = this.rows((key) => key >= from && key < to)
    return (reverse ? rows.reverse() : rows).slice(0, limit)
  }

  put(key: string, value: string): void {
    this.#written.set(key, value)
  }

  delete(key: string): void {
    this.#written.set(key, undefined)
  }

  add(key: string, amount: bigint): void {
    this.put(key, encodeValue(BigInt(decodeValue(this.get(key) ?? '0') as bigint) + amount))
  }

  writes(): Write[] {
    return [...this.#written].map(([key, value]) => [key, value === undefined ? 'delete' : 'put', value ?? ''])
  }

  rollback(): void {
    this.#written.clear()
  }

  commit(): void {
    for (const [key, value] of this.#written) {
      if (value === undefined) this.#committed.delete(key)
      else this.#committed.set(key, value)
    }
    this.#written.clear()
  }

  /** In order of key. */
  rows(wanted: (key: string) => boolean = () => true): Row[] {
    const keys = new Set([...this.#committed.keys(), ...this.#written.keys()].filter(wanted))
    return [...keys].sort().flatMap((key): Row[] => {
      const value = this.get(key)
      return value === undefined ? [] : [[key, value]]
    })
  }
}

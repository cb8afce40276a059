import { encodeKey, type Key } from '@psephos/core'
import type { Change } from '@psephos/sdk'

/** What a block does to one row. */
export interface NetChange {
  readonly key: Key
  op: Change['op']
  value: unknown
}

/** The changes of one block, with those of each row folded into one. */
export class Block {
  /** Whether it may have deployed or upgraded a contract. */
  touchesCode = false
  readonly #tables = new Map<string, Map<string, NetChange>>()

  constructor(readonly height: number) {}

  add({ contract, table, key, op, value }: Change): void {
    this.touchesCode ||= contract === '_registry' && table === 'contracts'
    const name = `${contract}.${table}`
    const rows = this.#tables.get(name) ?? this.#tables.set(name, new Map()).get(name)!
    const id = encodeKey(key)
    const earlier = op === 'add' ? rows.get(id) : undefined
    if (!earlier) return void rows.set(id, { key, op, value })
    earlier.value = ((earlier.value ?? 0n) as bigint) + (value as bigint)
    if (earlier.op === 'delete') earlier.op = 'put'
  }

  changesOf(contract: string, table: string): NetChange[] {
    return [...(this.#tables.get(`${contract}.${table}`)?.values() ?? [])]
  }
}

import { encodeValue, KEY_MAX, LIMITS } from '@psephos/core'
import type { Session } from '../calls/session.js'
import { indexPrefix, recordKey, type ContractRecord } from '../code/catalog.js'
import { RUNTIME_LIMITS } from '../limits.js'
import type { MeteredState } from '../state/metered.js'
import { indexRow } from '../state/rows.js'

/** The share of a transaction that one step may take. Rows with long keys end it early. */
class Step {
  #rowsLeft: number = RUNTIME_LIMITS.backfillRows
  #scansLeft = LIMITS.scans / 4
  readonly #limitLength: number

  constructor(private readonly state: MeteredState) {
    this.#limitLength = state.effectsLength + LIMITS.effectsLength / 4
  }

  /** Visits the keys under `prefix`, starting at `from`. Gives where to go on from, if the step ended first. */
  walk(prefix: string, from: string, visit: (key: string, text: string) => void): string | undefined {
    if (this.#rowsLeft === 0 || this.#scansLeft-- <= 0) return from
    const range = { from: prefix + from, to: prefix + KEY_MAX, limit: this.#rowsLeft + 1, reverse: false }
    for (const [key, text] of this.state.scan(range)) {
      if (this.state.effectsLength > this.#limitLength) this.#rowsLeft = 0
      if (this.#rowsLeft === 0) return key.slice(prefix.length)
      this.#rowsLeft--
      visit(key, text)
    }
    return undefined
  }
}

/** The indexes that are still being filled or emptied. */
export function unfinishedIndexes({ indexes, dropped = [] }: ContractRecord): string[] {
  return [...Object.keys(indexes).filter((id) => indexes[id]!.buildFrom !== undefined), ...dropped.map(({ id }) => id)]
}

/** One step of filling a contract's new indexes and emptying its removed ones. Says whether all of that is done. */
export function backfill({ catalog, state }: Session, contract: string): boolean {
  const { record, tables } = catalog.named(contract, state)
  if (unfinishedIndexes(record).length === 0) return true
  const step = new Step(state)
  const indexes = { ...record.indexes }
  for (const table of tables) {
    for (const index of table.indexes) {
      if (index.buildFrom === undefined) continue
      const buildFrom = step.walk(table.prefix, index.buildFrom, (key, text) =>
        indexRow(state, table, index, key, text),
      )
      indexes[`${table.name}.${index.name}`] = { revision: index.revision, buildFrom }
    }
  }
  const dropped = record.dropped?.filter(
    ({ id, revision }) => step.walk(indexPrefix(contract, id, revision), '', (key) => state.delete(key)) !== undefined,
  )
  const next = { ...record, indexes, dropped: dropped?.length ? dropped : undefined }
  state.put(recordKey(contract), encodeValue(next))
  return unfinishedIndexes(next).length === 0
}

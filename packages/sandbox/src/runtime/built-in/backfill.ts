import { decodeValue, encodeValue, KEY_MAX, LIMITS } from '@psephos/core'
import type { CallScope } from '../calls/scope.js'
import { indexPrefix, recordKey, type ContractRecord } from '../code/catalog.js'
import type { Failed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { indexRow } from '../state/indexes.js'
import type { MeteredState } from '../state/metered.js'
import { fromStored } from '../state/shapes.js'

/** The share of a transaction that one step may take. Rows with long keys end it early. */
class Step {
  /** Why the first row that could not be visited could not. Other walks go on regardless. */
  obstacle: Failed | undefined
  hasMoved = false
  #rowsLeft: number
  #scansLeft = LIMITS.scans / 4
  readonly #limitLength: number

  constructor(
    private readonly state: MeteredState,
    rows: number,
  ) {
    this.#rowsLeft = rows
    this.#limitLength = state.effectsLength + LIMITS.effectsLength / 4
  }

  /** Visits the keys under `prefix`, starting at `from`. Gives where to go on from, if the step ended first. */
  walk(prefix: string, from: string, visit: (key: string, text: string) => Failed | void): string | undefined {
    if (this.#rowsLeft === 0 || this.#scansLeft-- <= 0) return from
    const range = { from: prefix + from, to: prefix + KEY_MAX, limit: this.#rowsLeft + 1, reverse: false }
    for (const [key, text] of this.state.scan(range)) {
      if (this.state.effectsLength > this.#limitLength) this.#rowsLeft = 0
      if (this.#rowsLeft === 0) return key.slice(prefix.length)
      const obstacle = visit(key, text)
      if (obstacle) {
        this.obstacle ??= obstacle
        return key.slice(prefix.length)
      }
      this.#rowsLeft--
      this.hasMoved = true
    }
    return undefined
  }
}

/** The indexes that are still being filled or emptied. */
export function unfinishedIndexes({ indexes, dropped = [] }: ContractRecord): string[] {
  return [...Object.keys(indexes).filter((id) => indexes[id]!.buildFrom !== undefined), ...dropped.map(({ id }) => id)]
}

/** For the text of a contract's record. */
export function hasUnfinishedIndexes(record: string): boolean {
  return unfinishedIndexes(decodeValue(record) as ContractRecord).length > 0
}

/** One step of filling a contract's new indexes and emptying its removed ones. */
export function backfill(
  scope: CallScope,
  contract: string,
  rows: number = RUNTIME_LIMITS.backfillRows,
): { complete: boolean; /** Given if nothing can be done until a row is mended. */ obstacle?: Failed } {
  const { catalog, state } = scope
  const { record, tables } = catalog.named(contract, state)
  if (unfinishedIndexes(record).length === 0) return { complete: true }
  const step = new Step(state, rows)
  const indexes = { ...record.indexes }
  for (const table of tables) {
    for (const index of table.indexes) {
      if (index.buildFrom === undefined) continue
      const buildFrom = step.walk(table.prefix, index.buildFrom, (key, text) =>
        indexRow(state, table, index, key, fromStored(scope, table, key, text)),
      )
      indexes[`${table.name}.${index.name}`] = { revision: index.revision, buildFrom }
    }
  }
  const dropped = record.dropped?.filter(
    ({ id, revision }) => step.walk(indexPrefix(contract, id, revision), '', (key) => state.delete(key)) !== undefined,
  )
  const next = { ...record, indexes, dropped: dropped?.length ? dropped : undefined }
  state.put(recordKey(contract), encodeValue(next))
  const left = unfinishedIndexes(next).length
  const isStuck = !step.hasMoved && left === unfinishedIndexes(record).length
  return { complete: left === 0, obstacle: isStuck ? step.obstacle : undefined }
}

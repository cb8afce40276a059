import { encodeValue, KEY_MAX, LIMITS } from '@psephos/core'
import type { Session } from '../calls/session.js'
import { recordKey } from '../code/catalog.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { indexRow } from '../state/rows.js'

/** Rows with long keys end a step early, so that every step fits in a transaction. */
const STEP_LENGTH = LIMITS.effectsLength / 4

/** Adds some of the rows that are older than a contract's new indexes. Says whether all of them are now complete. */
export function backfill({ catalog, state }: Session, contract: string): boolean {
  const { record, tables } = catalog.named(contract, state)
  const building = tables.flatMap((table) =>
    table.indexes.filter(({ buildFrom }) => buildFrom !== undefined).map((index) => ({ table, index })),
  )
  if (building.length === 0) return true
  const indexes = { ...record.indexes }
  const limitLength = state.effectsLength + STEP_LENGTH
  let rowsLeft: number = RUNTIME_LIMITS.backfillRows
  for (const { table, index } of building.slice(0, LIMITS.scans / 4)) {
    let buildFrom: string | undefined
    const range = {
      from: table.prefix + index.buildFrom!,
      to: table.prefix + KEY_MAX,
      limit: rowsLeft + 1,
      reverse: false,
    }
    for (const [key, text] of state.scan(range)) {
      if (rowsLeft-- === 0 || state.effectsLength > limitLength) {
        buildFrom = key.slice(table.prefix.length)
        break
      }
      indexRow(state, table, index, key, text)
    }
    indexes[`${table.name}.${index.name}`] = { revision: index.revision, buildFrom }
    if (buildFrom !== undefined) break
  }
  state.put(recordKey(contract), encodeValue({ ...record, indexes }))
  return Object.values(indexes).every(({ buildFrom }) => buildFrom === undefined)
}

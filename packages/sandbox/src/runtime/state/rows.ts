/** Writes to contracts' tables: schemas, keys and the upkeep of indexes. A write that is refused changes nothing. */
import { checkValue, encodeKey, encodeValue, InvalidValue, within, type TableSchemas } from '@psephos/core'
import type { Table } from '../code/catalog.js'
import { refusal } from '../failed.js'
import { updateIndexes } from './indexes.js'
import { toStored, type Store } from './shapes.js'

/** A migration finds rows by the schemas that they were stored under, as well as by the new ones. */
export function checkFindable(table: Table, check: (schemas: TableSchemas) => void): void {
  try {
    check(table)
  } catch (error) {
    if (!table.former) throw error
    check(table.former)
  }
}

/** The state key of a row that is to be read or deleted or, with `isNew`, written. */
export function rowKey(table: Table, key: unknown, isNew = false): string {
  try {
    if (isNew || !table.former) checkValue(table.key, key)
    else checkFindable(table, (schemas) => checkValue(schemas.key, key))
    return table.prefix + encodeKey(key)
  } catch (error) {
    throw within(table.name, within('key', error))
  }
}

function checkKind(table: Table, wantsCounter: boolean): void {
  if ((table.kind === 'counter') === wantsCounter) return
  throw refusal('WRONG_TABLE_KIND', `${table.name} is a ${table.kind}, and cannot be written that way`)
}

export function putRow(store: Store, table: Table, key: unknown, row: unknown): void {
  const { state, changes } = store
  checkKind(table, false)
  const stateKey = rowKey(table, key, true)
  try {
    if (row === undefined) throw new InvalidValue('a row cannot be undefined; use delete')
    checkValue(table.value, row)
  } catch (error) {
    throw within(table.name, error)
  }
  const text = encodeValue(row)
  if (table.indexes.length > 0 || table.shape?.staged) updateIndexes(store, table, stateKey, row)
  state.put(stateKey, toStored(table, text))
  changes.record(table, stateKey, 'put', text)
}

export function deleteRow(store: Store, table: Table, key: unknown): void {
  const { state, changes } = store
  checkKind(table, false)
  const stateKey = rowKey(table, key)
  if (table.indexes.length > 0 || table.shape?.staged) updateIndexes(store, table, stateKey, undefined)
  state.delete(stateKey)
  changes.record(table, stateKey, 'delete')
}

export function addToCounter({ state, changes }: Store, table: Table, key: unknown, given: unknown): void {
  checkKind(table, true)
  const stateKey = rowKey(table, key, true)
  const amount = Number.isSafeInteger(given) ? BigInt(given as number) : given
  if (typeof amount !== 'bigint') throw new InvalidValue('a counter adds bigints or whole numbers', table.name)
  state.add(stateKey, amount)
  changes.record(table, stateKey, 'add', undefined, amount)
}

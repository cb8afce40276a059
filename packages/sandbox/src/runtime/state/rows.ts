/** Writes to contracts' tables: schemas, keys and the upkeep of indexes. A write that is refused changes nothing. */
import {
  checkValue,
  decodeKey,
  decodeValue,
  encodeKey,
  encodeValue,
  indexEntryOf,
  InvalidValue,
  isKeyPart,
  isPlainObject,
  own,
  within,
} from '@psephos/core'
import type { Index, Table } from '../code/catalog.js'
import { Failed, refusal } from '../failed.js'
import type { ChangeLog } from './changes.js'
import type { MeteredState } from './metered.js'

export interface Store {
  readonly state: MeteredState
  readonly changes: ChangeLog
}

export function rowKey(table: Table, key: unknown): string {
  try {
    checkValue(table.key, key)
    return table.prefix + encodeKey(key)
  } catch (error) {
    throw within(table.name, within('key', error))
  }
}

function entryKey(table: Table, index: Index, stateKey: string, row: unknown): string | undefined {
  const entry = indexEntryOf(index, stateKey.slice(table.prefix.length), row)
  return entry && index.prefix + entry
}

/** An entry's value is its row's encoded key, as value text. */
function pointerTo(table: Table, stateKey: string): string {
  return JSON.stringify(stateKey.slice(table.prefix.length))
}

export function rowKeyAt(table: Table, pointer: string): string {
  return table.prefix + (JSON.parse(pointer) as string)
}

export function indexBuilding({ contract, name }: Table, index: Index): Failed {
  const message = `the index ${index.name} of ${contract}.${name} is still being built; call _ledger.backfill until it is`
  return refusal('INDEX_BUILDING', message)
}

function checkUnique(state: MeteredState, table: Table, index: Index, entry: string, pointer: string): void {
  const holder = index.unique ? state.get(entry) : undefined
  if (holder === undefined || holder === pointer) return
  const data = encodeValue({ table: table.name, index: index.name, value: decodeKey(entry.slice(index.prefix.length)) })
  throw new Failed(
    'contract',
    'NOT_UNIQUE',
    `another row of ${table.name} has the same ${index.on.join(' and ')}`,
    data,
  )
}

function updateIndexes(state: MeteredState, table: Table, stateKey: string, row: unknown): void {
  const oldText = state.get(stateKey)
  const oldRow = oldText === undefined ? undefined : decodeValue(oldText)
  const pointer = pointerTo(table, stateKey)
  const moves = table.indexes.flatMap((index) => {
    if (isPlainObject(row) && index.on.some((field) => own(row, field) !== undefined && !isKeyPart(row[field]))) {
      throw new InvalidValue(`the fields of the index ${index.name} must be well-formed text`, table.name)
    }
    const [from, to] = [oldRow, row].map((version) => entryKey(table, index, stateKey, version))
    if (from === to) return []
    const isPartial = index.unique && index.buildFrom !== undefined
    if (isPartial && to !== undefined) throw indexBuilding(table, index)
    if (to !== undefined) checkUnique(state, table, index, to, pointer)
    // Until a unique index is complete, the entry may be that of another row with the same value.
    return { from: isPartial && state.get(from!) !== pointer ? undefined : from, to }
  })
  for (const { from, to } of moves) {
    if (from !== undefined) state.delete(from)
    if (to !== undefined) state.put(to, pointer)
  }
}

/** Adds a row that is older than the index. */
export function indexRow(state: MeteredState, table: Table, index: Index, stateKey: string, text: string): void {
  const entry = entryKey(table, index, stateKey, decodeValue(text))
  if (entry === undefined) return
  const pointer = pointerTo(table, stateKey)
  checkUnique(state, table, index, entry, pointer)
  state.put(entry, pointer)
}

function checkKind(table: Table, wantsCounter: boolean): void {
  if ((table.kind === 'counter') === wantsCounter) return
  throw refusal('WRONG_TABLE_KIND', `${table.name} is a ${table.kind}, and cannot be written that way`)
}

export function putRow({ state, changes }: Store, table: Table, key: unknown, row: unknown): void {
  checkKind(table, false)
  const stateKey = rowKey(table, key)
  try {
    if (row === undefined) throw new InvalidValue('a row cannot be undefined; use delete')
    checkValue(table.value, row)
  } catch (error) {
    throw within(table.name, error)
  }
  const text = encodeValue(row)
  if (table.indexes.length > 0) updateIndexes(state, table, stateKey, row)
  state.put(stateKey, text)
  changes.record(table, stateKey, 'put', text)
}

export function deleteRow({ state, changes }: Store, table: Table, key: unknown): void {
  checkKind(table, false)
  // The key is not checked against the schema, so that a migration can delete rows with keys of an earlier shape.
  const stateKey = table.prefix + encodeKey(key)
  if (table.indexes.length > 0) updateIndexes(state, table, stateKey, undefined)
  state.delete(stateKey)
  changes.record(table, stateKey, 'delete')
}

export function addToCounter({ state, changes }: Store, table: Table, key: unknown, given: unknown): void {
  checkKind(table, true)
  const stateKey = rowKey(table, key)
  const amount = Number.isSafeInteger(given) ? BigInt(given as number) : given
  if (typeof amount !== 'bigint') throw new InvalidValue('a counter adds bigints or whole numbers', table.name)
  state.add(stateKey, amount)
  changes.record(table, stateKey, 'add', undefined, amount)
}

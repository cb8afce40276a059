/** The entries of indexes, whether complete or still being filled. */
import {
  decodeKey,
  decodeValue,
  encodeValue,
  fieldOf,
  indexEntryOf,
  InvalidValue,
  isKeyPart,
  KEY_MAX,
  LIMITS,
} from '@psephos/core'
import type { Index, Table, TableUpgrade } from '../code/catalog.js'
import { Failed, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import type { ChangeLog } from './changes.js'
import type { MeteredState } from './metered.js'
import { fromStored, getRow, type Store } from './shapes.js'

export function entryKey(table: Table, index: Index, stateKey: string, row: unknown): string | undefined {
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
  const message = `the index ${index.name} of ${contract}.${name} is still being built: try again shortly, or ask _ledger.backfill what holds it up`
  return refusal('INDEX_BUILDING', message)
}

export function notUnique(table: Table, index: Index, entry: string, message?: string): Failed {
  const data = encodeValue({ table: table.name, index: index.name, value: decodeKey(entry.slice(index.prefix.length)) })
  message ??= `another row of ${table.name} has the same ${index.on.join(' and ')}`
  return new Failed('contract', 'NOT_UNIQUE', message, data)
}

function isIllFormed({ on }: Index, row: unknown): boolean {
  return on.map((field) => fieldOf(row, field)).some((part) => part !== undefined && !isKeyPart(part))
}

/** Why a row that is older than the index cannot have this entry in it, whatever the other rows hold. */
export function flawOf(
  index: Index,
  row: unknown,
  entry: string | undefined,
): [reason: string, problem: string] | undefined {
  if (entry === undefined && isIllFormed(index, row)) {
    return ['INVALID_VALUE', `has text that is not well-formed in a field of the index ${index.name}`]
  }
  if (entry === undefined || entry.length <= LIMITS.keyLength) return undefined
  return ['KEY_TOO_LONG', `would take over ${LIMITS.keyLength} bytes as a key of the index ${index.name}`]
}

function isHeldByAnother(state: MeteredState, entry: string, pointer: string): boolean {
  const holder = state.get(entry)
  return holder !== undefined && holder !== pointer
}

/** For each run, by index: the rows that it has yet to reach, by their entries. */
const unreached = new WeakMap<ChangeLog, Map<string, Map<string, string[]>>>()

/** It scans once in a run. A row that the run changes afterwards gets its entry at once. */
function unreachedRows(store: Store, table: Table, index: Index): Map<string, string[]> {
  const { state, changes: run } = store
  if (!unreached.has(run)) unreached.set(run, new Map())
  const known = unreached.get(run)!.get(index.prefix)
  if (known) return known
  const limit = RUNTIME_LIMITS.checkedRows + 1
  const rows = state.scan({ from: table.prefix + index.buildFrom, to: table.prefix + KEY_MAX, limit, reverse: false })
  if (rows.length === limit) throw indexBuilding(table, index)
  const byEntry = new Map<string, string[]>()
  for (const [stateKey, text] of rows) {
    const entry = entryKey(table, index, stateKey, decodeValue(fromStored(store, table, stateKey, text)))
    if (entry === undefined) continue
    if (!byEntry.has(entry)) byEntry.set(entry, [])
    byEntry.get(entry)!.push(stateKey)
  }
  unreached.get(run)!.set(index.prefix, byEntry)
  return byEntry
}

function storedEntry(store: Store, table: Table, index: Index, stateKey: string): string | undefined {
  const text = getRow(store, table, stateKey)
  return text === undefined ? undefined : entryKey(table, index, stateKey, decodeValue(text))
}

interface Move {
  from: string | undefined
  to: string | undefined
}

/** For a table whose upgrade is being prepared: the row must survive that, and its entries there move too. */
function stagedMoves(
  store: Store,
  staged: TableUpgrade,
  stateKey: string,
  oldText: string | undefined,
  row: unknown,
): Move[] {
  const { table } = staged
  const refused = (problem: string): Failed =>
    refusal(
      'UPGRADE_PENDING',
      `an approved upgrade of ${table.contract} could not take this row of ${table.name}: ${problem}`,
    )
  const text = row === undefined ? undefined : store.upgradeRow(staged, stateKey, encodeValue(row))
  if (text instanceof Failed) throw refused(text.message)
  if (table.indexes.length === 0) return []
  // An old row that fails has no entries, and must be possible to mend. Only the depth of this call says nothing of it.
  const before = oldText && store.upgradeRow(staged, stateKey, oldText)
  if (before instanceof Failed && before.outcome.reason === 'TOO_DEEP') throw before
  const [oldRow, newRow] = [before, text].map((version) =>
    typeof version === 'string' ? decodeValue(version) : undefined,
  )
  const pointer = pointerTo(table, stateKey)
  return table.indexes.map((index) => {
    const [from, to] = [oldRow, newRow].map((version) => entryKey(table, index, stateKey, version))
    const flaw = flawOf(index, newRow, to)
    if (flaw) throw refused(`it ${flaw[1]}`)
    if (index.unique && to !== undefined && isHeldByAnother(store.state, to, pointer))
      throw refused(notUnique(table, index, to).message)
    return { from: from === to || mayLackEntry(store.state, index, from, pointer) ? undefined : from, to }
  })
}

/** A row that has yet to be reached may have no entry, and one that holds an index up must be possible to mend. */
function mayLackEntry(state: MeteredState, index: Index, entry: string | undefined, pointer: string): boolean {
  return entry !== undefined && (entry.length > LIMITS.keyLength || (index.unique && state.get(entry) !== pointer))
}

export function updateIndexes(store: Store, table: Table, stateKey: string, row: unknown): void {
  const { state } = store
  const oldText = getRow(store, table, stateKey)
  const oldRow = oldText === undefined ? undefined : decodeValue(oldText)
  const pointer = pointerTo(table, stateKey)
  const moves = table.indexes.flatMap((index): Move | [] => {
    if (isIllFormed(index, row)) {
      throw new InvalidValue(`the fields of the index ${index.name} must be well-formed text`, table.name)
    }
    const [from, to] = [oldRow, row].map((version) => entryKey(table, index, stateKey, version))
    if (from === to) return []
    const isPartial = index.buildFrom !== undefined
    if (index.unique && to !== undefined) {
      if (isHeldByAnother(state, to, pointer)) throw notUnique(table, index, to)
      const others = (isPartial && unreachedRows(store, table, index).get(to)) || []
      if (others.some((other) => storedEntry(store, table, index, other) === to)) throw notUnique(table, index, to)
    }
    return { from: isPartial && mayLackEntry(state, index, from, pointer) ? undefined : from, to }
  })
  if (table.shape?.staged) moves.push(...stagedMoves(store, table.shape.staged, stateKey, oldText, row))
  for (const { from, to } of moves) {
    if (from !== undefined) state.delete(from)
    if (to !== undefined) state.put(to, pointer)
  }
}

/** Adds a row that is older than the index, or gives the reason why it cannot be. Only the data of that quotes a row. */
export function indexRow(
  state: MeteredState,
  table: Table,
  index: Index,
  stateKey: string,
  text: string,
): Failed | undefined {
  const row = decodeValue(text)
  const entry = entryKey(table, index, stateKey, row)
  const flaw = flawOf(index, row, entry)
  if (flaw) {
    const data = { table: table.name, index: index.name, key: decodeKey(stateKey.slice(table.prefix.length)) }
    return new Failed('contract', flaw[0], `a row of ${table.name} ${flaw[1]}`, encodeValue(data))
  }
  if (entry === undefined) return undefined
  const pointer = pointerTo(table, stateKey)
  if (index.unique && isHeldByAnother(state, entry, pointer)) return notUnique(table, index, entry)
  state.put(entry, pointer)
}

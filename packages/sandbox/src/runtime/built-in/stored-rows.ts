/** What an upgrade must know of the stored rows before it goes live, as afterwards it can no longer be refused. */
import {
  checkValue,
  decodeKey,
  decodeValue,
  encodeValue,
  InvalidValue,
  KEY_MAX,
  KEY_MIN,
  own,
  type Manifest,
  type TableManifest,
} from '@psephos/core'
import type { Row } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import type { Table } from '../code/catalog.js'
import { clip, refusal, type Failed } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { entryKey, flawOf, notUnique } from '../state/indexes.js'
import { canRead } from './compatible.js'

export function incompatible(contract: string, problem: string): Failed {
  return refusal('INCOMPATIBLE_UPGRADE', `${contract} cannot be upgraded: ${problem}`)
}

function rowsOf({ state }: CallScope, prefix: string, limit: number, from = prefix): Row[] {
  return state.scan({ from, to: prefix + KEY_MAX, limit, reverse: false })
}

/** A table with rows may not vanish or change its kind, even under a migration: its rows would be lost or misread. */
export function checkTablesKept(scope: CallScope, manifest: Manifest, old: Manifest): void {
  for (const [name, { kind }] of Object.entries(old.tables)) {
    if (own(manifest.tables, name)?.kind === kind || rowsOf(scope, `${old.name}/${name}/`, 1).length === 0) continue
    throw incompatible(manifest.name, `${name} still has rows, so it must stay in state as a ${kind}`)
  }
}

/** @param table With only the indexes that the upgrade adds. */
export function checkStoredRows(scope: CallScope, table: Table, before: TableManifest | undefined): void {
  if (!before) return
  const isNarrowed = !(canRead(table.key, before.key) && canRead(table.value, before.value))
  const needsAll = isNarrowed || table.indexes.some(({ unique }) => unique)
  if (!needsAll && table.indexes.length === 0) return
  const holders = new Map<string, string>()
  for (const [stateKey, text] of needsAll ? allRows(scope, table) : firstRows(scope, table)) {
    const row = decodeValue(text)
    if (isNarrowed) checkFit(table, stateKey, row)
    checkEntries(table, stateKey, row, holders)
  }
}

function allRows(scope: CallScope, { contract, name, prefix }: Table): Row[] {
  const rows = rowsOf(scope, prefix, RUNTIME_LIMITS.checkedRows + 1)
  if (rows.length <= RUNTIME_LIMITS.checkedRows) return rows
  const problem = `${name} has over ${RUNTIME_LIMITS.checkedRows} rows, too many to check for a narrower schema or a new unique index`
  throw incompatible(contract, `${problem}; add a new table and move the rows by a method`)
}

/** A table of any size may gain an index that is not unique. A later row with a flaw holds up only that index. */
function* firstRows(scope: CallScope, { prefix }: Table): Generator<Row> {
  const { backfillRows, sampledRows, readLength } = RUNTIME_LIMITS
  let [from, length] = [prefix, 0]
  for (let count = 0; count < sampledRows && length < readLength / 4; count += backfillRows) {
    const rows = rowsOf(scope, prefix, backfillRows, from)
    yield* rows
    if (rows.length < backfillRows) return
    from = rows.at(-1)![0] + KEY_MIN
    for (const [, text] of rows) length += text.length
  }
}

function shown({ prefix }: Table, stateKey: string): string {
  return clip(encodeValue(decodeKey(stateKey.slice(prefix.length))), 100)
}

function checkFit(table: Table, stateKey: string, row: unknown): void {
  try {
    checkValue(table.key, decodeKey(stateKey.slice(table.prefix.length)))
    checkValue(table.value, row)
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
    const problem = `the row ${shown(table, stateKey)} of ${table.name} does not fit its new schema (${error.message})`
    throw incompatible(table.contract, `${problem}; raise version, and rewrite the rows in migrate`)
  }
}

/** @param holders The row that has each unique entry so far. */
function checkEntries(table: Table, stateKey: string, row: unknown, holders: Map<string, string>): void {
  for (const index of table.indexes) {
    const entry = entryKey(table, index, stateKey, row)
    const flaw = flawOf(index, row, entry)
    if (flaw) throw incompatible(table.contract, `the row ${shown(table, stateKey)} of ${table.name} ${flaw[1]}`)
    if (!index.unique || entry === undefined) continue
    const holder = holders.get(entry)
    if (holder !== undefined) {
      const rows = `the rows ${shown(table, holder)} and ${shown(table, stateKey)} of ${table.name}`
      throw notUnique(
        table,
        index,
        entry,
        `${table.contract} cannot be upgraded: ${rows} have the same ${index.on.join(' and ')}`,
      )
    }
    holders.set(entry, stateKey)
  }
}

/** What an upgrade must know of the stored rows before it goes live, as afterwards it can no longer be refused. */
import {
  checkValue,
  decodeKey,
  decodeValue,
  InvalidValue,
  KEY_MAX,
  KEY_MIN,
  own,
  type Manifest,
  type TableManifest,
} from '@psephos/core'
import type { Row } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import {
  tableAsDeployed,
  tableNamed,
  type Deployed,
  type Index,
  type Table,
  type TableUpgrade,
} from '../code/catalog.js'
import type { Loaded } from '../code/programs.js'
import { Failed, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { entryKey, flawOf, notUnique } from '../state/indexes.js'
import { fromStored, shownKey } from '../state/shapes.js'
import { canRead } from './compatible.js'

const SAMPLE_PAGES = [4, 32, 464]
const SAMPLE_ROW_LENGTH = 2048
const SAMPLE_FUEL = 10_000_000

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
  const check = new RowCheck(table, undefined, isNarrowed)
  for (const [stateKey, stored] of needsAll ? allRows(scope, table) : firstRows(scope, table))
    check.require(scope, stateKey, fromStored(scope, table, stateKey, stored))
}

/** So that an `upgrade` which is plainly wrong is never proposed. Long rows end the sample early. */
export function checkFirstRows(scope: CallScope, old: Deployed, loaded: Loaded, name: string): void {
  const [before, table] = [tableNamed(old, name), tableAsDeployed(loaded.manifest, name, 0)]
  const check = new RowCheck(table, { loaded, from: old.record.version, table, replaces: before })
  let from = table.prefix
  for (const limit of SAMPLE_PAGES) {
    const rows = rowsOf(scope, table.prefix, limit, from)
    for (const [stateKey, stored] of rows) {
      if (scope.state.upgradeFuel > SAMPLE_FUEL) return
      check.require(scope, stateKey, fromStored(scope, before, stateKey, stored))
    }
    if (rows.length < limit || rows.some(([, text]) => text.length > SAMPLE_ROW_LENGTH)) return
    from = rows.at(-1)![0] + KEY_MIN
  }
}

function allRows(scope: CallScope, { contract, name, prefix }: Table): Row[] {
  const rows = rowsOf(scope, prefix, RUNTIME_LIMITS.checkedRows + 1)
  if (rows.length <= RUNTIME_LIMITS.checkedRows) return rows
  const problem = `${name} has over ${RUNTIME_LIMITS.checkedRows} rows, too many to check for a narrower schema or a new unique index`
  throw incompatible(contract, `${problem}; raise version, and give the table an upgrade, if only (row) => row`)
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

/** Tries rows, one after another, against a table's new schemas and indexes. */
export class RowCheck {
  /** The row that has each unique entry so far. */
  readonly #holders = new Map<string, string>()

  constructor(
    private readonly table: Table,
    private readonly upgrade: TableUpgrade | undefined,
    private readonly checksFit = !upgrade,
  ) {}

  require(scope: CallScope, stateKey: string, text: string): void {
    const { table } = this
    const flaw = this.flawOf(scope, stateKey, text)
    if (!flaw) return
    const { problem, advice = '', repeats } = flaw
    const shown = shownKey(table, stateKey)
    if (!repeats) throw incompatible(table.contract, `the row ${shown} of ${table.name} ${problem}${advice}`)
    const { index, entry, holder } = repeats
    const rows = `the rows ${shownKey(table, holder)} and ${shown} of ${table.name}`
    throw notUnique(
      table,
      index,
      entry,
      `${table.contract} cannot be upgraded: ${rows} have the same ${index.on.join(' and ')}`,
    )
  }

  flawOf(scope: CallScope, stateKey: string, text: string): RowFlaw | undefined {
    const { table, upgrade } = this
    const upgraded = upgrade ? scope.upgradeRow(upgrade, stateKey, text) : text
    if (upgraded instanceof Failed) return { problem: `fails its upgrade: ${upgraded.message}` }
    const row = decodeValue(upgraded)
    try {
      if (this.checksFit) checkValue(table.key, decodeKey(stateKey.slice(table.prefix.length)))
      if (this.checksFit) checkValue(table.value, row)
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error
      const advice = '; raise version, and give the table an upgrade, or rewrite the rows in migrate'
      return { problem: `does not fit its new schema (${error.message})`, advice }
    }
    for (const index of table.indexes) {
      const entry = entryKey(table, index, stateKey, row)
      const flaw = flawOf(index, row, entry)
      if (flaw) return { problem: flaw[1] }
      if (!index.unique || entry === undefined) continue
      const holder = this.#holders.get(entry)
      if (holder !== undefined) {
        const problem = `has the same ${index.on.join(' and ')} as the row ${shownKey(table, holder)}`
        return { problem, repeats: { index, entry, holder } }
      }
      this.#holders.set(entry, stateKey)
    }
  }
}

interface RowFlaw {
  problem: string
  advice?: string
  repeats?: { index: Index; entry: string; holder: string }
}

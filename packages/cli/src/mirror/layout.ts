/** How a contract's table looks in PostgreSQL (docs/mirror.md). No row that a ledger can hold may fail to fit. */
import { createHash } from 'node:crypto'
import { toPlainJson, type Descriptor, type Key, type Manifest } from '@psephos/core'
import { cellOf, columnsOf, valueIn, type Column, type Form } from '@psephos/sdk/sql/columns'

export interface TableColumn {
  readonly name: string
  readonly type: string
  readonly nullable: boolean
}

/** It is stored beside the table, which is copied again whenever this changes. */
export interface Layout {
  readonly columns: readonly TableColumn[]
  /** The columns that tell rows apart. */
  readonly identity: readonly string[]
  /** Whether every key fits in a B-tree, which takes about 2,700 bytes. */
  readonly isKeyShort: boolean
  /** For a table with an `upgrade`, whose rows all change with the contract's version, and no writes. */
  readonly version?: number | undefined
}

export interface LedgerRow {
  readonly key: Key
  /** Undefined for a row that is to be deleted. */
  readonly value: unknown
}

export interface MirroredTable {
  readonly contract: string
  readonly name: string
  readonly layout: Layout
  /** As PostgreSQL reads each column's type from text. */
  cellsOf(row: LedgerRow): (string | null)[]
}

const TYPES: Record<Form, string> = {
  text: 'text',
  integer: 'bigint',
  bigint: 'numeric',
  number: 'double precision',
  boolean: 'boolean',
  bytes: 'bytea',
  json: 'jsonb',
  any: 'jsonb',
}
const SYSTEM_COLUMNS = ['tableoid', 'xmin', 'cmin', 'xmax', 'cmax', 'ctid']
const NAME_BYTES = 63
const SHORT_KEY_LENGTH = 300

/** PostgreSQL holds no NUL and no half of a surrogate pair. Each becomes U+FFFD and its number, so keys stay apart. */
const UNFIT = /[\0\p{Cs}]|\ufffd(?=[\da-f]{4})/gu
const UNFIT_IN_JSON = /\\\\|\\u(0000|d[89a-f]..)|\ufffd(?=[\da-f]{4})/g

function fitText(text: string): string {
  return text.replace(UNFIT, (unit) => `\ufffd${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

function fitJson(json: string): string {
  return json.replace(UNFIT_IN_JSON, (found, number = 'fffd') => (found === '\\\\' ? found : `\ufffd${number}`))
}

/** PostgreSQL would cut a long name short, perhaps to another's. */
export function fitName(given: string): string {
  const name = fitText(given)
  if (name !== '' && Buffer.byteLength(name) <= NAME_BYTES) return name
  const start = /^[ -~]{0,54}/.exec(name)![0]
  return `${start}_${createHash('sha256').update(name).digest('hex').slice(0, 8)}`
}

function longestOf(key: Descriptor): number {
  if (key.type === 'tuple') return key.items.reduce((sum, item) => sum + longestOf(item), 0)
  if (key.type === 'string') return key.max ?? Infinity
  if (key.type === 'enum') return Math.max(...key.values.map(({ length }) => length))
  if (key.type === 'bigint') return SHORT_KEY_LENGTH / 2
  return ['int', 'number', 'boolean', 'user', 'member'].includes(key.type) ? 25 : Infinity
}

/** A key with no schema is nearly always a string, and is most useful as one. */
function typeOf({ form, of }: Column): string {
  return form === 'any' && of === 'key' ? 'text' : TYPES[form]
}

function textOf(column: Column, row: LedgerRow): string | null {
  if (column.of === 'value' && row.value === undefined) return null
  const cell = cellOf(column, row)
  if (cell === null) return null
  if (typeOf(column) === 'jsonb') {
    return fitJson(column.form === 'json' ? (cell as string) : JSON.stringify(toPlainJson(valueIn(column, row))))
  }
  if (typeof cell === 'object') return `\\x${Buffer.from(cell).toString('hex')}`
  return typeof cell === 'string' ? fitText(cell) : `${cell}`
}

function keyTypeOf(key: Key): string {
  return Array.isArray(key) ? `[${key.map((part) => typeof part).join()}]` : typeof key
}

export function tablesOf({ name: contract, version, tables }: Manifest): MirroredTable[] {
  return Object.entries(tables).map(([name, table]) => {
    const shown = columnsOf(table)
    const taken = new Set([...SYSTEM_COLUMNS, ...shown.map(({ name }) => name)])
    const free = (wanted: string, prefix: string): string =>
      taken.has(wanted) ? free(prefix + wanted, prefix) : wanted
    const columns = shown.map((column) => ({
      name: fitName(SYSTEM_COLUMNS.includes(column.name) ? free(column.name, 'value_') : column.name),
      type: typeOf(column),
      nullable: column.nullable,
    }))
    // With no schema, 10, 10n and '10' are three keys with one text.
    const keyType = JSON.stringify(table.key).includes('"type":"unknown"') ? [free('_key_type', '_')] : []
    const layout = {
      columns: [...columns, ...keyType.map((name) => ({ name, type: 'text', nullable: false }))],
      identity: ['key', ...keyType],
      isKeyShort: longestOf(table.key) <= SHORT_KEY_LENGTH,
      version: table.upgrade && version,
    }
    function cellsOf(row: LedgerRow): (string | null)[] {
      const cells = shown.map((column) => textOf(column, row))
      return keyType.length > 0 ? [...cells, keyTypeOf(row.key)] : cells
    }
    return { contract, name, layout, cellsOf }
  })
}

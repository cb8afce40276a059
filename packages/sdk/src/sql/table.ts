/** A contract's table, as a statement sees it. */
import {
  fieldOf,
  schemaOfField,
  type DeployedManifest,
  type Descriptor,
  type Key,
  type TableManifest,
} from '@psephos/core/values'
import type { TableRef } from '../interactive/draft.js'
import { columnOf, columnsOf, valueIn, type Column } from './columns.js'

export interface Row {
  key: Key
  value: unknown
}

export interface SqlColumn extends Column {
  /** Left out of `*`. */
  isHidden?: boolean
  /** For a nested field that an index names: its path. A statement reaches it as `address ->> 'city'`. */
  path?: string
}

/** An order in which the ledger keeps a table's rows: by key, or by an index. */
export interface Order {
  index?: string
  /** The columns that it sorts by. */
  columns: number[]
  isUnique: boolean
}

export interface SqlTable {
  /** Differs whenever its columns or orders may. */
  id: string
  /** Unless it is the statement's own. */
  shard: string | undefined
  ref: TableRef & { manifest: DeployedManifest }
  declared: TableManifest
  columns: SqlColumn[]
  /** By key first. */
  orders: Order[]
}

/** A key with no schema may be a tuple, of which this many parts have a column. */
const UNDECLARED_PARTS = 8
const UNKNOWN: Descriptor = { type: 'unknown' }

export function nameOfTable(shard: string | undefined, contract: string, table: string): string {
  return `${shard === undefined ? '' : `${shard}.`}${contract}.${table}`
}

/** @param unusable Indexes that are still being built. */
export function tableOf(
  manifest: DeployedManifest,
  name: string,
  unusable: readonly string[],
  shard?: string,
): SqlTable {
  const declared = manifest.tables[name]!
  const columns: SqlColumn[] = columnsOf(declared)
  const key = columns[0]!.schema
  if (key.type === 'unknown' || key.type === 'array') {
    for (let part = 0; part < UNDECLARED_PARTS; part++) {
      const column = columnOf(`key_${part + 1}`, key.type === 'array' ? key.of : UNKNOWN, 'key', part)
      columns.push({ ...column, nullable: true, isHidden: true })
    }
  }
  const parts = columns.flatMap(({ of, part }, at) => (of === 'key' && part !== undefined ? at : []))
  const orders: Order[] = [{ columns: [0], isUnique: true }]
  if (parts.length > 0) orders.push({ columns: parts, isUnique: key.type === 'tuple' })
  const placeOf = (field: string): number => {
    const at = columns.findIndex(({ of, part, path }) => of === 'value' && (path ?? part) === field)
    if (at >= 0) return at
    const column = columnOf(field, schemaOfField(declared.value, field) ?? UNKNOWN, 'value')
    return columns.push({ ...column, nullable: true, isHidden: true, path: field }) - 1
  }
  for (const [index, { on, unique }] of Object.entries(declared.indexes))
    if (!unusable.includes(index)) orders.push({ index, columns: on.map(placeOf), isUnique: unique })
  const id = [nameOfTable(shard, manifest.name, name), manifest.code, ...unusable].join(' ')
  return { id, shard, ref: { contract: manifest.name, table: name, manifest }, declared, columns, orders }
}

export function storedIn(column: SqlColumn, row: Row): unknown {
  return column.path === undefined ? valueIn(column, row) : fieldOf(row.value, column.path)
}

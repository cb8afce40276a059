/** The SQL for one table. Names are quoted, and values are never part of it. */
import { createHash } from 'node:crypto'
import pg from 'pg'
import { fitName, type Layout, type MirroredTable, type TableColumn } from './layout.js'

export type TableName = Pick<MirroredTable, 'contract' | 'name'>

const quoted = (name: string): string => pg.escapeIdentifier(fitName(name))

export function sqlNameOf({ contract, name }: TableName): string {
  return `${quoted(contract)}.${quoted(name)}`
}

function indexOf({ name }: TableName): string {
  return `_psephos_${createHash('sha256').update(name).digest('hex').slice(0, 16)}`
}

/** Text sorts by code point, as keys do on the ledger. */
function definitionOf({ name, type, nullable }: TableColumn): string {
  return `${quoted(name)} ${type}${type === 'text' ? ' COLLATE "C"' : ''}${nullable ? '' : ' NOT NULL'}`
}

/** Leaves it empty and with no index. A table that is there is altered, so that its grants and views stay. */
export function toPrepare(table: MirroredTable, old: Layout | undefined): string[] {
  const name = sqlNameOf(table)
  const { columns } = table.layout
  if (!old) {
    return [
      `CREATE SCHEMA IF NOT EXISTS ${quoted(table.contract)}`,
      `CREATE TABLE ${name} (${columns.map(definitionOf).join()})`,
    ]
  }
  const isIn = (others: readonly TableColumn[]) => (column: TableColumn) =>
    others.some(({ name, type }) => name === column.name && type === column.type)
  const [stays, wasThere] = [isIn(columns), isIn(old.columns)]
  const alterations = [
    `DROP CONSTRAINT IF EXISTS ${indexOf(table)}`,
    ...old.columns.filter((column) => !stays(column)).map(({ name }) => `DROP COLUMN ${quoted(name)}`),
    ...columns.map((column) =>
      wasThere(column)
        ? `ALTER COLUMN ${quoted(column.name)} ${column.nullable ? 'DROP' : 'SET'} NOT NULL`
        : `ADD COLUMN ${definitionOf(column)}`,
    ),
  ]
  return [
    toEmpty(table),
    `ALTER TABLE ${name} ${alterations.join()}`,
    `DROP INDEX IF EXISTS ${quoted(table.contract)}.${indexOf(table)}`,
  ]
}

/** After TRUNCATE, a report that had already begun would find the table empty. */
export function toEmpty(table: TableName): string {
  return `DELETE FROM ${sqlNameOf(table)}`
}

export function toCopy(table: MirroredTable): string {
  return `COPY ${sqlNameOf(table)} (${table.layout.columns.map(({ name }) => quoted(name)).join()}) FROM STDIN`
}

export function toIndex(table: MirroredTable): string {
  return table.layout.isKeyShort
    ? `ALTER TABLE ${sqlNameOf(table)} ADD CONSTRAINT ${indexOf(table)} PRIMARY KEY (key)`
    : `CREATE INDEX ${indexOf(table)} ON ${sqlNameOf(table)} USING hash (key)`
}

/** Takes an array of operations, and then an array of text for each column. No two are for one row. */
export function toApply(table: MirroredTable): string {
  const name = sqlNameOf(table)
  const { columns, identity } = table.layout
  const arrays = ['$1::text[]', ...columns.map((_, at) => `$${at + 2}::text[]`)]
  const cells = columns.map((_, at) => `c${at}`)
  const typed = columns.map(({ type }, at) => `c${at}::${type} AS c${at}`)
  const isSame = columns.flatMap(({ name }, at) =>
    identity.includes(name) ? `old.${quoted(name)} = change.c${at}` : [],
  )
  const updates = columns.flatMap(({ name, type }, at) => {
    if (identity.includes(name) && columns.length > identity.length) return []
    const sum = name === 'value' && type === 'numeric' ? ` + CASE change.op WHEN 'add' THEN old.value ELSE 0 END` : ''
    return `${quoted(name)} = change.c${at}${sum}`
  })
  const matches = isSame.join(' AND ')
  return `
    WITH change AS (SELECT op, ${typed.join()} FROM unnest(${arrays.join()}) AS given (op, ${cells.join()})),
    deleted AS (DELETE FROM ${name} AS old USING change WHERE change.op = 'delete' AND ${matches}),
    updated AS (UPDATE ${name} AS old SET ${updates.join()} FROM change WHERE change.op <> 'delete' AND ${matches})
    INSERT INTO ${name} (${columns.map(({ name }) => quoted(name)).join()})
    SELECT ${cells.join()} FROM change WHERE op <> 'delete' AND NOT EXISTS (SELECT FROM ${name} AS old WHERE ${matches})`
}

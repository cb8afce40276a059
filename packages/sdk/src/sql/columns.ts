/** How a contract's table looks in SQL (docs/sql.md, "Tables and columns"). Queries and the mirror share this. */
import { isBytes, own, toPlainJson, type Descriptor, type Key, type TableSchemas } from '@psephos/core/values'

/**
 * `integer` is a `t.int`, and `bigint` a whole number of any size. `json` is the text of a value's plain JSON, in which
 * bigints and bytes are strings. `any` is for what has no schema: each cell has the form that its own value would.
 */
export type Form = 'text' | 'integer' | 'bigint' | 'number' | 'boolean' | 'bytes' | 'json' | 'any'

export interface Column {
  readonly name: string
  readonly form: Form
  readonly nullable: boolean
  /** Without its `optional`. */
  readonly schema: Descriptor
  readonly of: 'key' | 'value'
  /** A tuple key's part, from 0, or an object's field. Without it, the column is the whole key or value. */
  readonly part?: number | string
}

/** An absent field is null. */
export type Cell = string | number | bigint | boolean | Uint8Array | null

const FORMS: Record<Exclude<Descriptor['type'], 'optional'>, Form> = {
  string: 'text',
  user: 'text',
  member: 'text',
  enum: 'text',
  int: 'integer',
  bigint: 'bigint',
  number: 'number',
  boolean: 'boolean',
  bytes: 'bytes',
  array: 'json',
  tuple: 'json',
  record: 'json',
  object: 'json',
  secret: 'json',
  unknown: 'any',
}

export function required(schema: Descriptor): Descriptor {
  return schema.type === 'optional' ? required(schema.of) : schema
}

export function columnOf(name: string, declared: Descriptor, of: Column['of'], part?: Column['part']): Column {
  const schema = required(declared)
  const form = FORMS[schema.type as keyof typeof FORMS]
  const nullable = of === 'value' && (form === 'any' || (part !== undefined && schema !== declared))
  return { name, form, nullable, schema, of, part }
}

/**
 * `key`; for a tuple also `key_1`, `key_2`…; then one for each field of an object, or else `value`. SQL ignores the case
 * of names, so a field whose name is taken gets `value_` in front.
 */
export function columnsOf(table: TableSchemas): Column[] {
  const [key, value] = [required(table.key), required(table.value)]
  const parts = key.type === 'tuple' ? key.items : []
  const columns = [columnOf('key', key, 'key'), ...parts.map((part, at) => columnOf(`key_${at + 1}`, part, 'key', at))]
  if (value.type !== 'object') return [...columns, columnOf('value', value, 'value')]
  const taken = new Set(columns.map(({ name }) => name))
  const fields = new Set(Object.keys(value.fields).map((field) => field.toLowerCase()))
  for (const [field, schema] of Object.entries(value.fields)) {
    let name = field
    const isTaken = (lower: string): boolean => taken.has(lower) || (name !== field && fields.has(lower))
    while (isTaken(name.toLowerCase())) name = `value_${name}`
    taken.add(name.toLowerCase())
    columns.push(columnOf(name, schema, 'value', field))
  }
  return columns
}

/** The value that a column shows, as the contract has it. */
export function valueIn({ of, part }: Column, row: { key: Key; value: unknown }): unknown {
  const whole = row[of]
  if (part === undefined) return whole
  if (typeof part === 'number') return Array.isArray(whole) ? whole[part] : undefined
  return own(whole as Record<string, unknown>, part)
}

export function toCell(value: unknown): Cell {
  if (value === undefined || value === null) return null
  return typeof value !== 'object' || isBytes(value) ? (value as Cell) : JSON.stringify(toPlainJson(value))
}

export function cellOf(column: Column, row: { key: Key; value: unknown }): Cell {
  return toCell(valueIn(column, row))
}

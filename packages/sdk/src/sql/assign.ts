/** From cells back to the keys and values that a contract's table holds. */
import { fromPlainJson, InvalidValue, isPlainObject, parseExactJson, quote, type Key } from '@psephos/core/values'
import { faithfully } from '../calls/values.js'
import type { Value } from './engine/sqlite.js'
import { badSql } from './errors.js'
import { finish, Fraction, isNumeric, nearestDouble, numberIn, recast } from './numbers.js'
import { finished } from './results.js'
import type { Row, SqlColumn, SqlTable } from './table.js'
import { same } from './translate/scope.js'
import type { Term } from './translate/terms.js'

export class Assigner {
  /** What JSON text stood for when it went in, so that a value with no schema comes out as itself. */
  readonly originals = new Map<string, unknown>()
  readonly #name: string

  constructor(private readonly table: SqlTable) {
    this.#name = `${table.ref.contract}.${table.ref.table}`
  }

  /** With no names, those of an `insert` that lists none: a tuple's parts, if their count fits, or else `key`. */
  columnsNamed(names: readonly string[] | undefined, count?: number): SqlColumn[] {
    const shown = this.table.columns.filter(({ isHidden }) => !isHidden)
    if (!names) {
      // A manifest does not keep the order in which fields were declared.
      if (shown.filter(({ of }) => of === 'value').length > 1)
        throw badSql(`name the columns: insert into ${this.#name} (${shown.map(({ name }) => name).join(', ')})`)
      const choices = [shown, shown.slice(1), shown.filter(({ of, part }) => of === 'value' || part === undefined)]
      return choices.find((columns) => columns.length === count && columns[0]!.of === 'key') ?? shown
    }
    return names.map((name, at) => {
      const column = this.table.columns.find((one) => one.path === undefined && same(one.name, name))
      if (names.findIndex((other) => same(other, name)) < at) throw badSql(`the column ${quote(name)} is given twice`)
      if (column) return column
      throw badSql(
        `${this.#name} has no column named ${quote(name)}; it has: ${shown.map((one) => one.name).join(', ')}`,
      )
    })
  }

  /** Other columns keep what `before` has. */
  assign(
    before: Row | undefined,
    columns: readonly SqlColumn[],
    values: readonly Value[],
    terms: readonly Term[],
  ): Row {
    const isObject = this.table.columns.some(({ of, part }) => of === 'value' && part !== undefined)
    const row: Record<'key' | 'value', unknown> = {
      key: before?.key,
      value: before ? before.value : isObject ? {} : undefined,
    }
    columns.forEach((column, at) => {
      const { of, part, name } = column
      const value = faithfully(`${this.#name}.${name}`, () => this.#stored(column, values[at]!, terms[at]!))
      if (part === undefined) row[of] = value
      else if (typeof part === 'string') row.value = { ...(row.value as object), [part]: value }
      else row.key = Object.assign(Array.isArray(row.key) ? [...(row.key as unknown[])] : [], { [part]: value })
    })
    const declared = this.table.columns[0]!.schema
    const parts = Array.isArray(row.key) ? Array.from(row.key as unknown[]) : [row.key]
    if (parts.includes(undefined) || (declared.type === 'tuple' && parts.length !== declared.items.length))
      throw badSql(`a row of ${this.#name} needs its whole key`)
    if (row.value === undefined) throw badSql(`${this.#name}.value cannot be NULL: delete the row`)
    return row as { key: Key; value: unknown }
  }

  /** Only what is exact is converted. Whether it fits the schema is for the members to say, as of any write. */
  #stored({ form, schema }: SqlColumn, value: Value, term: Term): unknown {
    if (value === null) return undefined
    if (typeof value === 'string' && (form === 'json' || form === 'any')) {
      const original = this.originals.get(value)
      if (form === 'any') return original ?? value
      return fromPlainJson(schema, isPlainObject(original) || Array.isArray(original) ? original : parseJson(value))
    }
    if (form === 'any' && value instanceof Fraction && value.isMoney)
      throw new InvalidValue('expected a whole number: round it first')
    const number = typeof value === 'string' ? numberIn(value) : value
    if (!isNumeric(number) || !['bigint', 'integer', 'number', 'boolean'].includes(form)) return finished(value, term)
    const plain = recast(number, form === 'bigint')
    if (form === 'boolean') return plain === 0 || plain === 1 ? plain === 1 : plain
    if (form === 'number' && plain instanceof Fraction && !(number instanceof Fraction && number.isMoney))
      return nearestDouble(plain)
    if (form === 'number' && typeof plain === 'bigint' && recast(Number(plain), true) === plain) return Number(plain)
    if (form === 'bigint' ? typeof plain === 'bigint' : typeof plain === 'number') return plain
    throw new InvalidValue(
      `${plain instanceof Fraction ? 'a fraction' : finish(plain)} cannot be stored here exactly: round it first`,
    )
  }
}

function parseJson(text: string): unknown {
  try {
    return parseExactJson(text)
  } catch (error) {
    throw error instanceof InvalidValue ? error : new InvalidValue(`expected JSON, got ${quote(text)}`)
  }
}

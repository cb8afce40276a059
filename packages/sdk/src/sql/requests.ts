/** From a plan and its conditions' values, the keys and ranges that hold every row which could match. */
import type { ScanOptions } from '@psephos/contract'
import { LIMITS } from '@psephos/core'
import { checkValue, encodeKey, isKeyPart, type Descriptor, type Key, type KeyPart } from '@psephos/core/values'
import type { Value } from './engine/sqlite.js'
import { Fraction, fractionOf, isNumeric, nearestDouble, recast, round } from './numbers.js'
import type { Comparison, Plan } from './plan.js'
import type { SqlColumn, SqlTable } from './table.js'

export type Range = Pick<ScanOptions<unknown>, 'prefix' | 'from' | 'to'>

/** A condition's value, or an `in`'s values. */
export type Argument = Value | Value[]

/** A longer bound is left out, which only widens its range. */
const BOUND_LENGTH = 500
const EVERYTHING: Bounds[] = [{}]

interface Bounds {
  from?: KeyPart
  to?: KeyPart
}

/** Whether the table could hold it. Its keys are stored after its own name and its contract's. */
function fits({ ref }: SqlTable, schema: Descriptor, key: unknown): boolean {
  try {
    checkValue(schema, key)
    return `${ref.contract}/${ref.table}/${encodeKey(key)}`.length <= LIMITS.keyLength
  } catch {
    return false
  }
}

function product<T>(choices: T[][]): T[][] {
  return choices.reduce<T[][]>((rows, next) => rows.flatMap((row) => next.map((item) => [...row, item])), [[]])
}

/** The parts of keys whose cell equals this. 1, 1n and true are three keys, and one value in SQL. */
function partsEqualTo(value: unknown): KeyPart[] {
  if (!isNumeric(value)) return isKeyPart(value) ? [value] : []
  const { top, bottom } = fractionOf(value)
  const double = nearestDouble(new Fraction(top, bottom, false))
  const parts = bottom === 1n ? [double, top, ...(top === 0n || top === 1n ? [top === 1n] : [])] : [double]
  return parts.filter(isKeyPart)
}

/** A tuple's cell is its JSON, in which a bigint is a string. */
function tuplesEqualTo(value: Value, schema: Descriptor): Key[] {
  try {
    const items: unknown = typeof value === 'string' && value[0] === '[' && JSON.parse(value)
    if (!Array.isArray(items)) return []
    const mayBeBigint = (item: unknown, at: number): item is string =>
      typeof item === 'string' && /^-?\d+$/.test(item) && (schema.type === 'tuple' ? at < schema.items.length : at < 8)
    return product(items.map((item, at) => (mayBeBigint(item, at) ? [item, BigInt(item)] : [item])))
  } catch {
    return []
  }
}

function keysEqualTo(table: SqlTable, column: number, argument: Argument): Key[] {
  const { schema, of, part } = table.columns[column]!
  const isWhole = of === 'key' && part === undefined
  const keys = (Array.isArray(argument) ? argument : [argument]).flatMap((value): Key[] =>
    isWhole ? [...partsEqualTo(value), ...tuplesEqualTo(value, schema)] : partsEqualTo(value),
  )
  const fitting = keys.filter((key) => fits(table, schema, key))
  return fitting.length < 2 ? fitting : [...new Map(fitting.map((key) => [encodeKey(key), key])).values()]
}

function boundOf(form: SqlColumn['form'], comparison: Comparison, value: Value): KeyPart | undefined {
  // `from` is included, and `to` is not.
  const isPast = comparison === '>' || comparison === '<='
  if (typeof value === 'string') {
    return form === 'text' && value.length < BOUND_LENGTH ? value + (isPast ? '\0' : '') : undefined
  }
  if (!isNumeric(value)) return undefined
  if (form === 'number') {
    const double = nearestDouble(fractionOf(value))
    const bound = double + (Math.abs(double) * 2 ** -50 + Number.MIN_VALUE) * (comparison[0] === '<' ? 1 : -1)
    return Number.isFinite(bound) ? bound : undefined
  }
  const whole = (recast(round(isPast ? 'floor' : 'ceil', value), true) as bigint) + (isPast ? 1n : 0n)
  if (form === 'bigint') return `${whole}`.length < BOUND_LENGTH ? whole : undefined
  return form === 'integer' && Number.isSafeInteger(Number(whole)) ? Number(whole) : undefined
}

function boundsOf(form: SqlColumn['form'], given: [Comparison, Value][]): Bounds[] {
  const as = (form: SqlColumn['form']): Bounds =>
    Object.fromEntries(
      given.map(([comparison, value]) => [comparison[0] === '>' ? 'from' : 'to', boundOf(form, comparison, value)]),
    )
  if (form !== 'any') return [as(form)]
  // With no schema, keys of each type sort apart, and a tuple's cell is text that begins with a bracket.
  const [text, numbers, bigints] = [as('text'), as('number'), as('bigint')]
  if (text.from !== undefined && (text.from > '\\' || (text.to !== undefined && text.to <= '['))) return [text]
  const isClosed = [numbers, bigints].every(({ from, to }) => from !== undefined && to !== undefined)
  return isClosed ? [{ from: false, to: -Number.MAX_VALUE }, numbers, bigints] : EVERYTHING
}

function prefixesOf(table: SqlTable, plan: Plan, values: readonly Argument[]): Key[][] {
  const equal = plan.conditions.slice(0, plan.equalities)
  return product(equal.map(({ column }, at) => keysEqualTo(table, column, values[at]!)))
}

export function keysOf(table: SqlTable, plan: Plan, values: readonly Argument[]): Key[] {
  const prefixes = prefixesOf(table, plan, values)
  return plan.order.columns[0] === 0 ? prefixes.map(([key]) => key!) : (prefixes as KeyPart[][])
}

export function rangesOf(table: SqlTable, plan: Plan, values: readonly Argument[]): Range[] {
  const { conditions, equalities, filters, order } = plan
  const bounded = conditions.slice(equalities, conditions.length - filters)
  const given = bounded.map(({ comparison }, at): [Comparison, Value] => [comparison, values[equalities + at] as Value])
  if (given.some(([, value]) => value === null)) return []
  const bounds = given.length === 0 ? EVERYTHING : boundsOf(table.columns[bounded[0]!.column]!.form, given)
  if (order.columns[0] === 0) return bounds
  return (prefixesOf(table, plan, values) as KeyPart[][]).flatMap((prefix) =>
    bounds.map(({ from, to }) => ({
      prefix: prefix.length > 0 ? prefix : undefined,
      from: from === undefined ? from : [...prefix, from],
      to: to === undefined ? to : [...prefix, to],
    })),
  )
}

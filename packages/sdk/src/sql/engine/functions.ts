/** The functions that a translated statement calls in place of SQLite's arithmetic, conversions and comparisons. */
import { quote } from '@psephos/core/values'
import { badSql } from '../errors.js'
import {
  add,
  divide,
  divideWhole,
  finish,
  isNumeric,
  multiply,
  numberIn,
  pack,
  parseNumber,
  rankOf,
  recast,
  remainder,
  round,
  signOf,
  subtract,
  toNumeric,
  unpack,
  type Numeric,
} from '../numbers.js'
import type { Sqlite, Value } from './sqlite.js'

const UTF8_DETERMINISTIC = 0x801
/** Begins a number's rank, so that it sorts before text. */
const RANKED = '\x01\x01'

const ON_NUMBERS: Record<string, (a: Numeric, b: Numeric) => Value> = {
  add,
  subtract,
  multiply,
  divide,
  div: divideWhole,
  mod: remainder,
  abs: (value) => multiply(value, signOf(value)),
  sign: signOf,
  round: (value, places) => round('round', value, places),
  trunc: (value, places) => round('trunc', value, places),
  floor: (value) => round('floor', value),
  ceil: (value) => round('ceil', value),
  money: (value) => recast(value, true),
  real(value) {
    const plain = recast(value, false)
    if (typeof plain !== 'bigint') return plain
    throw badSql(`${plain} is too large to be exact as a real: cast it as numeric`, 'INEXACT')
  },
}

const ON_VALUES: Record<string, (value: Value, other?: Value) => Value> = {
  text: (value) => (isNumeric(value) ? `${finish(value)}` : value),
  number: (value) => (typeof value === 'string' ? (numberIn(value) ?? value) : value),
  meet: (value, other) => (isNumeric(other) ? toNumeric(value) : value),
  orderable(value) {
    if (typeof value !== 'string' || !/^(0|-?[1-9]\d*)$/.test(value)) return value
    const problem = `${quote(value)} is in JSON with no schema, so it may be a bigint or text, which sort differently`
    throw badSql(`${problem}: cast it as numeric or as text`, 'INEXACT')
  },
  rank: (value) => (isNumeric(value) ? RANKED + rankOf(value) : value),
  /** For `min` and `max`: a rank that `unrank` undoes. */
  ranked: (value) => (isNumeric(value) ? `${RANKED}${rankOf(value)} ${pack(value)}` : value),
  unrank: (value) =>
    typeof value === 'string' && value.startsWith(RANKED) ? (unpack(value.split(' ')[1] ?? '') ?? value) : value,
  /** As plain JSON has it. SQLite writes an INTEGER with no point. */
  json(value) {
    const finished = isNumeric(value) ? finish(value) : value
    return typeof finished === 'bigint'
      ? `${finished}`
      : Number.isSafeInteger(finished)
        ? BigInt(finished as number)
        : finished
  },
  /** The value of a piece of JSON text. SQLite would round a long number. */
  parsed(text) {
    if (typeof text !== 'string' || text[0] === '[' || text[0] === '{') return text
    const value: unknown = parseNumber(text) ?? JSON.parse(text)
    return typeof value === 'boolean' ? Number(value) : (value as Value)
  },
  /** A value that SQLite itself took from JSON. */
  native(value) {
    if (typeof value === 'bigint') return recast(value, false)
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value
    throw badSql('a number in this JSON is too large to be exact: put it in quotes', 'INEXACT')
  },
}

interface Total {
  sum: Numeric
  count: number
}

const AGGREGATES: Record<string, (total: Total) => Value> = {
  sum: ({ sum }) => sum,
  avg: ({ sum, count }) => divide(sum, count),
}

/** Each is named `exact_` and its name here. */
export function defineFunctions(sqlite: Sqlite, db: number): void {
  const callback = (signature: string, run: (context: number, count: number, array: number) => void): number =>
    sqlite.callback(signature, (context, count, array) => {
      try {
        run(context, count, array)
      } catch (error) {
        sqlite.call('result_error_code', context, 1)
        throw error
      }
    })
  const define = (name: string, compute: (values: Value[]) => Value): void => {
    const run = callback('viii', (context, count, array) =>
      sqlite.result(context, compute(sqlite.values(count, array))),
    )
    sqlite.call('create_function', db, sqlite.string(`exact_${name}`), -1, UTF8_DETERMINISTIC, 0, run, 0, 0)
  }
  for (const [name, compute] of Object.entries(ON_VALUES)) define(name, ([value, other]) => compute(value!, other))
  for (const [name, compute] of Object.entries(ON_NUMBERS)) {
    define(name, ([a, b = 0]) => (a === null || b === null ? null : compute(toNumeric(a), toNumeric(b))))
  }

  // SQLite ends every aggregate that it began, also when a statement fails.
  const totals = new Map<number, Total>()
  const { module } = sqlite
  const stepBy = (change: typeof add, rows: number): number =>
    callback('viii', (context, _, array) => {
      const value = sqlite.value(sqlite.int(array))
      if (value === null) return
      const id = module._sqlite3_aggregate_context!(context, 4)
      let total = totals.get(id)
      if (!total) totals.set(id, (total = { sum: 0, count: 0 }))
      total.sum = change(total.sum, toNumeric(value))
      total.count += rows
    })
  const [step, inverse] = [stepBy(add, 1), stepBy(subtract, -1)]
  for (const [name, compute] of Object.entries(AGGREGATES)) {
    const [value, final] = [false, true].map((isFinal) =>
      callback('vi', (context) => {
        const id = module._sqlite3_aggregate_context!(context, 0)
        const total = totals.get(id)
        if (isFinal) totals.delete(id)
        sqlite.result(context, total?.count ? compute(total) : null)
      }),
    )
    const named = sqlite.string(`exact_${name}`)
    sqlite.call('create_window_function', db, named, 1, UTF8_DETERMINISTIC, 0, step, final!, value!, inverse, 0)
  }
}

/** The rows of one table, one at a time, as SQLite asks for them. */
import type { Key, Page } from '@psephos/contract'
import { ROWS_AT_ONCE } from '../interactive/reads.js'
import { toCell } from './columns.js'
import type { Value } from './engine/sqlite.js'
import { overLimit } from './errors.js'
import { SQL_LIMITS } from './limits.js'
import { isNumeric, rankOf } from './numbers.js'
import type { Plan } from './plan.js'
import type { PageRequest, TableReader } from './reader.js'
import { keysOf, rangesOf, type Argument, type Range } from './requests.js'
import { storedIn, type Row, type SqlTable } from './table.js'

const RANGES_AT_ONCE = 32
const FIRST_GUESSES = 16

/** What the cursors of one run share. */
export class Cursors {
  readonly open = new Set<Cursor>()
  /** By plan: the ranges that it read last and, once it has read them twice, their rows by its filters' values. */
  readonly repeated = new Map<Plan, { ranges: string; held?: Map<string, Row[]> }>()
  heldRows = 0
}

export function valueOf(table: SqlTable, column: number, row: Row): Value {
  const cell = toCell(storedIn(table.columns[column]!, row))
  return typeof cell === 'boolean' ? Number(cell) : cell
}

/** Alike for values that SQL holds equal. */
function nameOf(values: readonly unknown[]): string {
  return values.map((value) => (isNumeric(value) ? rankOf(value) : `${value}`)).join('\0')
}

export class Cursor {
  rows: readonly Row[] = []
  at = 0
  /** The columns that the statement has read. One of them may hold another table's keys. */
  readonly read = new Set<number>()
  /** Gives the next rows, until it is undefined. */
  #more: (() => Promise<void> | void) | undefined
  /** Rows that were fetched ahead of need, in the order in which they are likely to be wanted. */
  #ahead: Row[] = []
  #guesses = FIRST_GUESSES

  constructor(
    readonly reader: TableReader,
    private readonly cursors: Cursors,
  ) {}

  get row(): Row | undefined {
    return this.rows[this.at]
  }

  show(rows: readonly Row[]): void {
    this.rows = rows
    this.at = 0
  }

  start(plan: Plan, values: Argument[]): Promise<void> | void {
    this.#more = undefined
    this.show([])
    const { table } = this.reader
    if (plan.isLookup) return this.#lookUp(plan, values, keysOf(table, plan, values))
    const ranges = rangesOf(table, plan, values)
    if (plan.filters > 0) {
      const name = JSON.stringify(ranges, (_, part: unknown) => (typeof part === 'bigint' ? `${part}n` : part))
      const last = this.cursors.repeated.get(plan)
      if (last?.ranges === name) return this.#findHeld(plan, values, ranges, last)
      for (const rows of last?.held?.values() ?? []) this.cursors.heldRows -= rows.length
      this.cursors.repeated.set(plan, { ranges: name })
    }
    this.#scan(plan, values, ranges)
    return this.#fill()
  }

  next(): Promise<void> | void {
    if (++this.at >= this.rows.length) return this.#fill()
  }

  #fill(): Promise<void> | void {
    while (this.at >= this.rows.length && this.#more) {
      const waiting = this.#more()
      if (waiting) return waiting.then(() => this.#fill())
    }
  }

  #lookUp(plan: Plan, values: Argument[], keys: Key[]): Promise<void> | void {
    const { reader } = this
    const show = (rows: (Row | null | undefined)[]): void => this.show(rows.filter(Boolean) as Row[])
    if (keys.length > ROWS_AT_ONCE) {
      let start = 0
      this.#more = () => {
        const some = keys.slice(start, (start += ROWS_AT_ONCE))
        if (start >= keys.length) this.#more = undefined
        return reader.fetchRows(some).then(show)
      }
      return this.#fill()
    }
    const known = keys.map((key) => reader.knownRow(key))
    if (!known.includes(undefined)) return show(known)
    const guessed = this.#foresee(values, ROWS_AT_ONCE).flatMap((later) => keysOf(reader.table, plan, later))
    if (guessed.length === 0) {
      return (keys.length === 1 ? reader.fetchLone(keys[0]!).then((row) => [row]) : reader.fetchRows(keys)).then(show)
    }
    return reader.guess(reader.fetchRows([...keys, ...guessed])).then(async (rows) => {
      this.#ahead = (rows ?? []).filter(Boolean) as Row[]
      show(rows?.slice(0, keys.length) ?? (await reader.fetchRows(keys)))
    })
  }

  #scan(plan: Plan, values: Argument[], ranges: Range[]): void {
    const { reader } = this
    const first = (range: Range): PageRequest => ({ range, limit: reader.pace.firstPage })
    let place = 0
    let request = ranges[0] && first(ranges[0])
    let early: Promise<Page<unknown> | undefined> | undefined
    const take = (page: Page<unknown>): void => {
      const { range, limit } = request!
      this.show(page.rows)
      const further =
        page.next === undefined ? undefined : { range, after: page.next, limit: Math.min(8 * limit, ROWS_AT_ONCE) }
      request = further ?? (ranges[++place] && first(ranges[place]!))
      if (!request) this.#more = undefined
      // In a long scan, members read the next page while SQLite works on this one.
      const isLong = further && limit === ROWS_AT_ONCE && !reader.pace.isFrugal && !reader.knownPage(plan, further)
      early = isLong ? reader.fetchPage(plan, further).catch(() => undefined) : undefined
    }
    if (!request) return
    this.#more = () => {
      const wanted = request!
      const known = reader.knownPage(plan, wanted)
      if (known) return take(known)
      if (early) return early.then((page) => page ?? reader.fetchPage(plan, wanted)).then(take)
      const isFirst = wanted.after === undefined
      const foreseen = isFirst
        ? this.#foresee(values, RANGES_AT_ONCE).flatMap((later) => rangesOf(reader.table, plan, later))
        : []
      const others = (isFirst ? [...ranges.slice(place + 1, place + RANGES_AT_ONCE), ...foreseen] : []).slice(
        0,
        RANGES_AT_ONCE,
      )
      const guesses = others.map(
        (range) => reader.knownPage(plan, first(range)) ?? reader.guess(reader.fetchPage(plan, first(range))),
      )
      return Promise.all([reader.fetchPage(plan, wanted), ...guesses]).then((pages) => {
        if (isFirst) this.#ahead = pages.flatMap((page) => page?.rows ?? [])
        take(pages[0])
      })
    }
  }

  /** A join on columns that no order serves reads its table once more, and then finds rows in memory. */
  #findHeld(
    plan: Plan,
    values: Argument[],
    ranges: Range[],
    last: { held?: Map<string, Row[]> },
  ): Promise<void> | void {
    const wanted = nameOf(values.slice(-plan.filters))
    if (last.held) return this.show(last.held.get(wanted) ?? [])
    return this.#hold(plan, ranges).then((held) => this.show((last.held = held).get(wanted) ?? []))
  }

  async #hold(plan: Plan, ranges: Range[]): Promise<Map<string, Row[]>> {
    const { table } = this.reader
    const filters = plan.conditions.slice(-plan.filters)
    const held = new Map<string, Row[]>()
    const whole = new Cursor(this.reader, this.cursors)
    whole.#scan(plan, [], ranges)
    for (await whole.#fill(); whole.row; whole.show([]), await whole.#fill()) {
      if ((this.cursors.heldRows += whole.rows.length) > SQL_LIMITS.heldRows) {
        const name = `${table.ref.contract}.${table.ref.table}`
        throw overLimit(`a join may keep ${SQL_LIMITS.heldRows} rows in memory: join ${name} on its key or an index`)
      }
      for (const row of whole.rows) {
        const name = nameOf(filters.map(({ column }) => valueOf(table, column, row)))
        if (held.get(name)?.push(row) === undefined) held.set(name, [row])
      }
    }
    return held
  }

  /**
   * The values that this cursor is likely to be started with next. SQLite joins row by row, and does not say where a
   * value came from. So this looks for the cursor whose row holds it, and reads on in that column. A wrong guess only
   * fetches rows that go unused.
   */
  #foresee(values: Argument[], most: number): Argument[][] {
    if (!this.reader.mayGuess) return []
    const names = values.map((value) => (Array.isArray(value) ? undefined : nameOf([value])))
    let best: Argument[][] = []
    for (const outer of this.cursors.open) {
      const { row, reader } = outer
      if (outer === this || !row) continue
      const read = [...outer.read].map((column) => ({ column, name: nameOf([valueOf(reader.table, column, row)]) }))
      const sources = names.map((name) => read.filter((one) => one.name === name).map(({ column }) => column))
      if (sources.every((columns) => columns.length === 0)) continue
      const guesses = new Map<string, Argument[]>()
      for (const later of outer.#upcoming(Math.min(this.#guesses, most))) {
        const guess = values.map((value, at) =>
          sources[at]!.length > 0 ? valueOf(reader.table, sources[at]!.at(-1)!, later) : value,
        )
        guesses.set(nameOf(guess), guess)
      }
      guesses.delete(nameOf(values))
      if (guesses.size > best.length) best = [...guesses.values()]
    }
    this.#guesses = Math.min(4 * this.#guesses, ROWS_AT_ONCE - 8)
    return best
  }

  #upcoming(count: number): Row[] {
    const place = this.#ahead.indexOf(this.row!)
    const ahead = place < 0 ? [] : this.#ahead.slice(place + 1, place + 1 + count)
    const own = this.rows.slice(this.at + 1, this.at + 1 + count)
    return ahead.length > own.length ? ahead : own
  }
}

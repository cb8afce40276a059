/** Shows SQLite each contract table as a virtual table, by its C interface on a 32-bit machine. */
import { encodeKey } from '@psephos/core/values'
import { Cursor, Cursors, valueOf } from '../cursor.js'
import { bestPlan, describe, type Comparison, type Condition, type Plan } from '../plan.js'
import type { TableReader } from '../reader.js'
import type { Argument } from '../requests.js'
import type { Row, SqlTable } from '../table.js'
import { OK, type Sqlite, type Value } from './sqlite.js'

/** Where a table of a statement gets its rows: from the ledger, or from the statement's own writes. */
export type Origin = 'ledger' | 'current' | 'excluded'

export interface NamedTable {
  table: SqlTable
  origin: Origin
}

/** What the virtual tables need of the statement that is running. */
export interface Run {
  readerOf(table: SqlTable): TableReader
  given?: Partial<Record<Origin, readonly Row[]>>
  hasLimit: boolean
  /** Gives the number by which a write names this row. */
  handleOf(row: Row): number
  /** Is told of each object or array that a cell stands for. */
  onJson?(text: string, row: Row, table: SqlTable, column: number): void
}

const COMPARISONS: Record<number, Comparison> = { 2: '=', 4: '>', 8: '<=', 16: '<', 32: '>=' }
/** The methods of `sqlite3_module`, after its version. With no `create`, a table needs no statement to exist. */
const METHODS = 'create connect bestIndex disconnect destroy open close filter next eof column rowid'.split(' ')
const MODULE_BYTES = 128
/** Lower numbers are those of SQLite's own `json_each`. */
const FIRST_PLAN = 16
/** Offsets in `sqlite3_index_info`. */
const INFO = { conditions: 0, orderBy: 8, usage: 16, number: 20, isSorted: 32, cost: 40, rows: 48 }

export const nameOf = ({ table, origin }: NamedTable): string => `${origin} ${table.id}`

export class VirtualTables {
  #run: Run | undefined
  #shared = new Cursors()
  readonly #tables: NamedTable[] = []
  readonly #names = new Set<string>()
  readonly #plans: { table: SqlTable; plan: Plan }[] = []
  readonly #planNumbers = new Map<string, number>()
  readonly #cursors = new Map<number, Cursor>()
  readonly #module: number
  readonly #out: number

  constructor(
    private readonly sqlite: Sqlite,
    private readonly db: number,
  ) {
    this.#module = sqlite.allocate(MODULE_BYTES)
    this.#out = sqlite.allocate(4)
    const done = (waiting: Promise<void> | void): Promise<number> | number => waiting?.then(() => OK) ?? OK
    const cursorAt = (pointer: number): Cursor => this.#cursors.get(pointer)!
    const methods: Record<string, [signature: string, run: Parameters<Sqlite['callback']>[1]]> = {
      connect: ['iiiiiii', (_db, number, _count, _args, out) => this.#connect(number, out)],
      bestIndex: ['iii', (pointer, info) => this.#bestIndex(this.#tableAt(pointer), info)],
      disconnect: ['ii', (pointer) => void sqlite.module._free!(pointer)],
      open: ['iii', (pointer, out) => this.#open(this.#tableAt(pointer), out)],
      close: ['ii', (pointer) => this.#close(pointer)],
      filter: ['iiiiii', (pointer, number, _text, _count, args) => done(this.#filter(pointer, number, args))],
      next: ['ii', (pointer) => done(cursorAt(pointer).next())],
      eof: ['ii', (pointer) => (cursorAt(pointer).row ? 0 : 1)],
      column: ['iiii', (pointer, context, column) => sqlite.result(context, this.#column(cursorAt(pointer), column))],
    }
    for (const [name, method] of Object.entries(methods))
      sqlite.setInt(this.#module + 4 + 4 * METHODS.indexOf(name), sqlite.callback(...method))
  }

  get count(): number {
    return this.#tables.length + this.#plans.length
  }

  begin(run: Run, tables: readonly NamedTable[]): void {
    this.#run = run
    for (const named of tables) {
      if (this.#names.has(nameOf(named))) continue
      this.#names.add(nameOf(named))
      const number = this.#tables.push(named) - 1
      this.sqlite.call('create_module', this.db, this.sqlite.string(nameOf(named)), this.#module, number)
    }
  }

  end(): void {
    this.#run = undefined
    this.#shared = new Cursors()
  }

  describePlan(number: number): string {
    const planned = this.#plans[number - FIRST_PLAN]
    return planned ? describe(planned.table, planned.plan) : 'read JSON'
  }

  #tableAt(pointer: number): NamedTable {
    return this.#tables[this.sqlite.int(pointer + 12)]!
  }

  /** Columns have no type, so SQLite converts nothing as it compares. The last two are a row's handle and identity. */
  #connect(number: number, out: number): number {
    const { sqlite } = this
    const pointer = sqlite.allocate(16)
    sqlite.setInt(pointer + 12, number)
    sqlite.setInt(out, pointer)
    const columns = this.#tables[number]!.table.columns.map((_, at) => `f${at}`)
    const schema = `create table x(${columns}, handle, identity, primary key(identity)) without rowid`
    return sqlite.call('declare_vtab', this.db, sqlite.string(schema))
  }

  #bestIndex({ table, origin }: NamedTable, info: number): void {
    const { sqlite } = this
    const listAt = <T>(offset: number, size: number, read: (pointer: number, at: number) => T): T[] =>
      Array.from({ length: sqlite.int(info + offset) }, (_, at) => read(sqlite.int(info + offset + 4) + size * at, at))
    const byte = (pointer: number): number => sqlite.module.HEAPU8[pointer]!
    const offered = listAt(INFO.conditions, 12, (pointer, at): Condition | undefined => {
      const [column, comparison] = [sqlite.int(pointer), COMPARISONS[byte(pointer + 4)]]
      if (origin !== 'ledger' || !comparison || !byte(pointer + 5) || !table.columns[column]) return undefined
      if (sqlite.module.UTF8ToString(sqlite.call('vtab_collation', info, at)).toUpperCase() !== 'BINARY')
        return undefined
      return { column, comparison, isList: sqlite.call('vtab_in', info, at, -1) !== 0 }
    })
    const wanted = listAt(INFO.orderBy, 8, (pointer) => ({
      column: sqlite.int(pointer),
      isDescending: byte(pointer + 4) !== 0,
    }))
    const plan = bestPlan(table, {
      conditions: offered.filter((condition) => condition !== undefined),
      orderBy: origin === 'ledger' ? wanted : [],
      hasLimit: this.#run!.hasLimit,
    })
    plan.conditions.forEach((condition, place) => {
      const at = offered.indexOf(condition)
      sqlite.setInt(sqlite.int(info + INFO.usage) + 8 * at, place + 1)
      if (condition.isList) sqlite.call('vtab_in', info, at, 1)
    })
    const name = table.id + JSON.stringify(plan)
    if (!this.#planNumbers.has(name)) this.#planNumbers.set(name, this.#plans.push({ table, plan }) - 1 + FIRST_PLAN)
    sqlite.setInt(info + INFO.number, this.#planNumbers.get(name)!)
    sqlite.setInt(info + INFO.isSorted, Number(plan.isSorted))
    sqlite.module.setValue(info + INFO.cost, plan.cost, 'double')
    sqlite.setInt(info + INFO.rows, plan.rows)
  }

  #open({ table }: NamedTable, out: number): void {
    const pointer = this.sqlite.allocate(4)
    this.sqlite.setInt(out, pointer)
    const cursor = new Cursor(this.#run!.readerOf(table), this.#shared)
    this.#cursors.set(pointer, cursor)
    this.#shared.open.add(cursor)
  }

  #close(pointer: number): void {
    this.#shared.open.delete(this.#cursors.get(pointer)!)
    this.#cursors.delete(pointer)
    this.sqlite.module._free!(pointer)
  }

  #filter(pointer: number, number: number, args: number): Promise<void> | void {
    const { sqlite } = this
    const cursor = this.#cursors.get(pointer)!
    const { origin } = this.#tableAt(sqlite.int(pointer))
    if (origin !== 'ledger') return cursor.show(this.#run!.given![origin]!)
    const { plan } = this.#plans[number - FIRST_PLAN]!
    const values = plan.conditions.map(({ isList }, at): Argument => {
      const value = sqlite.int(args + 4 * at)
      return isList ? this.#listIn(value) : sqlite.value(value)
    })
    return cursor.start(plan, values)
  }

  #listIn(list: number): Value[] {
    const { sqlite } = this
    const values: Value[] = []
    for (let step = 'first'; sqlite.call(`vtab_in_${step}`, list, this.#out) === OK; step = 'next')
      values.push(sqlite.value(sqlite.int(this.#out)))
    return values
  }

  #column(cursor: Cursor, column: number): Value {
    const [{ table }, row, run] = [cursor.reader, cursor.row!, this.#run!]
    if (column === table.columns.length) return run.handleOf(row)
    if (column > table.columns.length) return encodeKey(row.key)
    cursor.read.add(column)
    const value = valueOf(table, column, row)
    if (run.onJson && typeof value === 'string') run.onJson(value, row, table, column)
    return value
  }
}

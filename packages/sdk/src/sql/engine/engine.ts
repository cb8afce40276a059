/** Runs translated statements in SQLite: one at a time in each instance, within the limits on memory and time. */
import { badSql, overLimit } from '../errors.js'
import { SQL_LIMITS } from '../limits.js'
import { defineFunctions } from './functions.js'
import { OK, Sqlite, type Value } from './sqlite.js'
import { VirtualTables, type NamedTable, type Run } from './virtual-tables.js'

const [NO_MEMORY, TOO_BIG, ROW, DONE] = [7, 18, 100, 101]
const [COUNT_MEMORY, STABLE_PLANS] = [9, 1007]
const [LIMIT_LENGTH, LIMIT_ATTACHED] = [0, 7]
const PREPARED_STATEMENTS = 100
const STEPS_BETWEEN_CHECKS = 2000
/** The longest that a statement keeps timers, links and other statements waiting. */
const SLICE_MS = 20
/** WebAssembly never gives memory back, so an instance that has grown past this is not used again. */
const KEPT_BYTES = 32 * 1024 * 1024
const KEPT_TABLES_AND_PLANS = 5000

export interface Job extends Run {
  sql: string
  tables: readonly NamedTable[]
  values: readonly Value[]
  /** @throws if the statement must stop */
  check(): void
  onMisfit(): void
  onRow(values: Value[]): void
}

export class Engine {
  readonly #db: number
  readonly #out: number
  readonly #tables: VirtualTables
  /** By their SQL, oldest first. */
  readonly #prepared = new Map<string, number>()
  #job: Job | undefined
  /** Undefined while it prepares, when it cannot be suspended. */
  #resumedMs: number | undefined
  #hasTrapped = false

  private constructor(private readonly sqlite: Sqlite) {
    const out = (this.#out = sqlite.allocate(4))
    // The limit on memory needs its use counted, which can only be asked for before SQLite starts.
    sqlite.call('shutdown')
    sqlite.setInt(out, 1)
    sqlite.call('config', COUNT_MEMORY, out)
    sqlite.call('initialize')
    sqlite.call('hard_heap_limit64', SQL_LIMITS.memoryBytes, 0)
    sqlite.call('open', sqlite.string(':memory:'), out)
    const db = (this.#db = sqlite.int(out))
    sqlite.call('exec', db, sqlite.string('pragma temp_store = memory; pragma query_only = on'), 0, 0, 0)
    // Or a parameter's value could have it prepared again in the middle of a step.
    const on = sqlite.allocate(8)
    sqlite.setInt(on, 1)
    sqlite.call('db_config', db, STABLE_PLANS, on)
    sqlite.call('limit', db, LIMIT_LENGTH, SQL_LIMITS.cellBytes)
    sqlite.call('limit', db, LIMIT_ATTACHED, 0)
    sqlite.call(
      'progress_handler',
      db,
      STEPS_BETWEEN_CHECKS,
      sqlite.callback('ii', () => this.#pause() ?? OK),
      0,
    )
    sqlite.onMisfit = () => this.#job!.onMisfit()
    defineFunctions(sqlite, db)
    this.#tables = new VirtualTables(sqlite, db)
  }

  static async create(): Promise<Engine> {
    return new Engine(await Sqlite.create())
  }

  get isWorthKeeping(): boolean {
    const isSmall = this.sqlite.module.HEAPU8.length <= KEPT_BYTES && this.#tables.count < KEPT_TABLES_AND_PLANS
    return isSmall && !this.#hasTrapped
  }

  describePlan(number: number): string {
    return this.#tables.describePlan(number)
  }

  async run(job: Job): Promise<void> {
    const { sqlite } = this
    const { module } = sqlite
    let statement = 0
    this.#job = job
    this.#tables.begin(job, job.tables)
    try {
      statement = this.#prepare(job.sql)
      const count = sqlite.call('bind_parameter_count', statement)
      for (let at = 0; at < count; at++) this.#require(sqlite.bind(statement, at + 1, job.values[at]!))
      const width = sqlite.call('column_count', statement)
      this.#resumedMs = performance.now()
      for (;;) {
        const stepped = module.ccall('sqlite3_step', 'number', ['number'], [statement])
        const status = typeof stepped === 'number' ? stepped : await stepped
        this.#require(status === ROW || status === DONE ? OK : status)
        if (status === DONE) return
        const values: Value[] = []
        for (let at = 0; at < width; at++) values.push(sqlite.value(module._sqlite3_column_value!(statement, at)))
        job.onRow(values)
      }
    } catch (error) {
      this.#hasTrapped = error instanceof WebAssembly.RuntimeError || error instanceof RangeError
      throw error
    } finally {
      this.#resumedMs = undefined
      if (statement && !this.#hasTrapped) {
        sqlite.call('reset', statement)
        sqlite.call('clear_bindings', statement)
      }
      this.#tables.end()
      this.#job = sqlite.failure = undefined
    }
  }

  #pause(): Promise<number> | undefined {
    this.#job?.check()
    if (this.#resumedMs === undefined || performance.now() - this.#resumedMs < SLICE_MS) return undefined
    return new Promise<void>((resolve) => setTimeout(resolve)).then(() => ((this.#resumedMs = performance.now()), OK))
  }

  #prepare(sql: string): number {
    const { sqlite } = this
    const known = this.#prepared.get(sql)
    if (known) return known
    // Tables connect while it is prepared, and pass in text of their own.
    const text = sqlite.lastingString(sql)
    const status = sqlite.call('prepare_v2', this.#db, text, -1, this.#out, 0)
    sqlite.module._free!(text)
    this.#require(status)
    this.#prepared.set(sql, sqlite.int(this.#out))
    for (const [oldest, statement] of this.#prepared) {
      if (this.#prepared.size <= PREPARED_STATEMENTS) break
      sqlite.call('finalize', statement)
      this.#prepared.delete(oldest)
    }
    return this.#prepared.get(sql)!
  }

  #require(status: number): void {
    const { sqlite } = this
    if (sqlite.failure) throw sqlite.failure.error
    if (status === OK) return
    if (status === TOO_BIG) throw overLimit(`a value in SQL may take at most ${SQL_LIMITS.cellBytes >> 20} MiB`)
    if (status === NO_MEMORY) {
      throw overLimit(
        `a statement may use ${SQL_LIMITS.memoryBytes >> 20} MiB to sort and group: narrow it, or select less`,
      )
    }
    const message = sqlite.module.UTF8ToString(sqlite.call('errmsg', this.#db))
    throw badSql(message.replace(/\bexact_|#\d+/g, ''))
  }
}

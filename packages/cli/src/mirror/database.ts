/** One connection to the mirror's database. Its schema `_psephos` says how far the tables have got. */
import { pipeline } from 'node:stream/promises'
import pg from 'pg'
import { from as copyFrom } from 'pg-copy-streams'
import { UsageError } from '../frame/command.js'
import type { NetChange } from './block.js'
import type { Layout, LedgerRow, MirroredTable } from './layout.js'
import { sqlNameOf, toApply, toCopy, toEmpty, toIndex, toPrepare, type TableName } from './statements.js'

export interface StoredTable extends TableName {
  /** The JSON of its `Layout`. */
  readonly layout: string
}

const VERSION = 1
const CONNECT_MS = 10_000
const LOCK = "hashtext('psephos mirror')"
/** The classes of SQLSTATE for a lost connection, a deadlock, a full server and one that is shutting down. */
const PASSING = /^(08|40|53|57)/
const COPY_ESCAPES: Record<string, string> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' }

/** A block changes few of a table's rows, whatever stale statistics lead the planner to think. */
const SET_UP = `
  SET enable_seqscan = off; SET jit = off; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0;
  CREATE SCHEMA IF NOT EXISTS _psephos;
  CREATE TABLE IF NOT EXISTS _psephos.mirror (version int NOT NULL, genesis text NOT NULL, height bigint);
  CREATE TABLE IF NOT EXISTS _psephos.tables (contract text, name text, layout text NOT NULL, PRIMARY KEY (contract, name))`

function lineOf(cells: (string | null)[]): string {
  return `${cells.map((cell) => cell?.replace(/[\\\n\r\t]/g, (found) => COPY_ESCAPES[found]!) ?? '\\N').join('\t')}\n`
}

export class Database {
  readonly #client: pg.Client
  #isConnected = false

  constructor(url: string) {
    const options = {
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_MS,
      fallback_application_name: 'psephos mirror',
    }
    this.#client = new pg.Client({ connectionString: url, ...options })
    this.#client.on('error', () => (this.#isConnected = false))
  }

  /** Whether another connection might fare better. */
  isPassing(error: unknown): boolean {
    return error instanceof pg.DatabaseError ? PASSING.test(error.code ?? '') : !this.#isConnected
  }

  /**
   * Gives the height of the last block that is in, if there is a copy. Until the connection ends no other mirror gets
   * past this, so one whose killed forerunner is still committing finds that block in.
   */
  async open(genesis: string, onWait: () => void): Promise<number | undefined> {
    const client = this.#client
    await client.connect()
    this.#isConnected = true
    const [{ encoding, locked }] = (
      await client.query(
        `SELECT current_setting('server_encoding') AS encoding, pg_try_advisory_lock(${LOCK}) AS locked`,
      )
    ).rows
    if (encoding !== 'UTF8')
      throw new UsageError(`the database's encoding is ${encoding}: create one with ENCODING 'UTF8'`)
    if (!locked) {
      onWait()
      await client.query(`SET statement_timeout = 0; SELECT pg_advisory_lock(${LOCK})`)
    }
    await client.query(SET_UP)
    const first = 'INSERT INTO _psephos.mirror SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM _psephos.mirror)'
    await client.query(first, [VERSION, genesis])
    const [mirror] = (await client.query('SELECT * FROM _psephos.mirror')).rows
    if (mirror.version !== VERSION) throw new UsageError('a later release of Psephos made this mirror: upgrade')
    if (mirror.genesis !== genesis) {
      throw new UsageError(`this database mirrors another network, ${mirror.genesis}: give it one of its own`)
    }
    return mirror.height === null ? undefined : Number(mirror.height)
  }

  /** Those that the mirror made, and that no one has dropped. */
  async tables(): Promise<StoredTable[]> {
    const { rows } = await this.#client.query<StoredTable>('SELECT * FROM _psephos.tables')
    const exist = 'SELECT to_regclass(name) IS NOT NULL AS exists FROM unnest($1::text[]) AS name'
    const found = await this.#client.query(exist, [rows.map(sqlNameOf)])
    return rows.filter((_, at) => found.rows[at].exists)
  }

  /** All that `work` does is stored together with the height, or not at all. After an error, close this. */
  async advance(height: number, work: () => Promise<void>): Promise<void> {
    await this.#client.query('BEGIN')
    await work()
    await this.#client.query('UPDATE _psephos.mirror SET height = $1', [height])
    await this.#client.query('COMMIT')
  }

  async copy(table: MirroredTable, old: StoredTable | undefined, pages: AsyncIterable<LedgerRow[]>): Promise<void> {
    const client = this.#client
    const layout = JSON.stringify(table.layout)
    // Then readers go on seeing the old rows, where an alteration would make them wait.
    const isSame = old?.layout === layout
    const before = isSame ? [toEmpty(table)] : toPrepare(table, old && (JSON.parse(old.layout) as Layout))
    await client.query(before.join(';'))
    async function* text(): AsyncGenerator<string> {
      for await (const rows of pages) if (rows.length > 0) yield rows.map((row) => lineOf(table.cellsOf(row))).join('')
    }
    await pipeline(text, client.query(copyFrom(toCopy(table))))
    await client.query([...(isSame ? [] : [toIndex(table)]), `ANALYZE ${sqlNameOf(table)}`].join(';'))
    const note =
      'INSERT INTO _psephos.tables VALUES ($1, $2, $3) ON CONFLICT (contract, name) DO UPDATE SET layout = $3'
    await client.query(note, [table.contract, table.name, layout])
  }

  async drop(table: TableName): Promise<void> {
    await this.#client.query(`DROP TABLE ${sqlNameOf(table)}`)
    await this.#client.query('DELETE FROM _psephos.tables WHERE contract = $1 AND name = $2', [
      table.contract,
      table.name,
    ])
  }

  async apply(table: MirroredTable, changes: readonly NetChange[]): Promise<void> {
    if (changes.length === 0) return
    const rows = changes.map((change) => table.cellsOf(change))
    const columns = table.layout.columns.map((_, at) => rows.map((cells) => cells[at]))
    await this.#client.query(toApply(table), [changes.map(({ op }) => op), ...columns])
  }

  async close(): Promise<void> {
    await this.#client.end()
  }
}

/** Keeps a database equal to the ledger's tables after some block, and moves that block on. */
import { setTimeout as sleep } from 'node:timers/promises'
import { isBuiltIn } from '@psephos/core'
import { PsephosError, type Ledger } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { UsageError } from '../frame/command.js'
import type { Output } from '../frame/output.js'
import { progress } from '../frame/progress.js'
import { Block } from './block.js'
import { Database } from './database.js'
import type { LedgerRow, MirroredTable } from './layout.js'
import { Past } from './past.js'
import type { TableName } from './statements.js'

export interface MirrorOptions {
  url: string
  /** By default, all but the built-in ones. */
  contracts?: readonly string[]
  /** Ends once it has caught up. */
  once?: boolean
  /** Copies every table again. */
  fresh?: boolean
  timeoutMs?: number
  /** Is called once, when it has first caught up. */
  onReady(height: number, tables: readonly string[]): void
}

const RETRY_MS = 1000
const OUTAGE_MS = 30_000

const nameOf = ({ contract, name }: TableName): string => `${contract}.${name}`

export class Mirror {
  readonly #past: Past
  #database!: Database
  #tables: MirroredTable[] = []
  #height = 0
  #mustCopy: boolean
  #hasOpened = false
  #isReady = false

  constructor(
    private readonly ledger: Ledger,
    private readonly output: Output,
    private readonly options: MirrorOptions,
  ) {
    this.#past = new Past(ledger, (name) => options.contracts?.includes(name) ?? !isBuiltIn(name))
    this.#mustCopy = options.fresh ?? false
  }

  /** What it holds in memory does not outlive a connection: each begins from what the database says. */
  async run(): Promise<void> {
    for (let lastProblem = ''; ;) {
      const database = (this.#database = new Database(this.options.url))
      try {
        return await this.#follow()
      } catch (error) {
        const isPruned = hasCode(error, 'CURSOR_EXPIRED')
        const isOutage = hasCode(error, 'UNAVAILABLE') || hasCode(error, 'RATE_LIMITED')
        const isPassing = error instanceof PsephosError ? isOutage : database.isPassing(error)
        if (!isPruned && (!isPassing || !this.#hasOpened || this.options.once)) throw error
        this.#mustCopy ||= isPruned
        const problem = isPruned ? 'The members have pruned blocks that the mirror lacks' : (error as Error).message
        if (problem !== lastProblem) this.output.note(`${problem}. ${isPruned ? 'Copying' : 'Trying'} again.`)
        lastProblem = problem
      } finally {
        await database.close()
      }
      await sleep(RETRY_MS)
    }
  }

  async #follow(): Promise<void> {
    const { ledger, output, options } = this
    const waiting = (): void => output.note('Another mirror has this database. This one takes over when that ends.')
    const stored = await this.#database.open(ledger.genesisHash, waiting)
    this.#hasOpened = true
    let head = await ledger.height()
    if (!this.#mustCopy && stored !== undefined && stored > head) {
      throw new UsageError(
        `the mirror is at block ${stored}, and the ledger at ${head}: if it was restored, give --fresh`,
      )
    }
    this.#mustCopy ||= stored === undefined
    const start = new Block(this.#mustCopy ? head : stored!)
    start.touchesCode = true
    await this.#apply(start)
    this.#mustCopy = false

    const note = progress(output, (height) => `At block ${height} of ${head}.`)
    for (;;) {
      // It waits for a seal, which can go on meanwhile.
      const coming = options.once ? undefined : ledger.height()
      coming?.catch(() => {})
      await this.#applyThrough(head, this.#isReady ? undefined : note)
      if (!this.#isReady) options.onReady(head, this.#tables.map(nameOf))
      this.#isReady = true
      if (!coming) return
      head = await coming
    }
  }

  /** A stream does not say where a block ends, unless it ends there itself. */
  async #applyThrough(until: number, note?: (height: number) => void): Promise<void> {
    if (until <= this.#height) return
    let block: Block | undefined
    const timeoutMs = this.options.timeoutMs ?? OUTAGE_MS
    for await (const change of this.ledger.changes({ from: this.#height + 1, until, timeoutMs })) {
      if (change.height !== block?.height) {
        if (block) await this.#apply(block)
        note?.(this.#height)
        block = new Block(change.height)
      }
      block.add(change)
    }
    if (block) await this.#apply(block)
    if (this.#height < until) await this.#apply(new Block(until))
  }

  async #apply(block: Block): Promise<void> {
    await this.#database.advance(block.height, async () => {
      const copied = block.touchesCode ? await this.#reshape(block.height) : []
      for (const table of this.#tables) {
        if (!copied.includes(table)) await this.#database.apply(table, block.changesOf(table.contract, table.name))
      }
    })
    this.#height = block.height
  }

  /** Gives the database the tables that the ledger had at this height. Those that it copies are whole as of then. */
  async #reshape(height: number): Promise<MirroredTable[]> {
    const database = this.#database
    const stored = new Map((await database.tables()).map((table) => [nameOf(table), table]))
    this.#tables = await this.#past.tablesAt(height)
    const wanted = new Set(this.#tables.map(nameOf))
    for (const [name, table] of stored) {
      if (wanted.has(name)) continue
      this.output.note(`Dropping ${name}, which is no longer mirrored.`)
      await database.drop(table)
    }
    const copied = this.#tables.filter(
      (table) => this.#mustCopy || stored.get(nameOf(table))?.layout !== JSON.stringify(table.layout),
    )
    for (const table of copied) await database.copy(table, stored.get(nameOf(table)), this.#pagesOf(table, height))
    return copied
  }

  async *#pagesOf(table: MirroredTable, height: number): AsyncGenerator<LedgerRow[]> {
    this.output.note(`Copying ${nameOf(table)} as of block ${height}.`)
    const note = progress(this.output, (rows) => `${rows} rows of ${nameOf(table)} are copied.`)
    let count = 0
    for await (const rows of this.#past.rowsAt(table, height)) {
      yield rows
      note((count += rows.length))
    }
  }
}

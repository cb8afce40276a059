import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Damaged, type Logger, type Replica } from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { checkTableFile, tableFilesOf } from './checks.js'

/** Each keeps its pass under a hundredth of a core. */
const ROWS_PER_MS = 2
const CHARACTERS_PER_MS = 1000
const TABLE_BYTES_PER_MS = 1000
/** After a pass it rests for this many times as long, within these bounds. */
const REST = { times: 10, leastMs: 10_000, mostMs: 3_600_000 }
const TURN_MS = 2000

/** Reads a running node's whole database, slowly and over and over, for damage that nothing else would meet. */
export class Scrubber {
  readonly #stopping = new AbortController()

  constructor(
    private readonly replica: Replica,
    private readonly db: ClassicLevel,
    private readonly log: Logger,
  ) {}

  start(): void {
    void this.#repeat(() => this.#readRows())
    void this.#repeat(() => this.#readFiles())
  }

  stop(): void {
    this.#stopping.abort()
  }

  async #repeat(pass: () => Promise<void>): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      const startMs = performance.now()
      await pass().catch((err: Error) => {
        if (this.#stopping.signal.aborted) return
        if (err instanceof Damaged) this.replica.condemn(err.message)
        else this.log.warn({ err }, 'could not check the database')
      })
      const restMs = REST.times * (performance.now() - startMs)
      await this.#pause(Math.min(Math.max(restMs, REST.leastMs), REST.mostMs)).catch(() => {})
    }
  }

  #pause(delayMs: number): Promise<void> {
    return sleep(delayMs, undefined, { signal: this.#stopping.signal })
  }

  async #readFiles(): Promise<void> {
    if (!existsSync(join(this.db.location, 'CURRENT'))) throw new Damaged('the file CURRENT is missing')
    for (const table of tableFilesOf(this.db)) {
      await this.#pause(table.bytes / TABLE_BYTES_PER_MS)
      await checkTableFile(this.db, table)
    }
  }

  async #readRows(): Promise<void> {
    const readSlice = this.replica.scrub()
    for (let isKnown = false; ;) {
      const { rows, length, isLast, fault } = await readSlice()
      if (fault && !isKnown) await this.#giveUpBlocks(fault.detail)
      if (isLast) return
      isKnown = fault !== undefined
      await this.#pause(Math.max(rows / ROWS_PER_MS, length / CHARACTERS_PER_MS))
    }
  }

  /**
   * No vote rests on an old block, so its repair can wait until the network can spare this node. Members take turns,
   * so that two with damaged blocks do not leave together.
   */
  async #giveUpBlocks(detail: string): Promise<void> {
    this.log.warn({ code: 'BLOCK_DAMAGED', detail }, `BLOCK_DAMAGED: ${detail}`)
    const { members, quorums } = this.replica.ledger.committee
    const seat = members.findIndex(({ key }) => key === this.replica.key)
    if (seat >= 0) {
      if (!quorums.canSpareOne) return
      const roundMs = members.length * TURN_MS
      await this.#pause(roundMs - ((Date.now() - seat * TURN_MS) % roundMs))
      if (!this.replica.status().peers.every(({ connected, voting }) => connected && voting)) return
    }
    throw new Damaged(detail)
  }
}

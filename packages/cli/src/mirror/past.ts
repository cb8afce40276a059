/** Contracts and their rows as they were after one block. */
import { LEDGER, type Key, type Manifest } from '@psephos/core'
import type { Ledger } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { tablesOf, type LedgerRow, type MirroredTable } from './layout.js'

/** The most that a scan, or a listing of contracts, gives. */
const PAGE_ROWS = 1000

export class Past {
  readonly #builtIn
  readonly #byCode = new Map<string, MirroredTable[]>()

  constructor(
    ledger: Ledger,
    private readonly isWanted: (contract: string) => boolean,
  ) {
    this.#builtIn = ledger.contract(LEDGER)
  }

  async tablesAt(at: number): Promise<MirroredTable[]> {
    const tables: MirroredTable[] = []
    for (let after: string | undefined; ;) {
      const page: { name: string; code: string }[] = await this.#builtIn.contracts({ after }, { at })
      for (const { name, code } of page.filter(({ name }) => this.isWanted(name))) {
        if (!this.#byCode.has(code))
          this.#byCode.set(code, tablesOf((await this.#builtIn.manifest({ name }, { at })) as Manifest))
        tables.push(...this.#byCode.get(code)!)
      }
      if (page.length < PAGE_ROWS) return tables
      after = page.at(-1)!.name
    }
  }

  /** Pages are smaller where rows are large. */
  async *rowsAt({ contract, name: table }: MirroredTable, at: number): AsyncGenerator<LedgerRow[]> {
    let after: Key | undefined
    for (let limit = PAGE_ROWS; ;) {
      let page: { rows: LedgerRow[]; next?: Key }
      try {
        page = await this.#builtIn.scan({ contract, table, options: { after, limit } }, { at })
      } catch (error) {
        if (!hasCode(error, 'LIMIT_EXCEEDED') || limit === 1) throw error
        limit = Math.ceil(limit / 4)
        continue
      }
      yield page.rows
      if (page.next === undefined) return
      after = page.next
      limit = Math.min(PAGE_ROWS, Math.ceil(1.2 * limit))
    }
  }
}

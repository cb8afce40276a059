/** Fetches one table's rows for one statement, and remembers enough of them that a join asks seldom. */
import type { Page } from '@psephos/contract'
import { Recent } from '@psephos/core'
import { encodeKey, encodeValue, type Key } from '@psephos/core/values'
import { hasCode } from '../error.js'
import { ROWS_AT_ONCE } from '../interactive/reads.js'
import type { Plan } from './plan.js'
import type { Range } from './requests.js'
import type { Source } from './source.js'
import type { Row, SqlTable } from './table.js'

const REMEMBERED_ROWS = 20_000
/** After this many keys that nothing foretold, a page costs less than going on one by one. */
const LONE_LOOKUPS = 32
const PAGED_ROWS = 200_000

export interface Pace {
  /** The rows of a range's first page. */
  firstPage: number
  /** In a serializable transaction every row that is read must stay unchanged, so it reads little that it may not need. */
  isFrugal: boolean
}

export interface PageRequest {
  range: Range
  limit: number
  after?: unknown
}

/** An index that cannot be read yet. The statement is planned again without it. */
export class IndexBuilding extends Error {
  constructor(
    readonly table: SqlTable,
    readonly index: string,
  ) {
    super('an index is still being built')
  }
}

export class TableReader {
  /** False once a guess has been refused, as one at another owner's rows is. */
  mayGuess = true
  /** Whether members have answered it at all. */
  hasRows = false
  readonly #pages = new Recent<string, Page<unknown>>(REMEMBERED_ROWS, (_, { rows }) => 1 + rows.length)
  /** By encoded key. Null for a row that is not there. */
  readonly #rows = new Recent<string, Row | null>(REMEMBERED_ROWS)
  /** Stretches of the table of which every row is known. */
  #paged: { from: string; to: string | undefined; rows: Map<string, Row> }[] = []
  #loneLookups = 0
  #largestPage = ROWS_AT_ONCE

  constructor(
    readonly table: SqlTable,
    private readonly source: Source,
    readonly pace: Pace,
  ) {}

  /** Undefined if it has yet to be fetched. */
  knownRow(key: Key): Row | null | undefined {
    const encoded = encodeKey(key)
    const known = this.#rows.get(encoded)
    if (known !== undefined) return known
    const stretch = this.#paged.find(({ from, to }) => encoded >= from && (to === undefined || encoded <= to))
    return stretch && (stretch.rows.get(encoded) ?? null)
  }

  async fetchRows(keys: readonly Key[]): Promise<(Row | null)[]> {
    if (keys.length > this.#largestPage) {
      const half = Math.min(keys.length >> 1, this.#largestPage)
      return [...(await this.fetchRows(keys.slice(0, half))), ...(await this.fetchRows(keys.slice(half)))]
    }
    let values: unknown[]
    try {
      values = await this.source.rows(this.table.ref, keys)
    } catch (error) {
      this.#shrink(error, keys.length)
      return this.fetchRows(keys)
    }
    this.hasRows = true
    return keys.map((key, at) => {
      const row = values[at] === undefined ? null : { key, value: values[at] }
      this.#rows.set(encodeKey(key), row)
      return row
    })
  }

  /** For a key that no other table's rows foretold. If many are like that, it reads the page that begins there. */
  async fetchLone(key: Key): Promise<Row | null> {
    if (++this.#loneLookups > LONE_LOOKUPS && this.mayGuess && !this.pace.isFrugal) {
      const page = await this.guess(this.source.scan(this.table.ref, { from: key, limit: this.#largestPage }))
      if (page) {
        if (this.#paged.length * ROWS_AT_ONCE > PAGED_ROWS) this.#paged = []
        const rows = new Map(page.rows.map((row) => [encodeKey(row.key), row]))
        this.#paged.push({ from: encodeKey(key), to: page.next === undefined ? undefined : encodeKey(page.next), rows })
        return rows.get(encodeKey(key)) ?? null
      }
    }
    return (await this.fetchRows([key]))[0]!
  }

  /** What is read ahead may be refused or too large, and the statement may never have needed it. */
  guess<T>(reading: Promise<T>): Promise<T | undefined> {
    return reading.catch(() => void (this.mayGuess = false))
  }

  knownPage(plan: Plan, request: PageRequest): Page<unknown> | undefined {
    return this.#pages.get(nameOf(plan, request))
  }

  async fetchPage(plan: Plan, request: PageRequest): Promise<Page<unknown>> {
    const { index } = plan.order
    const limit = Math.min(request.limit, this.#largestPage)
    const options = { ...request.range, after: request.after, limit, reverse: plan.reverse }
    try {
      const page = await this.source.scan(this.table.ref, options, index)
      this.#pages.set(nameOf(plan, request), page)
      this.hasRows = true
      return page
    } catch (error) {
      if (hasCode(error, 'CONTRACT_FAILED') && error.reason === 'INDEX_BUILDING')
        throw new IndexBuilding(this.table, index!)
      this.#shrink(error, limit)
      return this.fetchPage(plan, request)
    }
  }

  /** Large rows, or rows that must be upgraded as they are read, come fewer at a time. */
  #shrink(error: unknown, rows: number): void {
    if (!hasCode(error, 'LIMIT_EXCEEDED') || rows <= 1) throw error
    this.#largestPage = Math.min(this.#largestPage, Math.ceil(rows / 4))
  }
}

function nameOf({ order, reverse }: Plan, request: PageRequest): string {
  return encodeValue([order.index, reverse, request])
}

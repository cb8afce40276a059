import { Inadmissible, type Range, type Row, type StateReader } from '../execution/executor.js'
import { decodeHistoryRow } from '../state/sealed-state.js'
import { Suspension } from '../state/suspension.js'
import { KEYS } from '../storage/layout.js'
import type { Reading } from './reading.js'

/** How often one query may be run again, and how many stored versions its scans may step over. */
const MAX_RUNS = 256
const MAX_VERSIONS = 200_000
const SCAN_ROWS = 128

/**
 * The state after one sealed block, from the rows of history. The disk cannot seek synchronously, so a run guesses that
 * each key it has not yet looked up still has its present value. The run counts only once every guess is confirmed.
 */
export class PastState implements StateReader {
  readonly #values = new Map<string, string | undefined>()
  readonly #guesses = new Map<string, string | undefined>()
  readonly #ranges = new Map<string, Row[]>()
  #versions = 0

  constructor(
    private readonly reading: Reading,
    private readonly height: number,
  ) {}

  async run<T>(step: () => T): Promise<T> {
    for (let runs = 0; runs < MAX_RUNS; runs++) {
      let ended: { result: T } | { thrown: unknown }
      try {
        ended = { result: step() }
      } catch (thrown) {
        ended = { thrown }
      }
      if (!(await this.#confirmGuesses())) continue
      if ('result' in ended) return ended.result
      if (!(ended.thrown instanceof Suspension && 'prefetch' in ended.thrown.cause)) throw ended.thrown
      const range = ended.thrown.cause.prefetch
      this.#ranges.set(nameOf(range), await this.#rowsIn(range))
    }
    throw new Inadmissible('limit', `a query at a past height may chain at most ${MAX_RUNS} reads of changed keys`)
  }

  get(key: string): string | undefined {
    if (this.#values.has(key)) return this.#values.get(key)
    const guess = this.content(key)
    this.#guesses.set(key, guess)
    return guess
  }

  content(key: string): string | undefined {
    return this.reading.sealedValue(key)
  }

  scan(range: Range): Row[] {
    const rows = this.#ranges.get(nameOf(range))
    if (rows) return rows
    throw new Suspension({ prefetch: range })
  }

  async #confirmGuesses(): Promise<boolean> {
    let right = true
    for (const [key, guess] of this.#guesses) {
      const value = await this.#valueOf(key)
      this.#values.set(key, value)
      right &&= value === guess
    }
    this.#guesses.clear()
    return right
  }

  async #valueOf(key: string): Promise<string | undefined> {
    const range = { from: KEYS.historyPrefix(key), to: KEYS.history(key, this.height + 1), limit: 1, reverse: true }
    const [row] = await this.reading.scan(range)
    return row && decodeHistoryRow(row[1]).value
  }

  async #rowsIn({ from, to, limit, reverse }: Range): Promise<Row[]> {
    const rows: Row[] = []
    const range = { from: KEYS.historyPrefix(from), to: KEYS.historyPrefix(to), limit: SCAN_ROWS, reverse }
    while (rows.length < limit && range.from < range.to) {
      const versions = await this.reading.scan(range)
      if ((this.#versions += versions.length) > MAX_VERSIONS) {
        throw new Inadmissible('limit', `a scan at a past height passed ${MAX_VERSIONS} versions: narrow its range`)
      }
      const values = this.#valuesIn(versions, reverse)
      const last = versions.length === SCAN_ROWS ? keyOf(versions.at(-1)![0]) : undefined
      // The last key may have more versions than were read: look it up alone, and then step over them all.
      if (last !== undefined) values.set(last, await this.#valueOf(last))
      for (const [key, value] of values) if (value !== undefined) rows.push([key, value])
      if (last === undefined) break
      if (reverse) range.to = KEYS.historyPrefix(last)
      else range.from = `${KEYS.historyPrefix(last)}~`
    }
    return rows.slice(0, limit)
  }

  /** In the order of the scan. */
  #valuesIn(versions: Row[], reverse: boolean): Map<string, string | undefined> {
    const values = new Map<string, string | undefined>()
    for (const [stored, row] of versions) {
      const key = keyOf(stored)
      if (Number(stored.slice(-16)) > this.height || (reverse && values.has(key))) continue
      values.set(key, decodeHistoryRow(row).value)
    }
    return values
  }
}

function nameOf({ from, to, limit, reverse }: Range): string {
  return JSON.stringify([from, to, limit, reverse])
}

/** The inverse of `KEYS.history`. */
function keyOf(historyKey: string): string {
  return historyKey.slice('h/'.length, -18).replaceAll('\0\x01', '\0')
}

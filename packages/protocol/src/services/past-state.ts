import { Inadmissible, type Range, type Row, type StateReader } from '../execution/executor.js'
import type { LedgerReader } from '../reads/ledger-reader.js'
import { runAlone } from '../state/scheduler.js'
import { Suspension } from '../state/suspension.js'
import type { HistoryPosition, HistoryRow } from '../storage/history.js'

/** How often one query may be run again, and how many stored versions its scans may step over. */
const MAX_RUNS = 256
const MAX_VERSIONS = 200_000
const SCAN_ROWS = 128
/** Once keys are found to have few versions, a page takes fewer trips to the disk. */
const DENSE_SCAN_ROWS = 1024
/** What a run waits for when it only needs its guesses confirmed. */
const NO_ROWS: Range = { from: '', to: '', limit: 0, reverse: false }

/**
 * The state after one sealed block, from the rows of history. The disk cannot seek synchronously, so a run guesses that
 * each key it has not yet looked up still has its present value. The run counts only once every guess is confirmed.
 */
export class PastState implements StateReader {
  readonly #values = new Map<string, string | undefined>()
  readonly #guesses = new Map<string, string | undefined>()
  readonly #ranges = new Map<string, Row[]>()
  #versions = 0
  #runs = 1
  #failure: { error: unknown } | undefined

  constructor(
    private readonly ledger: Pick<LedgerReader, 'history' | 'sealedValue'>,
    private readonly height: number,
  ) {}

  run<T>(step: () => T): Promise<T> {
    return runAlone(this, () => {
      if (this.#failure) throw this.#failure.error
      try {
        const result = step()
        if (this.#guesses.size === 0) return result
      } catch (thrown) {
        if (thrown instanceof Suspension || this.#guesses.size === 0) throw thrown
      }
      throw new Suspension({ prefetch: NO_ROWS })
    })
  }

  fetch(range: Range, _ahead: unknown, done: () => void): void {
    void this.#lookUp(range)
      .catch((error: unknown) => (this.#failure = { error }))
      .then(done)
  }

  get(key: string): string | undefined {
    if (this.#values.has(key)) return this.#values.get(key)
    const guess = this.content(key)
    this.#guesses.set(key, guess)
    return guess
  }

  content(key: string): string | undefined {
    return this.ledger.sealedValue(key)
  }

  scan(range: Range): Row[] {
    const rows = this.#ranges.get(nameOf(range))
    if (rows) return rows
    throw new Suspension({ prefetch: range })
  }

  async #lookUp(range: Range): Promise<void> {
    const areRight = await this.#confirmGuesses()
    if (areRight && range === NO_ROWS) return
    if (++this.#runs > MAX_RUNS) {
      throw new Inadmissible('limit', `a query at a past height may chain at most ${MAX_RUNS} reads of changed keys`)
    }
    // A range that rests on a wrong guess may not be wanted again.
    if (areRight) this.#ranges.set(nameOf(range), await this.#rowsIn(range))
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
    return (await this.ledger.history.latest(key, this.height))?.value
  }

  async #rowsIn(range: Range): Promise<Row[]> {
    const { limit, reverse } = range
    const rows: Row[] = []
    let from: HistoryPosition = [range.from, 0]
    let to: HistoryPosition = [range.to, 0]
    let size = SCAN_ROWS
    while (rows.length < limit && from[0] < to[0]) {
      const versions: HistoryRow[] = await this.ledger.history.scan(from, to, size, reverse)
      if ((this.#versions += versions.length) > MAX_VERSIONS) {
        throw new Inadmissible('limit', `a scan at a past height passed ${MAX_VERSIONS} versions: narrow its range`)
      }
      const values = new Map<string, string | undefined>()
      for (const { key, height, value } of versions)
        if (height <= this.height && !(reverse && values.has(key))) values.set(key, value)
      const last = versions[size - 1]?.key
      // The last key may have more versions than were read: look it up alone, and then step over them all.
      if (last !== undefined) values.set(last, await this.#valueOf(last))
      for (const [key, value] of values) if (value !== undefined) rows.push([key, value])
      if (last === undefined) break
      const needed = Math.max(SCAN_ROWS, Math.ceil(((limit - rows.length) * size) / values.size))
      size = 8 * values.size < size ? SCAN_ROWS : Math.min(needed, DENSE_SCAN_ROWS)
      if (reverse) to = [last, 0]
      else from = [last, Number.MAX_SAFE_INTEGER]
    }
    return rows.slice(0, limit)
  }
}

function nameOf({ from, to, limit, reverse }: Range): string {
  return JSON.stringify([from, to, limit, reverse])
}

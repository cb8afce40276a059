import { tableOf } from './entry.js'

interface RangeMark {
  from: string
  to: string
  timeUs: number
}

/**
 * The latest time at which each key and range was read. A write at or below that time would change what the reader
 * saw. A mark stays when its reader aborts, which at worst aborts a writer that was late anyway.
 */
export class Marks {
  #points = new Map<string, number>()
  #latestUs = 0
  /** Earlier marks, dropped whole once their latest is closed. */
  #older: { points: Map<string, number>; latestUs: number }[] = []
  /** By table, in time order. */
  readonly #ranges = new Map<string, RangeMark[]>()

  markKey(key: string, timeUs: number): void {
    if (timeUs > (this.#points.get(key) ?? 0)) this.#points.set(key, timeUs)
    if (timeUs > this.#latestUs) this.#latestUs = timeUs
  }

  markRange(from: string, to: string, timeUs: number): void {
    const table = tableOf(from)
    const marks = this.#ranges.get(table) ?? []
    marks.splice(marks.findLastIndex((mark) => mark.timeUs <= timeUs) + 1, 0, { from, to, timeUs })
    this.#ranges.set(table, marks)
  }

  isReadSince(key: string, timeUs: number): boolean {
    if ((this.#points.get(key) ?? 0) >= timeUs) return true
    for (const { points, latestUs } of this.#older)
      if (latestUs >= timeUs && (points.get(key) ?? 0) >= timeUs) return true
    const marks = this.#ranges.size > 0 ? this.#ranges.get(tableOf(key)) : undefined
    for (let at = (marks?.length ?? 0) - 1; at >= 0 && marks![at]!.timeUs >= timeUs; at--) {
      if (key >= marks![at]!.from && key < marks![at]!.to) return true
    }
    return false
  }

  /** No commit vote is cast at or below a closed time, so marks there guard nothing. */
  free(closedUs: number): void {
    if (this.#points.size > 0) this.#older.push({ points: this.#points, latestUs: this.#latestUs })
    this.#points = new Map()
    this.#latestUs = 0
    this.#older = this.#older.filter(({ latestUs }) => latestUs > closedUs)
    for (const [table, marks] of this.#ranges) {
      const open = marks.filter(({ timeUs }) => timeUs > closedUs)
      if (open.length > 0) this.#ranges.set(table, open)
      else this.#ranges.delete(table)
    }
  }
}

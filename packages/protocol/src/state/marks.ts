import { tableOf } from './entry.js'

interface RangeMark {
  from: string
  to: string
  timeUs: number
}

/** The keys that were read in one stretch of time. */
class KeyMarks {
  latestUs = 0
  readonly #points = new Map<string, number>()
  /** Writers mostly come in timestamp order, and then nobody ever looks these up. */
  readonly #unsorted: [keys: readonly string[], timeUs: number][] = []

  add(keys: readonly string[], timeUs: number): void {
    this.#unsorted.push([keys, timeUs])
    this.latestUs = Math.max(this.latestUs, timeUs)
  }

  isReadSince(key: string, sinceUs: number): boolean {
    if (this.latestUs < sinceUs) return false
    const points = this.#points
    for (let marks; (marks = this.#unsorted.pop());) {
      const [keys, timeUs] = marks
      for (const read of keys) if (timeUs > (points.get(read) ?? 0)) points.set(read, timeUs)
    }
    return (points.get(key) ?? 0) >= sinceUs
  }
}

/**
 * The latest time at which each key and range was read. A write at or below that time would change what the reader
 * saw. A mark stays when its reader aborts, which at worst aborts a writer that was late anyway.
 */
export class Marks {
  /** The last takes new marks. The others are dropped whole once their latest is closed. */
  #stretches = [new KeyMarks()]
  /** By table, in time order. */
  readonly #ranges = new Map<string, RangeMark[]>()

  markKeys(keys: readonly string[], timeUs: number): void {
    this.#stretches.at(-1)!.add(keys, timeUs)
  }

  markRange(from: string, to: string, timeUs: number): void {
    const table = tableOf(from)
    const marks = this.#ranges.get(table) ?? []
    marks.splice(marks.findLastIndex((mark) => mark.timeUs <= timeUs) + 1, 0, { from, to, timeUs })
    this.#ranges.set(table, marks)
  }

  isReadSince(key: string, timeUs: number): boolean {
    for (const stretch of this.#stretches) if (stretch.isReadSince(key, timeUs)) return true
    const marks = this.#ranges.size > 0 ? this.#ranges.get(tableOf(key)) : undefined
    for (let at = (marks?.length ?? 0) - 1; at >= 0 && marks![at]!.timeUs >= timeUs; at--) {
      if (key >= marks![at]!.from && key < marks![at]!.to) return true
    }
    return false
  }

  /** No commit vote is cast at or below a closed time, so marks there guard nothing. */
  free(closedUs: number): void {
    this.#stretches = [...this.#stretches.filter(({ latestUs }) => latestUs > closedUs), new KeyMarks()]
    for (const [table, marks] of this.#ranges) {
      const open = marks.filter(({ timeUs }) => timeUs > closedUs)
      if (open.length > 0) this.#ranges.set(table, open)
      else this.#ranges.delete(table)
    }
  }
}

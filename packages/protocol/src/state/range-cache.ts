import { partitionPoint } from '@psephos/core'
import type { Range } from '../execution/executor.js'
import { endOf, tableOf, type Entry, type SealedRow } from './entry.js'

/** What a row or a span counts for, besides its text. */
const ITEM_LENGTH = 128

type Span = readonly [from: string, to: string]

/** Spans of one table that do not touch, and every row inside them. Both are in order. */
class KnownRows {
  length = 0
  readonly #spans: Span[] = []
  readonly #rows: SealedRow[] = []

  find({ from, to, limit, reverse }: Range): SealedRow[] | undefined {
    const span = this.#spans[partitionPoint(this.#spans, ([, end]) => (reverse ? end < to : end <= from))]
    if (!span || (reverse ? span[0] >= to : span[0] > from)) return undefined
    const start = this.#positionOf(from < span[0] ? span[0] : from)
    const end = this.#positionOf(to > span[1] ? span[1] : to)
    const count = Math.max(0, Math.min(limit, end - start))
    if (count < limit && (from < span[0] || to > span[1])) return undefined
    return reverse ? this.#rows.slice(end - count, end).reverse() : this.#rows.slice(start, start + count)
  }

  add([from, to]: Span, rows: readonly SealedRow[]): void {
    this.#replace(this.#positionOf(from), this.#positionOf(to), rows)
    const spans = this.#spans
    const start = partitionPoint(spans, ([, end]) => end < from)
    const touched = spans.splice(start, partitionPoint(spans, ([first]) => first <= to) - start)
    const [first = from, last = to] = [touched[0]?.[0], touched.at(-1)?.[1]]
    const joined = [first < from ? first : from, last > to ? last : to] as const
    spans.splice(start, 0, joined)
    this.length += lengthOfSpans([joined]) - lengthOfSpans(touched)
  }

  write(key: string, entry: Entry): void {
    const span = this.#spans[partitionPoint(this.#spans, ([, end]) => end <= key)]
    if (!span || span[0] > key) return
    const at = this.#positionOf(key)
    this.#replace(at, this.#rows[at]?.[0] === key ? at + 1 : at, entry ? [[key, entry]] : [])
  }

  #replace(start: number, end: number, rows: readonly SealedRow[]): void {
    this.length += lengthOfRows(rows) - lengthOfRows(this.#rows.splice(start, end - start, ...rows))
  }

  #positionOf(key: string): number {
    return partitionPoint(this.#rows, ([other]) => other < key)
  }
}

/**
 * The sealed rows of ranges that were scanned lately, kept in step with the blocks. A scan that has to go to the disk
 * costs another run of its whole bundle. When it is full, it forgets the table that takes most room.
 */
export class RangeCache {
  readonly #tables = new Map<string, KnownRows>()
  readonly #forgotten = new Set<string>()
  #length = 0

  constructor(private readonly maxLength: number) {}

  /** The rows that the disk would give, if it knows them all. */
  find(range: Range): SealedRow[] | undefined {
    return this.#tables.get(tableOf(range.from))?.find(range)
  }

  /** Whether it has had room for all that it was given of this table. */
  hasKept(table: string): boolean {
    return !this.#forgotten.has(table)
  }

  /**
   * Takes what a scan of the present state gave, cut short by nothing but its limit, and says whether it did. It leaves
   * a long one, since paging through a table would push out all else.
   */
  add({ from, to, limit, reverse }: Range, rows: readonly SealedRow[]): boolean {
    const table = tableOf(from)
    // It hears of writes by table, and of none to the protocol's own keys.
    const isInTable = table !== '' && !table.startsWith('!') && from < to && to <= endOf(table)
    if (!isInTable || limit < 1 || lengthOfRows(rows) > this.maxLength / 128) return false
    const last = rows[limit - 1]?.[0]
    const span: Span = last === undefined ? [from, to] : reverse ? [last, to] : [from, `${last}\0`]
    if (!this.#tables.has(table)) this.#tables.set(table, new KnownRows())
    this.#change(table, (known) => known.add(span, reverse ? rows.toReversed() : rows))
    return true
  }

  write(table: string, key: string, entry: Entry): void {
    if (this.#tables.has(table)) this.#change(table, (known) => known.write(key, entry))
  }

  #change(table: string, change: (known: KnownRows) => void): void {
    const known = this.#tables.get(table)!
    this.#length -= known.length
    change(known)
    this.#length += known.length
    while (this.#length > this.maxLength) {
      const [largest, { length }] = [...this.#tables].reduce((a, b) => (b[1].length > a[1].length ? b : a))
      this.#tables.delete(largest)
      this.#forgotten.add(largest)
      this.#length -= length
    }
  }
}

function lengthOfRows(rows: readonly SealedRow[]): number {
  return rows.reduce((length, [key, { value }]) => length + ITEM_LENGTH + key.length + value.length, 0)
}

function lengthOfSpans(spans: readonly Span[]): number {
  return spans.reduce((length, [from, to]) => length + ITEM_LENGTH + from.length + to.length, 0)
}

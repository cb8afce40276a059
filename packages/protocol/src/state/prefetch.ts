import { Inadmissible, type Range } from '../execution/executor.js'
import { endOf, tableOf, type SealedRow } from './entry.js'
import { SCAN_LENGTH, type SealedState } from './sealed-state.js'

/** A range that is fetched on a guess is given up at about this many characters. */
const AHEAD_LENGTH = 512 * 1024
const MIN_READ_AHEAD = 64
const MAX_READ_AHEAD = 16_384
/** After this many fetches from one table, its scans are taken to follow no order. */
const SCATTERED_FETCHES = 8

interface Prefetch {
  range: Range
  generation: number
  rows: SealedRow[]
}

/** The rows that one request has had read ahead from the disk, which has no synchronous iterator. */
export class Prefetches {
  #all: Prefetch[] = []

  constructor(private readonly sealed: Pick<SealedState, 'cached' | 'scan' | 'generationOf'>) {}

  /** The sealed rows of `wanted` if they are here, or else what to fetch. */
  find(wanted: Range): SealedRow[] | Range {
    const cached = this.sealed.cached(wanted)
    if (cached) return cached
    const table = tableOf(wanted.from)
    const current = this.#all.filter((one) => tableOf(one.range.from) === table && this.#isCurrent(one))
    for (const prefetch of current.toReversed()) {
      const rows = rowsFrom(prefetch, wanted)
      if (rows) return rows
    }
    return rangeToFetch(current, wanted)
  }

  fetch(needed: Range, ahead: readonly Range[], done: () => void): void {
    this.#all = this.#all.filter((one) => this.#isCurrent(one))
    let awaited = 1 + ahead.length
    for (const range of [needed, ...ahead]) {
      const generation = this.sealed.generationOf(tableOf(range.from))
      const keep = (rows: SealedRow[], isWhole: boolean): void => {
        if (isWhole || range === needed) this.#all.push({ range, generation, rows })
        if (--awaited === 0) done()
      }
      this.sealed.scan(range, keep, range === needed ? SCAN_LENGTH : AHEAD_LENGTH)
    }
  }

  #isCurrent({ range, generation }: Prefetch): boolean {
    return generation === this.sealed.generationOf(tableOf(range.from))
  }
}

/** The sealed rows of `wanted`, if this prefetch has them all. */
function rowsFrom(prefetch: Prefetch, wanted: Range): SealedRow[] | undefined {
  const { range, rows } = prefetch
  const { from, to, limit, reverse } = wanted
  if (!startsWithin(range, wanted)) return undefined
  const first = rows.findIndex(([key]) => (reverse ? key < to : key >= from))
  const following = first < 0 ? [] : rows.slice(first, first + limit)
  const inside = following.filter(([key]) => key >= from && key < to)
  if (inside.length === limit || inside.length < following.length) return inside
  if (rows.length === range.limit) return undefined
  if (rows.reduce((length, [key, { value }]) => length + key.length + value.length, 0) < SCAN_LENGTH / 2) {
    return (reverse ? from >= range.from : to <= range.to) ? inside : undefined
  }
  // It may have been cut short by its length. If so, one that starts in the same place would be too.
  if (first === 0)
    throw new Inadmissible(
      'limit',
      `READ_TOO_LARGE: a scan may read at most ${SCAN_LENGTH / 2} characters; use smaller pages`,
    )
  return undefined
}

/**
 * What to fetch for `wanted`. Each fetch costs another run of the whole request, so one that goes on where an earlier
 * one ended reads further ahead each time, and paging through a table takes few runs.
 */
function rangeToFetch(earlier: readonly Prefetch[], wanted: Range): Range {
  if (earlier.length === 0) return wanted
  const { from, to, reverse } = wanted
  const continued = earlier.findLast(
    ({ range, rows }) =>
      startsWithin(range, wanted) &&
      rows.length > 0 &&
      (reverse ? to >= rows.at(-1)![0] : from <= `${rows.at(-1)![0]}\xff`),
  )
  const table = tableOf(from)
  const whole = { from: table, to: endOf(table), limit: MAX_READ_AHEAD, reverse }
  const isWhole = ({ range }: Prefetch): boolean => range.limit >= whole.limit && startsWithin(range, whole)
  if (!continued && earlier.length >= SCATTERED_FETCHES && !earlier.some(isWhole)) return whole
  const readAhead = continued ? Math.min(4 * continued.range.limit, MAX_READ_AHEAD) : MIN_READ_AHEAD
  const limit = Math.max(wanted.limit, readAhead)
  return reverse ? { ...whole, to, limit } : { ...whole, from, limit }
}

function startsWithin(range: Range, wanted: Range): boolean {
  return range.reverse === wanted.reverse && (wanted.reverse ? wanted.to <= range.to : wanted.from >= range.from)
}

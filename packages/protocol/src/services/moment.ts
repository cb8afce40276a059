/** The state at a time that is sealed, which may fall inside a block (docs/protocol.md, "Isolation"). */
import { Recent, type Transaction, type Write } from '@psephos/core'
import type { Range, Row, StateReader } from '../execution/executor.js'
import { netWrites, valueAfter } from '../state/entry.js'
import type { Reading } from './reading.js'

const CACHED_WRITES = 50_000

export interface Moment {
  /** The last block that ends by then. */
  height: number
  /** What the next block had written by then. */
  writes: ReadonlyMap<string, Write>
}

/** A snapshot asks for many pages of one moment. */
const moments = new WeakMap<object, Recent<number, Moment>>()

export async function momentAt(reading: Reading, timeUs: number): Promise<Moment> {
  const { archive } = reading.ledger
  if (!moments.has(archive)) moments.set(archive, new Recent(CACHED_WRITES, (_, { writes }) => 50 + writes.size))
  const known = moments.get(archive)!.get(timeUs)
  if (known) return known
  const height = heightBy(reading, timeUs)
  const earlier: Transaction['effects'][] = []
  const chunks = height < archive.sealed.height ? reading.block(height + 1).chunkStarts.length : 0
  for (let chunk = 0, isPassed = false; chunk < chunks && !isPassed; chunk++) {
    for (const transaction of reading.chunk(height + 1, chunk)) {
      isPassed = transaction.timeUs > timeUs
      if (!isPassed) earlier.push(transaction.effects)
    }
    await reading.pause()
  }
  const moment = { height, writes: new Map(netWrites(earlier).map((write) => [write[0], write])) }
  moments.get(archive)!.set(timeUs, moment)
  return moment
}

function heightBy(reading: Reading, timeUs: number): number {
  const { archive } = reading.ledger
  const endsBy = (height: number): boolean =>
    height === 0 || (archive.header(height) ?? reading.missing(height)).header.throughUs <= timeUs
  let [low, high] = [archive.prunedHeight, archive.sealed.height]
  if (!endsBy(low)) reading.missing(low)
  // From the top, in steps that double, as the time is nearly always recent.
  for (let step = 1; low < high; step *= 2) {
    const probe = Math.max(high - step + 1, (low + high + 1) >> 1)
    if (endsBy(probe)) low = probe
    else high = probe - 1
  }
  return low
}

/** `base` with some writes on top. */
export function withWrites(base: StateReader, writes: Moment['writes']): StateReader {
  if (writes.size === 0) return base
  return {
    get: (key) => valueAfter(writes.get(key), () => base.get(key)),
    content: (key) => base.content(key),
    scan(range: Range): Row[] {
      const inside = [...writes.values()].filter(([key]) => key >= range.from && key < range.to)
      if (inside.length === 0) return base.scan(range)
      // With a row to spare for each that is deleted, the limit is met before the rows of `base` run out.
      const spare = inside.filter(([, operation]) => operation === 'delete').length
      const rows = new Map(base.scan({ ...range, limit: range.limit + spare }))
      for (const write of inside) {
        const value = valueAfter(write, () => rows.get(write[0]))
        if (value === undefined) rows.delete(write[0])
        else rows.set(write[0], value)
      }
      return [...rows].sort(([a], [b]) => (a < b !== range.reverse ? -1 : 1)).slice(0, range.limit)
    },
  }
}

import { hash, type Bundle, type GenesisState } from '@psephos/core'
import type { Range } from '../execution/executor.js'
import { weightOf, withoutChecksum } from '../storage/checksums.js'
import { encodeHistoryRow } from '../storage/history.js'
import { KEYS, MARKER_PREFIX } from '../storage/layout.js'
import type { Storage } from '../storage/storage.js'
import { applyWrite, endOf, netWrites, tableOf, versionOf, type Entry, type SealedRow } from './entry.js'
import { RangeCache } from './range-cache.js'
import { RowCache } from './row-cache.js'

/** LevelDB answers reads by compacting the files that they pass over, so a miss costs several times the read itself. */
const CACHED_BYTES = 16 * 1024 * 1024
const CACHED_RANGES_LENGTH = 6 * 1024 * 1024
const NEARBY_ROWS = 64
const NEARBY_LENGTH = 32 * 1024

/** One read of a range stops at about this many characters. */
export const SCAN_LENGTH = 64 * 1024 * 1024

/** State as of the last sealed block, on disk, under bounded caches of hot keys and ranges. */
export class SealedState {
  /** Rows as they are stored, or empty if absent. */
  readonly #cache = new RowCache(CACHED_BYTES)
  readonly #ranges = new RangeCache(CACHED_RANGES_LENGTH)
  readonly #generations = new Map<string, number>()

  constructor(private readonly storage: Storage) {}

  get(key: string): Entry {
    let row = this.#cache.get(key)
    if (row === undefined) {
      row = this.storage.stored(KEYS.state(key)) ?? ''
      // A marker is read once, so caching it would only push hot keys out.
      if (!key.startsWith(MARKER_PREFIX)) this.#cache.set(key, row)
    }
    return row === '' ? null : decodeEntry(withoutChecksum(row))
  }

  /** What `scan` would give, if that needs no disk. */
  cached(range: Range): SealedRow[] | undefined {
    return this.#ranges.find(range)
  }

  /** `isWhole` is false if `maxLength` may have cut the rows short. */
  scan(range: Range, done: (rows: SealedRow[], isWhole: boolean) => void, maxLength = SCAN_LENGTH): void {
    this.#scan(range, maxLength, (rows, isWhole, isCached) => {
      if (isCached && rows.length > 0 && rows.length < Math.min(range.limit, NEARBY_ROWS)) this.#cacheAfter(range.to)
      done(rows, isWhole)
    })
  }

  /** Lookups in an index each cover a few rows, and would take a long time to fill the cache by themselves. */
  #cacheAfter(from: string): void {
    const table = tableOf(from)
    const nearby = { from, to: endOf(table), limit: NEARBY_ROWS, reverse: false }
    if (table && this.#ranges.hasKept(table) && !this.cached(nearby)) this.#scan(nearby, NEARBY_LENGTH, () => undefined)
  }

  #scan(range: Range, maxLength: number, done: (rows: SealedRow[], isWhole: boolean, isCached: boolean) => void): void {
    const table = tableOf(range.from)
    const generation = this.generationOf(table)
    const prefixLength = KEYS.state('').length
    this.storage.scan({ ...range, from: KEYS.state(range.from), to: KEYS.state(range.to), maxLength }, (stored) => {
      const rows = stored.map(([key, row]): SealedRow => [key.slice(prefixLength), decodeEntry(row)])
      const isWhole = stored.reduce((length, [key, row]) => length + key.length + row.length, 0) < maxLength
      done(rows, isWhole, isWhole && generation === this.generationOf(table) && this.#ranges.add(range, rows))
    })
  }

  /** Changes with every write to the table, so a scan made earlier can tell that it is out of date. */
  generationOf(table: string): number {
    return this.#generations.get(table) ?? 0
  }

  found(state: GenesisState): void {
    for (const [key, value] of new Map(state)) {
      this.#store(key, { value, version: hash(`genesis-version ${value}`) }, 0, [])
    }
  }

  /** Applies a block's writes, storing each key once however often it was written. */
  fold(height: number, bundles: readonly Bundle[]): void {
    const changed = new Map<string, { entry: Entry | undefined; indices: number[] }>()
    let index = 0
    for (const { effects, certificate } of bundles) {
      for (const { writes } of effects) {
        for (const [key] of writes) {
          const earlier = changed.get(key)
          if (earlier) earlier.indices.push(index)
          else changed.set(key, { entry: undefined, indices: [index] })
        }
        index++
      }
      // A bundle is one writer, as it was above the seal.
      const version = versionOf(certificate.attempt, certificate.digest!)
      for (const write of netWrites(effects)) {
        const change = changed.get(write[0])!
        change.entry = applyWrite(write, version, () =>
          change.entry === undefined ? this.get(write[0]) : change.entry,
        )
      }
    }
    for (const [key, { entry = null, indices }] of changed) this.#store(key, entry, height, indices)
  }

  #store(key: string, entry: Entry, height: number, indices: number[]): void {
    const old = this.#cache.get(key) ?? this.storage.stored(KEYS.state(key))
    const row = this.storage.set(KEYS.state(key), entry ? `${entry.version} ${entry.value}` : undefined, weightOf(old))
    this.#cache.set(key, row ?? '')
    if (key.startsWith('!')) return
    this.storage.add(...encodeHistoryRow({ key, height, value: entry?.value, indices }))
    const table = tableOf(key)
    this.#generations.set(table, this.generationOf(table) + 1)
    this.#ranges.write(table, key, entry)
  }
}

function decodeEntry(stored: string): NonNullable<Entry> {
  const space = stored.indexOf(' ')
  return { version: stored.slice(0, space), value: stored.slice(space + 1) }
}

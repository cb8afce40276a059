import { KEYS } from './layout.js'
import type { Storage } from './storage.js'

/** A key's value after one block, and which of the block's transactions wrote it. */
export interface HistoryRow {
  key: string
  height: number
  value: string | undefined
  indices: number[]
}

/** History is in the order of keys, then of heights. */
export type HistoryPosition = readonly [key: string, height: number]

export function encodeHistoryRow({ key, height, value = '', indices }: HistoryRow): [key: string, value: string] {
  return [KEYS.history(key, height), `${indices.join()} ${value}`]
}

export function decodeHistoryRow(storedKey: string, stored: string): HistoryRow {
  const space = stored.indexOf(' ')
  return {
    key: storedKey.slice(KEYS.allHistory.length, -18).replaceAll('\0\x01', '\0'),
    height: Number(storedKey.slice(-16)),
    value: stored.slice(space + 1) || undefined,
    indices: space === 0 ? [] : stored.slice(0, space).split(',').map(Number),
  }
}

/** Every value that each key has had. */
export class History {
  constructor(private readonly storage: Pick<Storage, 'get' | 'scan'>) {}

  /** If that block wrote the key. */
  at(key: string, height: number): HistoryRow | undefined {
    const stored = this.storage.get(KEYS.history(key, height))
    return stored === undefined ? undefined : decodeHistoryRow(KEYS.history(key, height), stored)
  }

  /** From `from` up to, but not including, `to`. */
  scan(from: HistoryPosition, to: HistoryPosition, limit: number, reverse = false): Promise<HistoryRow[]> {
    const range = { from: KEYS.history(...from), to: KEYS.history(...to), limit, reverse }
    return new Promise((done) => this.storage.scan(range, (rows) => done(rows.map((row) => decodeHistoryRow(...row)))))
  }

  /** As the last block at or below a height that wrote the key left it. */
  async latest(key: string, height: number): Promise<HistoryRow | undefined> {
    return (await this.scan([key, 0], [key, height + 1], 1, true))[0]
  }
}

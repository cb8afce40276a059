import { hash, type Hash, type Hex } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { KEYS } from '../storage/layout.js'
import { prefixRange, type Frozen } from '../storage/storage.js'

/** A page ends at this many rows or characters. Where it ends depends on the state alone, so members agree. */
const PAGE_ROWS = 8192
const PAGE_LENGTH = 1024 * 1024

/** The next rows of the state, by state key, each with its version and value as stored. */
export interface Page {
  rows: readonly Row[]
  isLast: boolean
  /** The running hash of the whole state, which the pages must add up to. */
  stateHash: number
}

export function hashPage(head: Hex, from: string, { rows, isLast, stateHash }: Page): Hash {
  return hash(`state-page ${head}${JSON.stringify([from, isLast, stateHash, rows])}`)
}

export function readPage({ disk, unwritten, stateHash }: Frozen, from: string, done: (page: Page) => void): void {
  const state = prefixRange(KEYS.state(''))
  const rows: Row[] = []
  let length = 0
  const readOn = (start: string): void =>
    disk.scan({ ...state, from: start, limit: PAGE_ROWS, maxLength: PAGE_LENGTH }, (stored) => {
      const end = stored.length > 0 ? `${stored.at(-1)![0]}\0` : state.to
      const newer = [...unwritten].filter(([key]) => key >= start && key < end)
      const merged =
        newer.length > 0 ? [...new Map([...stored, ...newer])].sort(([a], [b]) => (a < b ? -1 : 1)) : stored
      for (const [key, value] of merged) {
        if (value === undefined) continue
        rows.push([key.slice(state.from.length), value])
        length += key.length + value.length
        if (rows.length === PAGE_ROWS || length >= PAGE_LENGTH) return done({ rows, isLast: false, stateHash })
      }
      if (stored.length > 0) readOn(end)
      else done({ rows, isLast: true, stateHash })
    })
  readOn(KEYS.state(from))
}

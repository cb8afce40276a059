/**
 * A row's key is its import's id, a hash of its call, and its number among equal rows. So it stays the same however the
 * file is saved, and whatever happens to other rows. A failure uses an idempotency key up, so each also has a try.
 */
import { createHash } from 'node:crypto'
import { encodeValue } from '@psephos/core'
import { UsageError } from '../frame/command.js'
import { OWN_COLUMNS } from './columns.js'
import type { Row } from './source.js'

export const ID_PATTERN = /^[\w.-]{1,64}$/
const WRITTEN_KEY = /^([\w.-]{1,64}:[\w-]{20}\.\d{1,9}):(\d{1,9})$/

export interface KeyedRow {
  readonly row: Row
  readonly key: string
  /** A try is made only once the one before is known to have failed, so at most one of them takes effect. */
  readonly firstTry: number
}

export function writeKey(key: string, tried: number): string {
  return `${key}:${tried}`
}

/** What equal rows of two imports have in common. */
export function withoutId(key: string): string {
  return key.slice(key.indexOf(':') + 1)
}

/** @param given The import's id. By default it is a hash of the calls, in any order. */
export function keyRows(
  file: string,
  target: string,
  rows: readonly Row[],
  given?: string,
): { id: string; keyed: KeyedRow[] } {
  const counts = new Map<string, number>()
  const names = rows.map(({ args, key }) => {
    if (key !== undefined) return ''
    const hash = createHash('sha256')
      .update(`${target} ${encodeValue(args)}`)
      .digest('base64url')
      .slice(0, 20)
    const count = (counts.get(hash) ?? 0) + 1
    counts.set(hash, count)
    return `${hash}.${count}`
  })
  const id = given ?? createHash('sha256').update(names.filter(Boolean).sort().join()).digest('hex').slice(0, 16)

  const lines = new Map<string, number>()
  const keyed = rows.map((row, at): KeyedRow => {
    if (row.key === undefined) return { row, key: `${id}:${names[at]}`, firstTry: 0 }
    const [, key, tried] = WRITTEN_KEY.exec(row.key) ?? []
    const problem = !key ? 'is not what an import wrote' : lines.has(key) ? `is also on line ${lines.get(key)}` : ''
    if (problem) throw new UsageError(`${file}:${row.line}: its ${OWN_COLUMNS.key} ${problem}; a new row has none`)
    lines.set(key!, row.line)
    return { row, key: key!, firstTry: Number(tried) }
  })
  return { id, keyed }
}

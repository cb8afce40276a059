import {
  checkKeyBounds,
  checkValue,
  cursorOf,
  decodeKey,
  encodeKey,
  encodeValue,
  entryOf,
  fieldsOfEntry,
  keyRangeOf,
  orderOf,
  quote,
  within,
  type Descriptor,
} from '@psephos/core'
import type { Range } from '@psephos/protocol'
import type { Index, Table } from '../code/catalog.js'
import { listed, overLimit, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { indexBuilding, rowKeyAt } from './indexes.js'
import { checkFindable } from './rows.js'
import { fromStored, type Store } from './shapes.js'

interface ScanOptions {
  prefix?: unknown
  from?: unknown
  to?: unknown
  after?: unknown
  limit?: number
  reverse?: boolean
}

const KEY: Descriptor = { type: 'unknown' }
const SCAN_OPTIONS: Descriptor = {
  type: 'object',
  fields: {
    prefix: KEY,
    from: KEY,
    to: KEY,
    after: KEY,
    limit: { type: 'optional', of: { type: 'int', min: 1 } },
    reverse: { type: 'optional', of: { type: 'boolean' } },
  },
}

const HOW_TO_PAGE = `a scan returns at most ${RUNTIME_LIMITS.scanRows} rows: give a limit up to that, and pass each page's next as after`

function indexNamed(table: Table, name: string): Index {
  const index = table.indexes.find((candidate) => candidate.name === name)
  if (!index) {
    const known = listed(table.indexes.map((candidate) => candidate.name))
    throw refusal('UNKNOWN_INDEX', `${table.name} has no index named ${quote(name)}; it has: ${known}`)
  }
  if (index.buildFrom !== undefined) throw indexBuilding(table, index)
  return index
}

function rangeOf(table: Table, index: Index | undefined, options: ScanOptions): Range {
  const { after, limit = RUNTIME_LIMITS.scanRows, reverse = false } = options
  const isIndex = index !== undefined
  const last = after === undefined ? undefined : isIndex ? entryOf(after) : encodeKey(after)
  const bounds = index && last !== undefined ? { ...options, after: fieldsOfEntry(index, last) } : options
  checkFindable(table, (schemas) => checkKeyBounds(orderOf(schemas, index), bounds, isIndex))
  const [from, to] = keyRangeOf(options, last, isIndex)
  const base = (index ?? table).prefix
  return { from: base + from, to: base + to, limit: limit + 1, reverse }
}

/** One page of a table or of one of its indexes, as the value text of `{ next, rows }`. */
export function scanPage(
  store: Store,
  table: Table,
  indexName: string | undefined,
  given: unknown,
): [text: string, rows: number] {
  const { state } = store
  const index = indexName === undefined ? undefined : indexNamed(table, indexName)
  const base = (index ?? table).prefix
  const options = given as ScanOptions
  let range: Range
  try {
    checkValue(SCAN_OPTIONS, options)
    range = rangeOf(table, index, options)
  } catch (error) {
    throw within('scan', error)
  }
  if (range.limit > RUNTIME_LIMITS.scanRows + 1) throw overLimit('SCAN_TOO_LARGE', HOW_TO_PAGE)
  const found = state.scan(range)
  const page = found.slice(0, range.limit - 1)
  let next = ''
  if (found.length > page.length) {
    if (options.limit === undefined) throw overLimit('SCAN_TOO_LARGE', HOW_TO_PAGE)
    const last = page.at(-1)![0].slice(base.length)
    next = `"next":${encodeValue(index ? cursorOf(last) : decodeKey(last))},`
  }
  const rows = page.map(([foundKey, foundValue]) => {
    const stateKey = index ? rowKeyAt(table, foundValue) : foundKey
    const value = fromStored(store, table, stateKey, index ? state.get(stateKey)! : foundValue)
    return `{"key":${encodeValue(decodeKey(stateKey.slice(table.prefix.length)))},"value":${value}}`
  })
  return [`{${next}"rows":[${rows.join(',')}]}`, rows.length]
}

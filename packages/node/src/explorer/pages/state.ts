import {
  checkKeyBounds,
  checkNumbers,
  checkValue,
  InvalidValue,
  own,
  within,
  isOverseer,
  KEY_MAX,
  mayReadRow,
  type Key,
  type TableManifest,
  decodeKey,
  decodeValue,
  encodeKey,
  encodeValue,
  KEY_MIN,
  enactmentOf,
  type Transaction,
  stateKeyOf,
  type Write,
} from '@psephos/core'
import { actorOf, type Place, type Principal } from '@psephos/protocol'
import { EXPLORER_LIMITS } from '../limits.js'
import { Forbidden } from '../read.js'
import type { Change, KeyDetail, Page, StateRow } from '../shared/api.js'
import { rangesStarting, type KeyRange } from '../shared/prefixes.js'
import { listed, type Source } from '../source.js'
import { cursorOf } from './lists.js'

const { pageRows } = EXPLORER_LIMITS

type Row = [key: string, value: string]

/** As contracts read it, even if an upgrade has yet to rewrite it. */
function shownRow({ ledger }: Source, key: string, stored: string): string {
  return ledger.executor.present?.(key, stored, ledger.state.at()) ?? stored
}

function writeAt(source: Source, key: string, place: Place) {
  const transaction = source.ledger.archive.transactionAt(place)
  const write: Write | undefined = transaction?.effects.writes.find(([written]) => written === key)
  return transaction && write && { transaction, operation: write[1], value: write[2] || undefined }
}

/** The write that a sealed transaction found at a key. For a counter, `value` may be just what was added. */
export async function writeBefore(source: Source, key: string, place: Place): Promise<{ value?: string; at?: Place }> {
  const { height } = place
  const index = source.ledger.history.at(key, height)?.indices.findLast((other) => other < place.index)
  if (index !== undefined) {
    await source.pause()
    return { value: writeAt(source, key, { height, index })?.value, at: { height, index } }
  }
  const earlier = await source.ledger.history.latest(key, height - 1)
  const last = earlier?.indices.at(-1)
  return { value: earlier?.value, at: last === undefined ? undefined : { height: earlier!.height, index: last } }
}

function tableOf(source: Source, contract: string, name: string): TableManifest {
  const table = own(source.ledger.executor.manifest(contract, source.ledger.state.at())?.tables ?? {}, name)
  if (table) return table
  throw new InvalidValue(`no deployed contract has the table ${contract}.${name}`)
}

/** The encoded keys that a reader may list. An owner's tuples sort right after its plain key. */
function readableRange(reader: Principal, table: TableManifest): KeyRange {
  if (mayReadRow(reader, table)) return ['', KEY_MAX]
  if (table.read !== 'owner') throw new Forbidden(reader)
  return [encodeKey(reader.id), encodeKey([reader.id]) + KEY_MAX]
}

/** Value text from an address, which anyone may have typed. */
function keyIn(text: string | undefined): unknown {
  if (text === undefined) return undefined
  const key = decodeValue(text)
  checkNumbers(text)
  return key
}

/** At least the digits of a table's longest bigint key, which is its first or its last. */
async function bigintDigitsIn(source: Source, base: string): Promise<number> {
  const from = base + encodeKey(0n)[0]
  const ends = await source.ledger.state.read((state) =>
    [false, true].flatMap((reverse) => state.scan({ from, to: from + KEY_MAX, limit: 1, reverse })),
  )
  return Math.max(0, ...ends.map(([key]) => key.length - from.length))
}

/** The first rows in any of these ranges, from `start` on. A scan passes over empty ranges, however many they are. */
async function rowsIn(source: Source, base: string, ranges: KeyRange[], start: string, limit: number): Promise<Row[]> {
  const rows: Row[] = []
  for (const [from, to] of ranges) {
    while (start < to && rows.length < limit) {
      const range = { from: base + (from > start ? from : start), to: base + ranges.at(-1)![1], limit, reverse: false }
      const found = await source.ledger.state.read((state) =>
        state.scan(range).map(([key, stored]): Row => [key, shownRow(source, key, stored)]),
      )
      const keyed = found.map(([key, value]): Row => [key.slice(base.length), value])
      rows.push(...keyed.filter(([key]) => ranges.some(([from, to]) => key >= from && key < to)))
      start = found.length < limit ? KEY_MAX : keyed.at(-1)![0] + KEY_MIN
    }
  }
  return rows.slice(0, limit)
}

/** `prefix` is as it was typed, and `after` is a key in value text. */
export async function tablePage(
  source: Source,
  reader: Principal,
  { contract, table, prefix = '', after }: { contract: string; table: string; prefix?: string; after?: string },
): Promise<Page<StateRow>> {
  const manifest = tableOf(source, contract, table)
  const [low, high] = readableRange(reader, manifest)
  const last = keyIn(after)
  checkKeyBounds(manifest.key, { after: last }, false)
  const start = after === undefined ? '' : encodeKey(last) + KEY_MIN
  const base = `${contract}/${table}/`
  const ranges = rangesStarting(prefix, manifest.key, /\d/.test(prefix) ? await bigintDigitsIn(source, base) : 0)
    .map(([from, to]): KeyRange => [from > low ? from : low, to < high ? to : high])
    .filter(([from, to]) => from < to)
  const found = await rowsIn(source, base, ranges, start, pageRows + 1)
  const rows = found
    .slice(0, pageRows)
    .map(([key, value]) => ({ key: encodeValue(decodeKey(key)), value: listed(value) }))
  return { rows, next: found.length > pageRows ? rows.at(-1)!.key : undefined }
}

/** Who made a change is shown to overseers, and to that user. */
function authorOf(transaction: Transaction, reader: Principal): Change['by'] {
  const { id, timeUs } = transaction
  const [caller, enacts] = [actorOf(transaction), enactmentOf(transaction)]
  return isOverseer(reader) || caller === reader.id ? { id, timeUs, caller, enacts } : { id, timeUs }
}

/** A key's present value, and its sealed changes from a place backwards. */
export async function keyPage(
  source: Source,
  reader: Principal,
  { contract, table, key }: { contract: string; table: string; key: string },
  from: Place = { height: source.ledger.archive.sealed.height, index: Infinity },
): Promise<KeyDetail> {
  const stateKey = stateKeyOf(contract, table, keyIn(key))
  // An overseer may also read the past of a table that an upgrade has taken away.
  if (!isOverseer(reader) && !mayReadRow(reader, tableOf(source, contract, table), keyIn(key) as Key))
    throw new Forbidden(reader)
  const stored = source.ledger.state.at().get(stateKey)
  const value = stored === undefined ? null : shownRow(source, stateKey, stored)
  const rows: Change[] = []
  let block = await source.ledger.history.latest(stateKey, from.height)
  // A key that has a past may be from an earlier schema.
  if (!block && value === null) {
    const schema = tableOf(source, contract, table).key
    try {
      checkValue(schema, keyIn(key))
    } catch (error) {
      throw within('key', error)
    }
  }
  for (; block; block = await source.ledger.history.latest(stateKey, block.height - 1)) {
    const { height } = block
    // The genesis, like the last block that was pruned, leaves a value and no transaction.
    if (height <= source.ledger.archive.prunedHeight) {
      return {
        value,
        rows: [...rows, { height, operation: block.value ? 'put' : 'delete', value: listed(block.value) }],
      }
    }
    for (const index of block.indices.reverse()) {
      if (height === from.height && index > from.index) continue
      if (rows.length === pageRows) return { value, rows, next: cursorOf({ height, index }) }
      const write = writeAt(source, stateKey, { height, index })
      if (!write) return { value, rows }
      const by = authorOf(write.transaction, reader)
      rows.push({ height, by, operation: write.operation, value: listed(write.value) })
      await source.pause()
    }
  }
  return { value, rows }
}

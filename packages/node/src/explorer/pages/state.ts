import {
  checkKeyBounds,
  checkNumbers,
  checkValue,
  InvalidValue,
  own,
  within,
  type Descriptor,
  decodeKey,
  decodeValue,
  encodeKey,
  encodeValue,
  keyRangeOf,
  stateKeyOf,
  type Write,
} from '@psephos/core'
import type { Place } from '@psephos/protocol'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Change, KeyDetail, Page, StateRow } from '../shared/api.js'
import { listed, type Source } from '../source.js'
import { cursorOf } from './lists.js'
import { rowOf } from './rows.js'

const { pageRows } = EXPLORER_LIMITS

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

function keySchemaOf(source: Source, contract: string, table: string): Descriptor {
  const schema = own(source.ledger.executor.manifest(contract, source.ledger.state.at())?.tables ?? {}, table)?.key
  if (schema) return schema
  throw new InvalidValue(`no deployed contract has the table ${contract}.${table}`)
}

/** Value text from an address, which anyone may have typed. */
function keyIn(text: string | undefined): unknown {
  if (text === undefined) return undefined
  const key = decodeValue(text)
  checkNumbers(text)
  return key
}

/** `prefix` and `after` are keys in value text. */
export async function tablePage(
  source: Source,
  { contract, table, prefix, after }: { contract: string; table: string; prefix?: string; after?: string },
): Promise<Page<StateRow>> {
  const base = `${contract}/${table}/`
  const bounds = { prefix: keyIn(prefix), after: keyIn(after) }
  checkKeyBounds(keySchemaOf(source, contract, table), bounds, false)
  const [from, to] = keyRangeOf(bounds, after === undefined ? undefined : encodeKey(bounds.after), false)
  const range = { from: base + from, to: base + to, limit: pageRows + 1, reverse: false }
  const found = await source.ledger.state.read((state) => state.scan(range))
  const rows = found
    .slice(0, pageRows)
    .map(([key, value]) => ({ key: encodeValue(decodeKey(key.slice(base.length))), value: listed(value) }))
  return { rows, next: found.length > pageRows ? rows.at(-1)!.key : undefined }
}

/** A key's present value, and its sealed changes from a place backwards. */
export async function keyPage(
  source: Source,
  { contract, table, key }: { contract: string; table: string; key: string },
  from: Place = { height: source.ledger.archive.sealed.height, index: Infinity },
): Promise<KeyDetail> {
  const stateKey = stateKeyOf(contract, table, keyIn(key))
  const value = source.ledger.state.at().get(stateKey) ?? null
  const rows: Change[] = []
  let block = await source.ledger.history.latest(stateKey, from.height)
  // A key that has a past may be from an earlier schema.
  if (!block && value === null) {
    const schema = keySchemaOf(source, contract, table)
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
      const by = rowOf(source, write.transaction, { height, index })
      rows.push({ height, by, operation: write.operation, value: listed(write.value) })
      await source.pause()
    }
  }
  return { value, rows }
}

import { encodeKey, isOverseer, mayReadRow, parseStateKey } from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import { PageWriter, readableTable } from './feed.js'
import type { Reading, Service } from './reading.js'
import type { HISTORY } from '../wire/topics.js'

/** Each version may lie in a block of its own, and so costs far more than a transaction in a feed. */
const PAGE_BLOCKS = 100

function checkReadable(reading: Reading, stateKey: string): void {
  const { caller } = reading
  const row = parseRow(stateKey)
  const table = readableTable(reading, row.contract, row.table)
  if (isOverseer(caller) || mayReadRow(caller, table, row.key)) return
  throw new Inadmissible('unauthorized', `${caller.id} may not read that from ${row.contract}.${row.table}`)
}

/** Only the one true spelling of a key passes, so that no other row can pose as the reader's own. */
function parseRow(stateKey: string): NonNullable<ReturnType<typeof parseStateKey>> {
  try {
    const row = parseStateKey(stateKey)!
    if (stateKey === `${row.contract}/${row.table}/${encodeKey(row.key)}`) return row
  } catch {
    // Refused below.
  }
  throw new Inadmissible('invalid', 'expected the name of a contract, the name of a table, and a key', 'key')
}

export const history: Service<typeof HISTORY> = async (reading, { stateKey, from, until }) => {
  await reading.takeTurn(until)
  checkReadable(reading, stateKey)
  const page = new PageWriter(reading)
  for (let blocks = 0, start = from.height; ; blocks++) {
    // One row at a time, as each may hold a large value.
    const [row] = await reading.ledger.history.scan([stateKey, start], [stateKey, until + 1], 1)
    reading.requireKept(from.height)
    if (!row) return { entries: page.entries, next: { height: until + 1, index: 0 } }
    const { height, value, indices } = row
    if (blocks === PAGE_BLOCKS) return { entries: page.entries, next: { height, index: 0 } }
    if (height === 0) page.add({ height, index: 0 }, undefined, { writes: [[0, stateKey, 'put', value!]] })
    const chunkStarts = height === 0 ? [] : reading.block(height).chunkStarts
    for (const index of indices.filter((index) => height > from.height || index >= from.index)) {
      if (page.isFull) return { entries: page.entries, next: { height, index } }
      const chunk = chunkStarts.findLastIndex((first) => first <= index)
      const transaction = reading.chunk(height, chunk)[index - chunkStarts[chunk]!]!
      const { writes } = transaction.effects
      const number = writes.findIndex(([key]) => key === stateKey)
      page.add({ height, index }, transaction, { writes: [[number, ...writes[number]!]] })
      page.examined++
      await reading.pause()
    }
    start = height + 1
  }
}

import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { approve, contract, policy, t, table } from 'psephos/contract'
import { start } from '../../../contracts/test/consortium.js'

const row = t.object({ room: t.optional(t.string()), rank: t.int(), code: t.string() })
const indexes = { room: 'room', ranked: ['room', 'rank'], code: { on: 'code', unique: true } }
const hotel = contract({ name: 'hotel', state: { guests: table(row, { open: true, indexes }) } })
const rules = policy({ name: 'hotel-rules', governs: ['hotel'], vote: () => approve() })

const room = fc.constantFrom('', 'a', 'ab', '漢')
const write = fc.record({
  key: fc.nat(7),
  value: fc.option(fc.record({ room, rank: fc.nat(2) }, { requiredKeys: ['rank'] }), { freq: 4 }),
})
const bounds = { prefix: room, from: room, to: room, reverse: fc.boolean(), limit: fc.integer({ min: 1, max: 3 }) }
const scan = fc.record({
  index: fc.constantFrom(undefined, ...Object.keys(indexes)),
  options: fc.oneof(
    fc.record(bounds, { requiredKeys: [] }),
    fc.record({ limit: bounds.limit, reverse: bounds.reverse }),
  ),
})

async function pagesOf(guests, { index, options }, after = undefined) {
  const { rows, next } = await (index ? guests.by(index) : guests).scan({ ...options, after })
  return [rows, ...(next === undefined ? [] : await pagesOf(guests, { index, options }, next))].filter(
    (page) => page.length,
  )
}

test('a scan of a table or an index shows unsent writes, page by page, as the ledger does after the commit', async () => {
  const alice = (await start({ contracts: [hotel], policies: [rules], members: 1 })).as('alice')
  const run = (writes, scans) =>
    alice.transaction((tx) => {
      const guests = tx.table('hotel', 'guests')
      for (const { key, value } of writes) {
        if (value) guests.put(key, { ...value, code: `${value.rank}/${key}` })
        else guests.delete(key)
      }
      return Promise.all(scans.map((one) => pagesOf(guests, one)))
    })
  const property = fc.asyncProperty(
    fc.array(write, { minLength: 1, maxLength: 5 }),
    fc.array(scan),
    async (writes, scans) => expect(await run(writes, scans)).toEqual(await run([], scans)),
  )
  await fc.assert(property, { seed: 1, numRuns: 60 })
})

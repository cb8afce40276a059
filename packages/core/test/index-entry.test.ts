import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { cursorOf, encodeKey, entryOf, fieldsOfEntry, indexEntryOf } from '@psephos/core'

const NOT_A_CURSOR = expect.objectContaining({
  message: expect.stringContaining('the next of an earlier page'),
  path: 'after',
})
const [shared, unique] = [false, true].map((isUnique) => ({ on: ['a', 'b'], unique: isUnique }))
const key = encodeKey('row')

test('a cursor gives back the indexed fields of its row', () => {
  const property = fc.property(fc.constantFrom(shared, unique), fc.string(), fc.integer(), (index, a, b) => {
    expect(fieldsOfEntry(index, entryOf(cursorOf(indexEntryOf(index, key, { a, b }))))).toEqual([a, b])
  })
  fc.assert(property, { seed: 1, numRuns: 30 })
})

test.each([[null], [['a']], [{ a: 1 }], [{ a: 1, b: {} }]])('the row %j is in no index', (row) => {
  expect(indexEntryOf(shared, key, row)).toBeUndefined()
})

test.each([[['20']], [''], ['2'], ['10'], ['2g'], ['x20'], ['20x'], ['20'.repeat(5001)]])(
  'what is no cursor is refused (%#)',
  (cursor) => {
    expect(() => entryOf(cursor)).toThrow(NOT_A_CURSOR)
  },
)

test('so is the cursor of another index', () => {
  const row = { a: 1, b: 2 }
  const others = [
    [shared, indexEntryOf(unique, key, row)],
    [unique, indexEntryOf(shared, key, row)],
    [unique, indexEntryOf({ ...unique, on: ['a'] }, key, row)],
    [unique, 'no key'],
  ]
  for (const [index, entry] of others) expect(() => fieldsOfEntry(index, entry)).toThrow(NOT_A_CURSOR)
})

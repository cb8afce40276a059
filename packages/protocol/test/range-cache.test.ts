import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { RangeCache } from '../src/state/range-cache.js'

const entryOf = (value) => ({ version: 'v', value })
const select = (model, { from, to, limit, reverse }) => {
  const rows = [...model].filter(([key]) => key >= from && key < to).sort(([a], [b]) => (a < b ? -1 : 1))
  return (reverse ? rows.reverse() : rows).slice(0, limit)
}

const table = fc.constantFrom('c/t/', 'c/u/')
const name = fc.tuple(fc.nat(30), fc.constantFrom('', '', '\0', ' ')).map(([at, end]) => `${10 + at}${end}`)
const step = fc.oneof(
  fc.record({ table, name, value: fc.option(fc.string({ maxLength: 300, size: 'max' })) }),
  fc.record({ table, from: name, to: name, limit: fc.constantFrom(1, 2, 3, 8, Infinity), reverse: fc.boolean() }),
)

test.each([1024 * 1024, 64 * 1024])('with room for %d, a cache gives what the disk would, or nothing', (room) => {
  let hits = 0
  const check = (steps) => {
    const [cache, model] = [new RangeCache(room), new Map()]
    for (const { table, name, value, ...scan } of steps) {
      if (name) {
        const entry = value === null ? null : entryOf(value)
        if (entry) model.set(table + name, entry)
        else model.delete(table + name)
        cache.write(table, table + name, entry)
        continue
      }
      const range = { ...scan, from: table + scan.from, to: table + scan.to }
      const [found, rows] = [cache.find(range), select(model, range)]
      if (found) expect(found).toEqual(rows)
      if (found?.length) hits++
      if (cache.add(range, rows)) expect(cache.find(range)).toEqual(rows)
    }
  }
  fc.assert(fc.property(fc.array(step, { maxLength: 200, size: 'max' }), check), { seed: 1, numRuns: 150 })
  expect(hits).toBeGreaterThan(500)
})

test('a table that outgrows the cache is forgotten, and a smaller one stays', () => {
  const cache = new RangeCache(64 * 1024)
  const whole = (table) => ({ from: table, to: `${table}~`, limit: 10, reverse: false })
  for (const table of ['c/large/', 'c/small/']) cache.add(whole(table), [])
  cache.write('c/small/', 'c/small/1', entryOf('1'))
  for (let at = 0; at < 1000; at++) cache.write('c/large/', `c/large/${at}`, entryOf('1'))
  expect(cache.find(whole('c/large/'))).toBeUndefined()
  expect(cache.find(whole('c/small/'))).toEqual([['c/small/1', entryOf('1')]])
  expect(['c/large/', 'c/small/'].map((table) => cache.hasKept(table))).toEqual([false, true])
})

test.each([
  ['markers', '!tx/ab', '!tx/ac'],
  ["the protocol's own keys", '!a/b/', '!a/b/~'],
  ['several tables', 'c/t/', 'c/u/~'],
])('a range of %s is not kept, as the cache would miss its writes', (_, from, to) => {
  const cache = new RangeCache(64 * 1024)
  const range = { from, to, limit: 10, reverse: false }
  cache.add(range, [])
  expect(cache.find(range)).toBeUndefined()
})

import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { RowCache } from '../src/state/row-cache.js'

// "declinate" and "macallums" have one hash.
const KEYS = [
  'a',
  'ab',
  '\ufeffa',
  'é',
  'declinate',
  'macallums',
  ...Array.from({ length: 40 }, (_, at) => `key ${at}`),
]
const row = fc.oneof(fc.string({ unit: 'binary', maxLength: 20 }), fc.string({ minLength: 50, maxLength: 120 }))

test('a cache gives the latest row or none, as it fills, evicts and meets rows too long for it', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.constantFrom(...KEYS), row), { maxLength: 200, size: 'max' }), (writes) => {
      const [cache, latest] = [new RowCache(1024), new Map()]
      for (const [key, row] of writes) {
        cache.set(key, row)
        latest.set(key, row)
        if (row.length < 50 && cache.get(key) !== row) return false
        if (KEYS.some((other) => ![undefined, latest.get(other)].includes(cache.get(other)))) return false
      }
    }),
    { seed: 1 },
  )
})

test('rows that fit stay, however often they change', () => {
  const cache = new RowCache(1024 * 1024)
  const keys = Array.from({ length: 5000 }, (_, at) => `token/balances/${at}`)
  for (let round = 10; round < 30; round++) for (const key of keys) cache.set(key, `${round}`.repeat(30))
  expect(keys.filter((key) => cache.get(key) !== '29'.repeat(30)).length).toBeLessThan(10)
})

test('rows that were set once stay as the cache grows', () => {
  const cache = new RowCache(1024 * 1024)
  const keys = Array.from({ length: 8000 }, (_, at) => `token/balances/${at}`)
  for (const key of keys) cache.set(key, key.repeat(5))
  expect(keys.filter((key) => cache.get(key) !== key.repeat(5)).length).toBeLessThan(10)
})

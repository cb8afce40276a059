import { expect, test } from '@jest/globals'
import { t } from '@psephos/contract'
import { encodeKey, fromPlainJson, parseExactJson } from '@psephos/core'
import fc from 'fast-check'
import { keysFrom, rangesStarting, showKey } from '../src/explorer/shared/index.js'

const RUNS = { seed: 1, numRuns: 300 }
const PAIR = t.tuple(t.string(), t.bigint())
const starts = (key, typed, { descriptor }) =>
  rangesStarting(typed, descriptor, 20).some(([from, to]) => encodeKey(key) >= from && encodeKey(key) < to)

test.each([
  ['12', t.string(), ['12', '12a'], ['21']],
  ['"12"', t.string(), ['12'], ['"12"']],
  ['[1]', t.string(), ['[1]'], ['1']],
  ['12', t.int(), [12, 120, 12_999], [1, 13, 112, 130, -12]],
  ['-1', t.number(), [-1, -1.5, -19], [1, -2, -20, -0.1]],
  ['1.5', t.number(), [1.5, 1.55], [1.6, 15]],
  ['1e+21', t.number(), [1e21], [1]],
  ['9007199254740993', t.bigint(), [9007199254740993n], [9007199254740992n]],
  ['12', t.unknown(), ['12a', 125, 1200n, [12, 'a']], [13n, 'a12']],
  ['t', t.boolean(), [true], [false]],
  ['a', PAIR, [['ab', 1n]], [['b', 1n]]],
  ['["a",', PAIR, [['a', 5n]], [['ab', 5n]]],
  ['["a", 5]', PAIR, [['a', 5n]], [['a', 6n]]],
  ['["a", "9007199254740993"]', PAIR, [['a', 9007199254740993n]], [['a', 9007199254740992n]]],
  ['[5]', t.unknown(), [[5, 'a'], [5n]], [[6]]],
])('%s is typed as the schema says (%#)', (typed, schema, found, others) => {
  expect([...found, ...others].filter((key) => starts(key, typed, schema))).toEqual(found)
})

test.each([
  ['9007199254740993', t.number(), /would be read as/],
  ['["a", 9007199254740993]', PAIR, /put it in quotes/],
  ['1.5', t.bigint(), /expected a whole number/],
  ['abc', t.int(), /expected a number/],
  ['[a', PAIR, /the first parts of a key/],
])('%s is refused (%#)', (typed, { descriptor }, message) => {
  expect(() => rangesStarting(typed, descriptor)).toThrow(message)
})

test('a number starts with a prefix exactly when its digits do', () => {
  const whole = fc.integer({ min: -2000, max: 2000 })
  const property = fc.property(whole, whole, fc.integer({ min: 1, max: 3 }), fc.boolean(), (a, b, length, isOwn) => {
    for (const [schema, make] of [
      [t.number(), (n) => n / 8],
      [t.bigint(), BigInt],
    ]) {
      const typed = `${make(isOwn ? a : b)}`.slice(0, length)
      if (!/\.0*$/.test(typed)) expect(starts(make(a), typed, schema)).toBe(`${make(a)}`.startsWith(typed))
    }
  })
  fc.assert(property, RUNS)
})

test('a key is found by the text that shows it', () => {
  const text = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('12', 'true', '"a"', '[1]', ' a', ''))
  const part = fc.oneof(text, fc.integer(), fc.bigInt(), fc.boolean(), fc.constant(1.5))
  const property = fc.property(fc.oneof(part, fc.array(part, { minLength: 1, maxLength: 4 })), (key) => {
    expect(keysFrom(showKey(key)).map(encodeKey)).toContain(encodeKey(key))
  })
  fc.assert(property, RUNS)
})

test('a tuple as it is shown is JSON that the command line reads', () => {
  for (const key of [
    ['lot', 7n],
    ['lot', 2n ** 70n],
  ])
    expect(fromPlainJson(PAIR.descriptor, parseExactJson(showKey(key)))).toEqual(key)
})

test('a search does not find the key that a number rounds to', () => {
  expect(keysFrom('9007199254740993')).toEqual(['9007199254740993', 9007199254740993n])
  expect(keysFrom('["a", 9007199254740993]', PAIR.descriptor)).toContainEqual(['a', 9007199254740993n])
})

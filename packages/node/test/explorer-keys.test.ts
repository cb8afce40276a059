import { expect, test } from '@jest/globals'
import { t } from '@psephos/contract'
import { keysFrom, prefixFrom } from '../src/explorer/shared/keys.js'

const PAIR = t.tuple(t.string(), t.bigint())

test.each([
  ['12', t.string(), '12'],
  ['[1]', t.string(), '[1]'],
  ['12', t.int(), 12],
  ['9007199254740993', t.bigint(), 9007199254740993n],
  ['a', PAIR, 'a'],
  ['["a", 5]', PAIR, ['a', 5n]],
  ['["a", "9007199254740993"]', PAIR, ['a', 9007199254740993n]],
  ['[5]', t.unknown(), [5]],
])('%s is typed as the schema says (%#)', (typed, { descriptor }, prefix) => {
  expect(prefixFrom(typed, descriptor)).toEqual(prefix)
})

test.each([
  ['9007199254740993', t.number(), /would be read as/],
  ['["a", 9007199254740993]', PAIR, /put it in quotes/],
  ['1.5', t.bigint(), /expected a whole number/],
])('%s is refused (%#)', (typed, { descriptor }, message) => {
  expect(() => prefixFrom(typed, descriptor)).toThrow(message)
})

test('a search does not find the key that a number rounds to', () => {
  expect(keysFrom('9007199254740993')).toEqual(['9007199254740993', 9007199254740993n])
})

import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { parseExactJson } from '../src/values/index.js'

test.each([
  '0',
  '-0',
  '0.0e9',
  '1.50',
  '15E-1',
  '0.1',
  '100',
  '1e21',
  '1000000000000000000000',
  '9007199254740992',
  '5e-324',
])('%s is read as JSON.parse reads it', (text) => expect(parseExactJson(`[${text}]`)).toEqual([JSON.parse(text)]))

test.each([
  ['9007199254740993', ''],
  ['{"value":-9007199254740993}', 'value'],
  ['{"a\\"":"1e999","b":[1,{"c":0.10000000000000000001}]}', 'b[1].c'],
  ['["\\\\",1e400]', '[1]'],
  ['{"tiny":1e-400}', 'tiny'],
  ['{"whole":5.0000000000000001}', 'whole'],
])('%s is refused, with its place', (text, path) => {
  expect(() => parseExactJson(text)).toThrow(
    expect.objectContaining({ path, problem: expect.stringMatching(/would be read as/) }),
  )
})

test('whatever JSON.stringify writes is read back', () => {
  const check = (value) => expect(parseExactJson(JSON.stringify(value))).toEqual(JSON.parse(JSON.stringify(value)))
  fc.assert(fc.property(fc.oneof(fc.jsonValue(), fc.double()), check), { seed: 1, numRuns: 1000 })
})

test('a whole number is read as it was written, or refused', () => {
  const check = (value) => {
    if (Number(value).toLocaleString('en', { useGrouping: false }) === `${value}`)
      expect(parseExactJson(`${value}`)).toBe(Number(value))
    else expect(() => parseExactJson(`${value}`)).toThrow(`${value}`)
  }
  fc.assert(fc.property(fc.bigInt({ min: 2n ** 52n, max: 2n ** 58n }), check), { seed: 1, numRuns: 300 })
})

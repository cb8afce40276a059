import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { columns, printable, toJson } from '../src/frame/output.js'

test('text cannot carry an escape, a new line or a change of direction to the terminal', () => {
  expect(printable('ok\x1b[2J\r\n\x9b\u202e投票')).toBe('ok\\u001b[2J\\u000d\\u000a\\u009b\\u202e投票')
})

test('escaping leaves JSON meaning the same', () => {
  const text = fc.string({
    unit: fc.oneof(fc.constantFrom('\\', '\x9b', '\u2028', '\x1b'), fc.string({ unit: 'binary' })),
  })
  fc.assert(
    fc.property(text, (value) => void expect(JSON.parse(printable(toJson(value)))).toBe(value)),
    { seed: 1 },
  )
})

test('bigints and bytes are written exactly', () => {
  expect(toJson({ amount: 2n ** 70n, data: Buffer.from([1, 255]) })).toBe(
    '{"amount":"1180591620717411303424","data":"Af8"}',
  )
})

test('columns line up', () => {
  expect(
    columns([
      ['a', 1, 'x'],
      ['long', 22, undefined],
    ]),
  ).toEqual(['a     1   x', 'long  22'])
})

import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { fieldsCodec as compiled } from '../src/encoding/fields-compiled.js'
import { fieldsCodec as portable } from '../src/encoding/fields.js'
import { remembered } from '../src/encoding/remembered.js'
import { codec, encode } from '../src/index.js'

const anyText = fc.string({ unit: fc.oneof(fc.nat(0x7f), fc.nat(0xffff)).map((code) => String.fromCharCode(code)) })

test('Node and browsers write what JSON.stringify does, and read it back alike', () => {
  const codecs = [codec.text(), codec.list(codec.nullable(codec.integer)), codec.boolean, codec.literal('a"', 7)]
  const values = fc.tuple(anyText, fc.array(fc.option(fc.maxSafeNat())), fc.boolean(), fc.constantFrom('a"', 7))
  const agree = (items, isTuple) => {
    const fields = codecs.map((one, at) => [isTuple ? at : `field${at}`, one])
    const value = isTuple ? items : Object.fromEntries(items.map((item, at) => [`field${at}`, item]))
    for (const make of [compiled, portable]) {
      expect(encode(make(fields, isTuple), value)).toBe(JSON.stringify(items))
      expect(make(fields, isTuple).read(items)).toEqual(value)
    }
  }
  fc.assert(fc.property(values, fc.boolean(), agree), { seed: 1, numRuns: 500 })
})

test('a remembered text stays with its own value, unseen, and not with a copy', () => {
  const named = remembered(codec.record({ name: codec.text() }))
  const value = { name: 'a' }
  expect([value, value, { ...value, name: 'b' }].map((one) => encode(named, one))).toEqual(['["a"]', '["a"]', '["b"]'])
  expect(Reflect.ownKeys(value)).toEqual(['name'])
})

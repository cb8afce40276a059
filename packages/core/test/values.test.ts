import { describe, expect, test } from '@jest/globals'
import fc from 'fast-check'
import {
  checkValue,
  decodeKey,
  decodeValue,
  encodeKey,
  encodeValue,
  fromPlainJson,
  InvalidValue,
  KEY_MAX,
  parseStateKey,
  stateKeyOf,
  toJsonSchema,
  toPlainJson,
} from '../src/index.js'

const RUNS = { seed: 1, numRuns: 1000 }
const text = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ unit: fc.constantFrom(...'\0 !"ab~\x7f\ufeff\uffff漢😀'), maxLength: 4 }),
)
const finite = fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.integer({ min: -20, max: 20 }))
const bigint = fc.oneof(fc.bigInt(), fc.bigInt({ min: -120n, max: 120n }))
const fieldName = fc.oneof(text, fc.constantFrom('$', '$n', '$$n', '$b', '$u', 'constructor', '0', '10', '9'))
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(text, finite, bigint, fc.boolean(), fc.constantFrom(null, '\ud800', -0), fc.uint8Array()),
    fc.array(fc.oneof(tie('value'), fc.constant(undefined)), { maxLength: 4 }),
    fc.dictionary(
      fieldName.filter((name) => name !== '__proto__'),
      tie('value'),
      { maxKeys: 4, noNullPrototype: true },
    ),
  ),
}))

function problemOf(work) {
  try {
    work()
  } catch (error) {
    if (error instanceof InvalidValue) return error
    throw error
  }
}

describe('value text', () => {
  test('gives back what was stored', () => {
    fc.assert(
      fc.property(value, (stored) => void expect(decodeValue(encodeValue(stored))).toEqual(stored)),
      RUNS,
    )
  })

  test('is the same whatever the order of keys', () => {
    expect(encodeValue({ b: 1n, $a: [undefined], a: Uint8Array.of(1, 2), c: undefined })).toBe(
      '{"$$a":[{"$u":0}],"a":{"$b":"AQI"},"b":{"$n":"1"}}',
    )
  })

  test('any JSON is refused, or reads as a value with a text of its own', () => {
    const tagged = fc.dictionary(
      fieldName,
      fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('1', '01', '-0', 0)),
      { maxKeys: 2 },
    )
    fc.assert(
      fc.property(fc.oneof(fc.json(), tagged.map(JSON.stringify), fc.string()), (json) => {
        if (problemOf(() => decodeValue(json))) return
        const canonical = encodeValue(decodeValue(json))
        expect(encodeValue(decodeValue(canonical))).toBe(canonical)
      }),
      RUNS,
    )
  })

  const cycle = { next: [] }
  cycle.next.push(cycle)
  test.each([
    [{ a: [1, NaN] }, 'a[1]', /NaN/],
    [{ when: new Date(0) }, 'when', /Date/],
    [{ 'a b': new Map() }, '["a b"]', /Map/],
    [[new (class Money {})()], '[0]', /Money/],
    [{ a: new Uint16Array(1) }, 'a', /Uint16Array/],
    [{ a: { f() {} } }, 'a.f', /function/],
    [JSON.parse('{"__proto__":1}'), '__proto__', /__proto__/],
    [{ n: 10n ** 1000n }, 'n', /1000 digits/],
    [{ a: Object.create(Object.assign(Object.create(null), { inherited: 1 })) }, 'a', /plain data/],
    [cycle, expect.stringMatching(/^next\[0\]\.next/), /contains itself/],
  ])('refuses what it cannot store faithfully, with its path: %#', (stored, path, message) => {
    expect(problemOf(() => encodeValue(stored))).toMatchObject({ path, message: expect.stringMatching(message) })
  })

  test.each([
    '{"$n":"01"}',
    '{"$n":"-0"}',
    '{"$n":5}',
    '{"$b":"AQJ"}',
    '{"$b":"AQI="}',
    '{"$x":1}',
    '1e999',
    '{"__proto__":{}}',
  ])('refuses to read %s', (json) => expect(problemOf(() => decodeValue(json))).toBeDefined())

  test('reads exactly as deep as it writes', () => {
    const nest = (depth, inner) => (depth === 0 ? inner : [nest(depth - 1, inner)])
    for (const inner of [1n, undefined, Uint8Array.of(1)]) {
      expect(decodeValue(encodeValue(nest(64, inner)))).toEqual(nest(64, inner))
      expect(problemOf(() => encodeValue(nest(65, inner)))).toBeDefined()
    }
    expect(problemOf(() => decodeValue('['.repeat(65) + ']'.repeat(65)))).toBeDefined()
    expect(problemOf(() => decodeValue('['.repeat(500_000) + ']'.repeat(500_000)))).toBeDefined()
  })
})

describe('keys', () => {
  const part = fc.oneof(
    text,
    finite.map((number) => number + 0),
    bigint,
    fc.boolean(),
  )
  const key = fc.oneof(part, fc.array(part, { minLength: 1, maxLength: 3 }))
  const rank = (item) => ['boolean', 'number', 'bigint', 'string'].indexOf(typeof item)
  const sign = (a, b) => (a < b ? -1 : a > b ? 1 : 0)
  const compareParts = (a, b) =>
    sign(rank(a), rank(b)) || (typeof a === 'string' ? Buffer.compare(Buffer.from(a), Buffer.from(b)) : sign(a, b))
  function compare(a, b) {
    const [left, right] = [[a].flat(), [b].flat()]
    const orders = left.slice(0, right.length).map((item, index) => compareParts(item, right[index]))
    return orders.find(Boolean) || sign(left.length, right.length) || sign(Array.isArray(a), Array.isArray(b))
  }

  test('decode back, and stay within Latin-1', () => {
    fc.assert(
      fc.property(key, (given) => {
        expect(parseStateKey(stateKeyOf('c', 't', given))).toEqual({ contract: 'c', table: 't', key: given })
        expect([...encodeKey(given)].every((character) => character >= ' ' && character < KEY_MAX)).toBe(true)
      }),
      RUNS,
    )
  })

  test('sort in natural order', () => {
    fc.assert(
      fc.property(fc.array(key, { maxLength: 30, size: 'max' }), (keys) => {
        expect(keys.map(encodeKey).sort().map(decodeKey)).toEqual(keys.toSorted(compare))
      }),
      { ...RUNS, numRuns: 500 },
    )
  })

  test.each([[[]], [NaN], [null], [undefined], [{}], [['a', ['b']]], ['\ud800']])('%p is no key', (given) => {
    expect(problemOf(() => encodeKey(given))).toBeDefined()
  })

  test("the protocol's keys and the entries of an index are not rows", () => {
    expect(['!epoch', "!marker/a/'b", "c/t.index.1/'a "].map(parseStateKey)).toEqual([undefined, undefined, undefined])
  })
})

describe('plain JSON', () => {
  const line = {
    type: 'object',
    fields: { amount: { type: 'bigint', min: '1' }, scan: { type: 'optional', of: { type: 'bytes' } } },
  }
  const order = { type: 'object', fields: { lines: { type: 'array', of: line } } }

  test('takes its types from the schema, and 2^256 survives', () => {
    const typed = { lines: [{ amount: 2n ** 256n, scan: Uint8Array.of(255) }, { amount: 5n }] }
    expect(fromPlainJson(order, JSON.parse(JSON.stringify(toPlainJson(typed))))).toEqual(typed)
    expect(fromPlainJson(line, { amount: 5, scan: null })).toEqual({ amount: 5n })
  })

  test.each([
    [2 ** 60, /put it in quotes/],
    ['1.5', /whole number/],
    ['0x10', /whole number/],
    ['', /whole number/],
    ['0', /at least 1/],
    [undefined, /got nothing/],
  ])('refuses the amount %p', (amount, message) => {
    const problem = problemOf(() => fromPlainJson(order, { lines: [{ amount }] }))
    expect(problem).toMatchObject({ path: 'lines[0].amount', message: expect.stringMatching(message) })
  })

  test('bytes read back as commands print them and as the explorer shows them', () => {
    const likeHex = fc.stringMatching(/^(0x)?[0-9a-fA-Fx-]{0,40}$/).map((text) => Buffer.from(text, 'base64url'))
    const property = fc.property(fc.oneof(fc.uint8Array(), likeHex), (given) => {
      const [bytes, hex] = [new Uint8Array(given), Buffer.from(given).toString('hex')]
      const printed = toPlainJson(bytes)
      for (const text of [printed, `0x${hex}`, `0X${hex.toUpperCase()}`])
        expect(fromPlainJson({ type: 'bytes' }, text)).toEqual(bytes)
      expect(Buffer.from(printed, 'base64url').toString('hex')).toBe(hex)
    })
    fc.assert(property, RUNS)
    expect(toPlainJson([Uint8Array.of(0), new Uint8Array(32)])).toEqual(['AA==', 'A'.repeat(43)])
  })

  test.each([
    ['ab'.repeat(32), /could be hex or base64url/],
    ['DEADBEEF', /could be hex or base64url/],
    ['a0'.repeat(32).slice(1), /could be hex or base64url/],
    ['123e4567-e89b-12d3-a456-426614174000', /could be hex or base64url/],
    ['0xabc', /two hex digits for each byte/],
    ['0xabcdeo', /two hex digits for each byte/],
    ['0x12ab…', /expected bytes, as 0x and hex digits or as base64url/],
  ])('refuses the bytes %p', (scan, message) => {
    const problem = problemOf(() => fromPlainJson(line, { amount: 1, scan }))
    expect(problem).toMatchObject({ path: 'scan', message: expect.stringMatching(message) })
  })

  test('bounds on a bigint are exact', () => {
    const schema = { type: 'bigint', max: `${2n ** 256n}` }
    expect(problemOf(() => checkValue(schema, 2n ** 256n))).toBeUndefined()
    expect(problemOf(() => checkValue(schema, 2n ** 256n + 1n))).toBeDefined()
  })

  test('has a JSON Schema', () => {
    expect(toJsonSchema(line)).toMatchObject({
      required: ['amount'],
      properties: { amount: { type: 'string' } },
      additionalProperties: false,
    })
  })
})

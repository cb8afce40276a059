import { expect, test } from '@jest/globals'
import { Form } from '@psephos/contract/calls'
import { encodeValue } from '@psephos/core'
import fc from 'fast-check'
import { createEngine, createFuel } from '../src/engine/index.js'
import { TRADER } from './probes.js'

const trader = (await createEngine()).load(TRADER)
const run = (source, host = (_, a) => a, fuel = undefined) => trader.call(`0${JSON.stringify(source)}`, host, fuel)
const printed = (source) => run(`host(${Form.echo + Form.a}, ${source})`).output

const text = fc.string({
  unit: fc.oneof(fc.nat(127), fc.nat(255), fc.nat(0xffff)).map((code) => String.fromCharCode(code)),
})
const key = fc.oneof(text, fc.constantFrom('$', '$n', '$$b', '0', '7', '10', '4294967295', 'length'))
const edge = fc
  .tuple(fc.constantFrom(31n, 32n, 63n, 64n, 96n), fc.bigInt(-2n, 2n), fc.constantFrom(1n, -1n))
  .map(([bits, offset, sign]) => sign * 2n ** bits + offset)
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, edge, fc.bigInt(), fc.integer(), fc.double({ noNaN: true, noDefaultInfinity: true })),
    fc.constantFrom(true, false, null, undefined, -0, 0n),
    fc.array(tie('value')),
    fc.dictionary(key, tie('value')),
  ),
}))

/** Source that makes the same value, with no help from the engine. */
function literal(given) {
  if (typeof given === 'bigint') return `${given}n`
  if (Array.isArray(given)) return `[${given.map(literal).join()}]`
  if (typeof given !== 'object' || given === null) return given === undefined ? 'undefined' : encodeValue(given)
  return `{${Object.entries(given).map(([name, item]) => `${JSON.stringify(name)}: ${literal(item)}`)}}`
}

const SAME = `const same = (a, b) => typeof a !== 'object' || a === null ? Object.is(a, b) :
  Object.getPrototypeOf(a) === Object.getPrototypeOf(b) && Object.keys({ ...a, ...b }).every((key) => same(a[key], b[key]));`

test('the engine prints plain data as encodeValue does, and builds what the guest would', () => {
  const crosses = (given) => {
    const expected = encodeValue(given)
    expect(printed(literal(given))).toBe(expected)
    expect(run(`${SAME} same(${literal(given)}, trade())`, () => expected).output).toBe('true')
  }
  fc.assert(fc.property(value, crosses), { seed: 1, numRuns: 400 })
})

test.each([
  ['{ b: 1, [Symbol()]: 2, a: undefined }', '{"b":1}'],
  ['((o) => (delete o.b, o))({ a: 1, b: 2, c: 3 })', '{"a":1,"c":3}'],
  ['Object.defineProperty({}, "hidden", { value: 1 })', '{}'],
  ['Object.assign(Object.create(null), { a: 1 })', '{"a":1}'],
  ['Object.assign([1], { extra: 2 })', '[1]'],
])('the engine prints %s itself', (source, output) => expect(printed(source)).toBe(output))

test.each([
  '{ get a() { return 1 } }',
  'new Proxy({}, {})',
  'new (class A {})()',
  '[new Map()]',
  '[1, , 2]',
  'Object.assign([1], { length: 3 })',
  '[NaN]',
  '1 / 0',
  'Symbol()',
  '() => 1',
  '10n ** 1000n',
  'JSON.parse(\'{"__proto__":1}\')',
  '((a) => (a[0] = a))([])',
  '{ a: Uint8Array.of(1) }',
])('the guest prints %s', (source) => expect(printed(source)).toBe('"by the guest"'))

test('what is built can be changed, and is freed', () => {
  const row = () => '{"a":[1,{"$b":"AQI"}],"b":{"$n":"99999999999"},"c":"text"}'
  const source = 'const r = trade(); r.a.push(r.a[1][1]); r.b++; delete r.c; Object.values(r).join(";")'
  expect(run(source, row).output).toBe('1,1,2,2;100000000000')
  const large = () => `{"${'k'.repeat(100)}":["${'v'.repeat(20_000)}"]}`
  expect(run('for (let i = 0; i < 4000; i++) trade(); 1', large, createFuel(1e9)).output).toBe('1')
})

test('a refusal is thrown where the guest asked', () => {
  expect(run('try { trade() } catch (error) { error }', () => '!no').output).toBe('!no')
})

test.each(['', 'x', '{"$n":"1x"}', '[{"$n":1}]', '{"$b":1}', '{"$b":"*"}', '['.repeat(9999) + ']'.repeat(9999)])(
  'text that is no value ends the call, and never reaches the host (%#)',
  (given) => expect(run(`host(${Form.echo + Form.answer}, ${JSON.stringify(given)})`).error.name).toBe('TypeError'),
)

test('printing is held to the limits on fuel and depth', () => {
  const wide = 'let a = ["a".repeat(100)]; for (let i = 0; i < 60; i++) a = [a, a]; for (;;) trade(a)'
  expect(run(wide)).toMatchObject({ reason: 'fuel' })
  expect(run('const o = { get toJSON() { trade(o) } }; trade(o)')).toMatchObject({ reason: 'depth' })
})

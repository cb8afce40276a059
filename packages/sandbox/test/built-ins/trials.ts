/**
 * A script that runs both in the sandbox and in Node. `names()` lists every built-in that it can reach, and
 * `attempt(name, n)` makes that one's nth trial and describes the result. Errors count by their type alone.
 */
export const TRIALS = String.raw`
const { getPrototypeOf: parentOf, getOwnPropertyDescriptor: describe, ownKeys } = Reflect
const isObject = (value) => Object(value) === value
const SAMPLES = {
  Array: () => [3, 1, , 'b', [2], undefined, 1], String: () => ' aB, ä😀a ', Number: () => 1234.5625, BigInt: () => -(2n ** 70n),
  Boolean: () => true, Symbol: () => Symbol.iterator, Object: () => ({ a: 1, b: [2] }), Date: () => new Date(1234567890123),
  RegExp: () => /(?<x>a)|b/dgi, Map: () => new Map([[1, 2], ['a', 3]]), Set: () => new Set([1, 'a']), WeakMap: () => new WeakMap(),
  WeakSet: () => new WeakSet(), ArrayBuffer: () => new ArrayBuffer(8, { maxByteLength: 16 }), WeakRef: () => new WeakRef({ a: 1 }),
  SharedArrayBuffer: () => new SharedArrayBuffer(8, { maxByteLength: 16 }), Function: () => function sum(a, b) { return a + b },
  DataView: () => new DataView(Uint8Array.from({ length: 12 }, (_, at) => 23 * at).buffer), Promise: () => new Promise(() => {}),
  FinalizationRegistry: () => new FinalizationRegistry(() => {}), Error: () => new Error('a'), TextEncoder: () => new TextEncoder(),
  TextDecoder: () => new TextDecoder(), TypedArray: () => Int16Array.of(3, -1, 20, 3), Iterator: () => [1, 2, 3].values(),
  ArrayIterator: () => [1].entries(), StringIterator: () => '😀'[Symbol.iterator](), MapIterator: () => SAMPLES.Map().entries(),
  SetIterator: () => SAMPLES.Set().values(), RegExpIterator: () => 'a'.matchAll(/a/g),
  Generator() { const started = (function* () { try { yield 1; yield 2 } catch {} })(); started.next(); return started },
}
const HIDDEN = { TypedArray: parentOf(Int8Array), Iterator: globalThis.Iterator ?? { prototype: parentOf(parentOf([].keys())) } }
for (const name of ['Array', 'String', 'Map', 'Set', 'RegExp']) HIDDEN[name + 'Iterator'] = { prototype: parentOf(SAMPLES[name + 'Iterator']()) }
HIDDEN.Generator = { prototype: parentOf(parentOf(SAMPLES.Generator())) }

const ARGUMENTS = () => [
  [], [0], [1], [-1], [2], [0.5], [-2.5], [NaN], [16], [36], [1e21], [null], [true], [5n], ['a'], [''], ['12.5e1px'], ['NFD'], ['de'], [SAMPLES.String()],
  ['%C3%A4 ü&'], ['2020-02-29T10:00+01:00'], ['{"a":[1,-0,1e400]}'], ['number'], ['__proto__'], [1, 2], [1, -1], [0, 5n], [2, true], [64, -1n], [32, 2n ** 31n],
  [1, 2, 3], [2020, 1, 30, 25], ['a', 1], ['a', '$&$1'], ['z', 'de'], [12, 'xy'], [/a/g], [/(a)/gi, '<$1>'], [[2, 1]], [[[1, 2]]], [{ a: 1 }],
  [{ a: 1 }, 'a'], [{ a: 1 }, 'b', { value: 2 }], [{}, { b: { value: 2 } }], [{}, null], [{ raw: ['a', 'b'] }, 1], [Symbol.for('a')], [(a) => a > 1],
  [(a, b) => a - b], [(a, b) => a + b, 1], [(a) => [a, a]], ['a', () => 1], [class {}, [1, 2]], [(a, b) => a - b, null, [1, 2]], [[1, 2], (a) => a % 2],
  [new Set([1, 2])], [Uint8Array.of(195, 164)], ['aä😀', new Uint8Array(5)], [new ArrayBuffer(8)],
]

function show(value, depth = 0) {
  if (typeof value === 'function') return 'function'
  if (!isObject(value)) return typeof value + ' ' + (Object.is(value, -0) ? '-0' : String(value))
  const tag = Object.prototype.toString.call(value)
  if (value instanceof Error) return value.name
  if (depth > 3 || value instanceof Promise || value instanceof TextDecoder) return value instanceof TextDecoder ? 'decoder' : tag
  if (value instanceof TextEncoder) return 'encoder'
  let inside = value instanceof Date || value instanceof RegExp ? [value.toJSON?.() ?? String(value)] : Object.entries(value).filter(([key]) => key !== 'stack')
  if (value instanceof DataView) inside = [...new Uint8Array(value.buffer)]
  else if (!Array.isArray(value) && value[Symbol.iterator]) inside = [...value]
  return tag + (value.length ?? '') + '(' + inside.map((item) => show(item, depth + 1)) + ')'
}

const found = new Map()
function visit(owner, path, sample) {
  for (const key of ownKeys(owner)) {
    if (key === 'prototype' && isObject(owner.prototype)) visit(owner.prototype, path + '.prototype', SAMPLES[path])
    else if (key !== 'constructor' && (typeof owner !== 'function' || !['name', 'length', 'arguments', 'caller'].includes(key)))
      found.set(path + '.' + (key.description ?? key), { owner, key, sample: path === 'TypedArray' ? () => Int16Array : sample })
  }
}
for (const name of Object.getOwnPropertyNames(globalThis)) {
  if (name === 'globalThis' || name === '__psephos') continue
  found.set(name, { owner: globalThis, key: name })
  if (!SKIPPED.includes(name) && isObject(globalThis[name])) visit(globalThis[name], name)
}
for (const name in HIDDEN) visit(HIDDEN[name], name)

const names = () => [...found.keys()]
const COUNT = ARGUMENTS().length
function attempt(name, n) {
  const { owner, key, sample } = found.get(name)
  const self = sample?.() ?? owner, values = ARGUMENTS()[n]
  try {
    const { get, value } = describe(owner, key)
    if (typeof value !== 'function') return show(get ? get.call(self) : owner === globalThis ? typeof value : value)
    const isClass = owner === globalThis && /^[A-Z]/.test(key) && (n % 2 || !['Symbol', 'BigInt'].includes(key))
    const result = isClass ? new value(...values) : value.apply(self, values)
    return [result, sample && self, values].map((part) => show(part)).join(' ')
  } catch (error) {
    return 'throws ' + error?.name
  }
}`

/** Each gives many results of one built-in, for `n` from 0 to 299. `next()` is a seeded number from 0 to 1. */
const x = '((next() - 0.3) * Number("1e" + (n % 9 - 4)))'
const big = '(BigInt(Math.floor((next() - 0.5) * 2 ** 53)) << BigInt(n % 90)) / 977n'
const pick = (text: string) => `${JSON.stringify(text.split('|'))}.find((_, at, all) => next() < 1 / (all.length - at))`
const word = `Array.from({ length: n % 4 }, () => next() < 0.5 ? ${pick('a|A|b|B|-|1')} : String.fromCharCode(32 + next() * 95)).join('')`
const letters =
  'String.fromCodePoint(...Array.from({ length: 8 }, (_, at) => (n < 150 ? 0 : 0x1900) + 8 * n + at)).replace(/[\\u019b\\u0264]/g, "")'
const list = '(Array.from({ length: n % 100 }, (_, at) => [Math.floor(next() * 9), at]))'
const MATH =
  'sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log2 log10 log1p sqrt cbrt hypot round fround'

export const SWEEPS = [
  ...MATH.split(' ').map((name) => `Array.from({ length: 10 }, () => Math.${name}(${x}, ${x}))`),
  `[${x}.toFixed(n % 12), (n / 8).toFixed(n % 3), ${x}.toPrecision(1 + n % 20), ${x}.toExponential(n % 20), ${x} * 1e18]`,
  `[${x}.toString(2 ** (1 + n % 5)), Math.floor(next() * 2 ** 53).toString(2 + n % 35)]`,
  `${x}.toString(2 + n % 35)`,
  `parseInt('1234567891011121314151617181920'.slice(0, n % 31) + n, ${pick('10|16|32|36|0')})`,
  `[Number(${x} + '1234567890123'), parseFloat(${x} + 'e' + n), Number(${big}), (n % 11) ** (n % 15), 2 ** (n % 70 - 20)]`,
  `[BigInt.asUintN(n % 130, ${big}), BigInt.asIntN(n % 130, ${big}), BigInt.asUintN(64, BigInt(n - 150)), BigInt.asIntN(n % 70, BigInt(n - 150))]`,
  `((a, b) => [a * b, a / b, a % b, a & b, a | b, a ^ b, ~a, a >> BigInt(n), a ** 3n, a < b, a < Number(a), a.toString(2 + n % 35)])(${big}, ${big})`,
  `${word}.localeCompare(${word})`,
  `((text) => [text.toUpperCase(), text.toLowerCase(), ...['NFC', 'NFD', 'NFKC', 'NFKD'].map((form) => text.normalize(form))])(${letters})`,
  `[/\\p{L}/gu, /[\\p{Lu}--[A-Z]]/gv, /\\p{Script=Greek}/gu, /\\s|\\w/gi, /(?<=(.))\\p{N}/gsu].map((pattern) => ${letters}.replace(pattern, '<$1>'))`,
  `Date.parse(${pick('2024|1969|0001|0050|0100|+012345|-000001')} + ${pick('|-02|-02-29|-02-31|-12-01|-13-01|-00-10|-01-32|/1/2')} + ${pick('|||T10:20| 10:20:30|T23:59:59.9999Z|T00:00:00.5-05:30|T24:00| 01:02Z|T1')})`,
  `((date) => [date, date.toISOString(), date.getDay(), ...[date, date.toUTCString(), date.toDateString(), date.toJSON()].map((text) => Date.parse(text))])(new Date((next() - 0.3) * 5e13))`,
  `${list}.sort((a, b) => a[0] - b[0])`,
  `${list}.sort((a, b) => (a[0] > b[0] ? 1 : -1))`,
  `${list}.toSorted((a, b) => a[0] > b[0])`,
]

export const SWEEP = `

function sweep(source, n) {
  let seed = 1 + n * 7919
  const next = () => (seed = (seed * 48271) % 2147483647) / 2147483647
  next()
  try { return String(new Function('n', 'next', 'return ' + source)(n, next)) } catch (error) { return 'throws ' + error.name }
}`

/**
 * Where QuickJS's built-ins differ from Node's, these make them agree, or end the call with an error that names them.
 * Every call copies their text along with the rest of the image, so their comments stand outside it.
 */
import { EngineOp } from '../engine-op.js'
import { LARGEST_ANGLE, MATH_NAMES } from './math.js'

/** `wrap` replaces a method by `run(original, receiver, values)`. After `refuse`, code of 0.1.0 gets the original. */
const TOOLS = `
const { host } = __psephos
const { apply, construct, defineProperty, getPrototypeOf } = Reflect
const refuse = (what) => halt(what + ' is not available in the sandbox')
const define = (owner, name, value) => defineProperty(owner, name, { value, writable: true, configurable: true })
const wrap = (owner, name, run) => {
  const original = owner[name], { [name]: method } = { [name](...values) { return run(original, this, values) } }
  defineProperty(method, 'length', { value: original?.length ?? 0 })
  define(owner, name, method)
}
const refuseIf = (owner, name, test, what) => wrap(owner, name, (original, self, values) => {
  if (test(self, values)) refuse(what)
  return apply(original, self, values)
})
const always = () => true`

/** QuickJS gives a negative `asUintN`, and rounds in its own way where a radix does not divide a double exactly. */
const NUMBERS = `
wrap(BigInt, 'asUintN', (original, _, [bits, value]) => {
  const result = original(bits, value)
  return result < 0n ? result + (1n << BigInt(Math.trunc(bits))) : result
})
const rounds = (radix) => radix > 2 && radix !== 10 && (radix & radix - 1) !== 0
refuseIf(Number.prototype, 'toString', (x, values) => rounds(values[0] | 0) && isFinite(x) && !Number.isSafeInteger(+x),
  'toString of a fraction or an unsafe integer, in this radix,')
wrap(globalThis, 'parseInt', (original, _, values) => {
  const result = original(values[0], values[1])
  if (Math.abs(result) >= 2 ** 53 && rounds(values[1] | 0)) refuse('parseInt of an unsafe integer, in this radix,')
  return result
})
Number.parseInt = parseInt
const mathOf = (place, name) => (original, _, values) => {
  const numbers = name === 'hypot' ? Float64Array.of(place, ...values) : Float64Array.of(place, values[0])
  if ((name !== 'sin' && name !== 'cos') || !(Math.abs(numbers[1]) > ${LARGEST_ANGLE}))
    return new Float64Array(host(${EngineOp.math}, numbers.buffer))[0]
  if (isFinite(numbers[1])) refuse('Math.' + name + ' of an angle over ${LARGEST_ANGLE}')
  return original(numbers[1])
}
;${JSON.stringify(MATH_NAMES)}.forEach((name, place) => wrap(Math, name, mathOf(place, name)))`

/** There is no locale data. Sorting plain names by `localeCompare` is common enough to have its answer. */
const LOCALES = `
define(BigInt.prototype, 'toLocaleString', Object.prototype.toLocaleString)
for (const type of [Number, BigInt, Date])
  for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'])
    if (name in type.prototype) refuseIf(type.prototype, name, always, type.name + '.prototype.' + name)
const isForeign = (locale) => locale !== undefined && locale !== 'en' && locale !== 'en-US'
for (const name of ['toLocaleLowerCase', 'toLocaleUpperCase'])
  refuseIf(String.prototype, name, (_, values) => isForeign(values[0]), name + ' with a locale')
wrap(String.prototype, 'localeCompare', (original, self, values) => {
  const isPlain = self != null && values[2] === undefined && (values[1] === undefined || !isForeign(values[1]))
  const order = isPlain && host(${EngineOp.collate}, typeof self === 'string' ? self : ''.concat(self), typeof values[0] === 'string' ? values[0] : ''.concat(values[0]))
  if (order) return +order
  if (self != null) refuse('localeCompare with a locale, options or text beyond printable ASCII')
  return apply(original, self, values)
})`

const CLOCK = String.raw`([01]\d|2[0-3]):[0-5]\d`
const DAY = String.raw`(0[1-9]|[12]\d|3[01])`
const ISO_DATE = String.raw`^([1-9]\d{3}|0[1-9]\d\d|00\d\d(?=.{6}T)|[+-](?!0{6})\d{6}(?=.{6}T))(-(0[1-9]|1[0-2])(-${DAY}([T ]${CLOCK}(:[0-5]\d(\.\d{1,9})?)?(Z|[+-]${CLOCK})?)?)?)?$`
const MONTH = '(Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)'
const PRINTED_DATE = String.raw`^(Mon|Tue|Wed|Thu|Fri|Sat|Sun)(, ${DAY} ${MONTH}| ${MONTH} ${DAY}) [1-9]\d{3}( ${CLOCK}:[0-5]\d GMT(\+0000( \(Coordinated Universal Time\))?)?)?$`
/** Of the shape of ISO 8601, so that a month 13 is NaN, as a validator expects. */
const ISO_DAY = String.raw`^[1-9]\d{3}-\d\d-\d\d$`

/** Each engine guesses in its own way at other text than ISO 8601 and what a date prints. Text with no digit is no date. */
const DATES = `
const { parse } = Date, { getTime } = Date.prototype
let knownDate
const parseDate = (text) => {
  if (!/\\d/.test(text)) return NaN
  knownDate ??= RegExp(${JSON.stringify(`${ISO_DATE}|${PRINTED_DATE}|${ISO_DAY}`)})
  if (!knownDate.test(text))
    refuse('Date.parse or new Date of text that is not a date in ISO 8601')
  return parse(text)
}
const timeOf = (value) => {
  if (Object(value) === value) {
    try { return apply(getTime, value, []) } catch {}
    value = apply(value[Symbol.toPrimitive] ?? Date.prototype[Symbol.toPrimitive], value, [value[Symbol.toPrimitive] ? 'default' : 'number'])
  }
  return typeof value === 'string' ? parseDate(value) : value
}
wrap(Date, 'parse', (_, __, values) => parseDate(''.concat(values[0])))
globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
  construct: (target, values, subclass) => construct(target, values.length === 1 ? [timeOf(values[0])] : values, subclass),
})
for (const name of ['toString', 'toTimeString'])
  wrap(Date.prototype, name, (original, self) => apply(original, self, []).replace('+0000', '$& (Coordinated Universal Time)'))`

/** From this length on, V8 merges runs. */
const MERGED_LENGTH = 64

/**
 * Both engines sort stably, so they differ only for a comparison that contradicts itself, as `a > b ? 1 : -1` does for
 * equals. A short list is sorted by V8's steps, which are a leading run and then binary insertion. A long one is checked.
 */
const SORTING = `
const { splice } = Array.prototype
const insertAll = (items, compare) => {
  const falls = compare(items[1], items[0]) < 0
  let next = 2
  while (next < items.length && compare(items[next], items[next - 1]) < 0 === falls) next++
  const sorted = items.slice(0, next)
  if (falls) sorted.reverse()
  for (; next < items.length; next++) {
    let low = 0
    for (let high = next; low < high; ) {
      const middle = low + high >> 1
      if (compare(items[next], sorted[middle]) < 0) high = middle
      else low = middle + 1
    }
    apply(splice, sorted, [low, 0, items[next]])
  }
  return sorted
}
const checkOrder = (sorted, compare) => {
  for (let at = 1; at < sorted.length && sorted[at] !== undefined; at++) {
    const a = sorted[at - 1], b = sorted[at], order = Math.sign(compare(a, b)) || 0
    if (a !== b && (order > 0 || (Math.sign(compare(b, a)) || 0) !== -order))
      return refuse('sort or toSorted by a comparison that contradicts itself, or is not 0 for equals,'), sorted
  }
  return sorted
}
const sortChecked = (original, self, values) => {
  const sorted = apply(original, self, values)
  return values[0] === undefined ? sorted : checkOrder(sorted, values[0])
}
const sortList = (original, self, values) => {
  if (typeof values[0] !== 'function' || !(self?.length < ${MERGED_LENGTH})) return sortChecked(original, self, values)
  const items = []
  for (let at = 0; at < self.length; at++) if (self[at] !== undefined) items.push(self[at])
  const result = apply(original, self, [() => 0])
  if (items.length > 1) insertAll(items, values[0]).forEach((item, at) => { result[at] = item })
  return result
}
for (const name of ['sort', 'toSorted']) {
  wrap(Array.prototype, name, sortList)
  wrap(getPrototypeOf(Int8Array).prototype, name, sortChecked)
}`

/** Node collects nothing during a call, where QuickJS frees an object with its last reference. */
const WEAK_REFERENCES = `
const kept = []
globalThis.WeakRef = WeakRef.prototype.constructor = new Proxy(WeakRef, {
  construct: (target, values, subclass) => (kept.push(values), construct(target, values, subclass)),
})
wrap(FinalizationRegistry.prototype, 'register', (original, self, values) => (kept.push(values), apply(original, self, values)))`

/** What Node has and QuickJS lacks, which would otherwise read as undefined. */
const MEMBERS = `
const lastMatch = { get: () => void refuse('RegExp.$1, RegExp.lastMatch or the like'), configurable: true }
for (const name of 'input lastMatch lastParen leftContext rightContext'.split(' ')) defineProperty(RegExp, name, lastMatch)
for (const sign of "123456789_&+\`'") defineProperty(RegExp, '$' + sign, lastMatch)
for (const name of ['anchor', 'fontcolor', 'fontsize', 'link'])
  wrap(String.prototype, name, (original, self, values) => apply(original, self, [''.concat(values[0])]))
define(Error, 'captureStackTrace', (target) => void define(target, 'stack', new Error().stack))
for (const type of [TextEncoder, TextDecoder]) define(type.prototype, 'encoding', 'utf-8')
define(TextEncoder.prototype, 'encodeInto', (text, bytes) => {
  const all = new TextEncoder().encode(text)
  let written = Math.min(all.length, bytes.length)
  while (all[written] >> 6 === 2) written--
  bytes.set(all.subarray(0, written))
  return { read: host(${EngineOp.decodeUtf8}, all.buffer.slice(0, written)).length, written }
})`

export const CONSOLE_METHODS =
  `assert clear count countReset debug dir dirxml error group groupCollapsed groupEnd info log
  table time timeEnd timeLog timeStamp trace warn`.split(/\s+/)

/** It looks at no argument, so what is logged cannot change a result. runtime/console/ finds out what it would print. */
const CONSOLE = `
const log = host.bind(undefined, ${EngineOp.log})
define(globalThis, 'console', Object.fromEntries(${JSON.stringify(CONSOLE_METHODS)}.map((name) => [name, log])))`

/** A function of the prelude's `halt`. */
export const CORRECTIONS = `'use strict';
(halt) => {${[TOOLS, NUMBERS, LOCALES, DATES, SORTING, WEAK_REFERENCES, MEMBERS, CONSOLE].join(';')}}`

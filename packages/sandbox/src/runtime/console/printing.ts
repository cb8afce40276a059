/** A second copy of a program, whose `console` describes its arguments to the host. No result comes from that copy. */
import { Entry } from '@psephos/contract/calls'
import type { Engine, Program } from '../../engine/index.js'

/** Goes with a method's name and the JSON of its arguments' `Shape`s. It is above any table's, and has no `Form`. */
export const PRINT_OP = 2 ** 26

/** How much of a value is described, which is more than Node.js shows by default. */
const DEPTH = 6
const ITEMS = 200

/** What the top level printed is kept until the program is asked to describe itself. */
const PRINTING = `'use strict'; {
  const { host, register } = __psephos
  const { stringify } = JSON
  const fieldsOf = (value, above) => Object.keys(value).slice(0, ${ITEMS}).map((key) => {
    try { return [key, shapeOf(value[key], above)] } catch { return [key, ['label', '[Getter]']] }
  })
  const shapeOf = (value, above) => {
    const type = typeof value
    if (type === 'function') return ['label', '[Function]']
    if (type === 'symbol' || type === 'undefined' || value === null) return ['label', String(value)]
    if (type !== 'object') return [type, Object.is(value, -0) ? '-0' : String(value)]
    if (above.includes(value)) return ['label', '[Circular]']
    if (value instanceof Date) return ['date', String(value.getTime())]
    if (value instanceof Error || value instanceof RegExp) return ['label', String(value)]
    if (above.length === ${DEPTH}) return ['label', Array.isArray(value) ? '[Array]' : '[Object]']
    const inner = [...above, value]
    const itemsOf = (items) => items.slice(0, ${ITEMS}).map((item) => shapeOf(item, inner))
    if (value instanceof Uint8Array) return ['bytes', [...value.subarray(0, ${ITEMS})], value.length]
    if (value instanceof Map || value instanceof Set) return [value instanceof Map ? 'map' : 'set', itemsOf([...value])]
    if (Array.isArray(value)) return ['array', itemsOf(value), value.length]
    if (typeof value.toJSON === 'function' && Object.getPrototypeOf(value) !== Object.prototype)
      return ['label', String(value.toJSON())]
    return ['object', fieldsOf(value, inner)]
  }
  let early = [], isPrinting = false
  for (const method of Object.keys(console)) console[method] = (...values) => {
    if (isPrinting) return
    isPrinting = true
    const shapes = stringify(values.map((value) => {
      try { return shapeOf(value, []) } catch { return ['label', '[Object]'] }
    }))
    isPrinting = false
    if (early) early.push([method, shapes])
    else host(${PRINT_OP}, method, shapes)
  }
  __psephos.register = (entry, library) => register((...input) => {
    const printed = early
    early = undefined
    if (input[0] !== ${Entry.describe}) return entry(...input)
    for (const [method, shapes] of printed) host(${PRINT_OP}, method, shapes)
    return ''
  }, library)
}`

export function withPrinting(engine: Engine, script: string): (() => Program) | undefined {
  if (!script.includes('console')) return undefined
  let program: Program | undefined
  return () => (program ??= engine.load(`${PRINTING};${script}`))
}

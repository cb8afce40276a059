// Reads a guest's value in place and gives its value text, which is many times faster than the guest can print it.
import { UNDEFINED_TEXT, VALUE_LIMITS } from '@psephos/core/values'
import type { Pointer } from './exports.js'
import type { Interpreter } from './interpreter.js'
import { COSTS } from './limits.js'
import { INDEX_ATOM, readBigint, readFloat, stringAt, Tag, VALUE_BYTES } from './values.js'

/** In words from the start of a `JSContext`, `JSRuntime`, `JSObject`, `JSShape` and `JSString`. */
const Word = {
  classPrototypes: 14,
  atoms: 14,
  kind: 1,
  shape: 5,
  values: 6,
  items: 9,
  itemCount: 10,
  propertyCount: 8,
  prototype: 11,
  properties: 12,
  atomType: 2,
} as const
const Class = { object: 1, array: 2 } as const
/** An array that has no holes and keeps its items side by side. */
const DENSE = 1 << 11
const ENUMERABLE = 1 << 28
/** A getter, or a value that is kept elsewhere or not yet made. */
const INDIRECT = 3 << 30
const STRING_ATOM = 1
const NEEDS_NO_ESCAPE = /^[ !#-[\]-~]*$/
/** Escapes aside. Past this the guest prints, within its own limit on memory. */
const MAX_LENGTH = 8 * 1024 * 1024

/**
 * Gives what `encodeValue` would, for plain data. For all else it gives undefined, and the guest must print the value:
 * only the guest can run a getter or a proxy, and throw an error that has the contract's line.
 */
export class Printer {
  private context!: Pointer
  private runtime!: Pointer
  private lengthLeft = 0

  constructor(
    private readonly interpreter: Interpreter,
    private readonly spend: (fuel: number) => void,
  ) {}

  print(context: Pointer, runtime: Pointer, value: Pointer): string | undefined {
    this.context = context
    this.runtime = runtime
    this.lengthLeft = MAX_LENGTH
    return this.value(value, 0)
  }

  private value(value: Pointer, depth: number): string | undefined {
    const { interpreter } = this
    const payload = interpreter.words[value >> 2]!
    this.spend(COSTS.value)
    if (!this.hasRoom(VALUE_BYTES)) return undefined
    switch (interpreter.words[(value >> 2) + 1]) {
      case Tag.int:
        return `${payload}`
      case Tag.shortBigint:
        return `{"$n":"${payload}"}`
      case Tag.string:
        return this.string(stringAt(interpreter, payload))
      case Tag.object:
        return depth < VALUE_LIMITS.depth ? this.object(payload >> 2, depth + 1) : undefined
      case Tag.boolean:
        return payload === 0 ? 'false' : 'true'
      case Tag.null:
        return 'null'
      case Tag.undefined:
        return UNDEFINED_TEXT
      case Tag.bigint: {
        const digits = readBigint(interpreter, payload)?.toString()
        this.spend((digits?.length ?? 0) * COSTS.digit)
        return digits && this.hasRoom(digits.length) ? `{"$n":"${digits}"}` : undefined
      }
    }
    const number = readFloat(interpreter, value)
    if (!Number.isFinite(number)) return undefined
    this.spend(COSTS.value)
    return Object.is(number, -0) ? '-0' : `${number}`
  }

  private hasRoom(length: number): boolean {
    return (this.lengthLeft -= length) >= 0
  }

  private string(text: string): string | undefined {
    this.spend(text.length)
    if (!this.hasRoom(text.length)) return undefined
    return NEEDS_NO_ESCAPE.test(text) ? `"${text}"` : JSON.stringify(text)
  }

  private object(object: number, depth: number): string | undefined {
    const { words } = this.interpreter
    const kind = words[object + Word.kind]!
    if (kind >>> 16 === Class.array) return kind & DENSE ? this.items(object, depth) : undefined
    if (kind >>> 16 !== Class.object) return undefined
    const shape = words[object + Word.shape]! >> 2
    const prototype = words[shape + Word.prototype]!
    const plain = words[(words[(this.context >> 2) + Word.classPrototypes]! + Class.object * VALUE_BYTES) >> 2]
    return prototype === plain || prototype === 0 ? this.fields(object, shape, depth) : undefined
  }

  private items(array: number, depth: number): string | undefined {
    const { words } = this.interpreter
    const count = words[array + Word.itemCount]!
    const length = words[array + Word.values]! >> 2
    if (words[length] !== count || words[length + 1] !== Tag.int) return undefined
    let text = '['
    for (let index = 0; index < count; index++) {
      const item = this.value(words[array + Word.items]! + index * VALUE_BYTES, depth)
      if (item === undefined) return undefined
      text += index === 0 ? item : `,${item}`
    }
    return `${text}]`
  }

  private fields(object: number, shape: number, depth: number): string | undefined {
    const { words } = this.interpreter
    const fields: [name: string, value: Pointer][] = []
    const count = words[shape + Word.propertyCount]!
    this.spend(count * COSTS.field)
    for (let index = 0; index < count; index++) {
      const flags = words[shape + Word.properties + 2 * index]!
      const name = flags & ENUMERABLE ? this.nameOf(words[shape + Word.properties + 2 * index + 1]!) : undefined
      if (name === undefined) continue
      if (flags & INDIRECT || name === '__proto__') return undefined
      const value = words[object + Word.values]! + index * VALUE_BYTES
      if (words[(value >> 2) + 1] !== Tag.undefined) fields.push([name, value])
    }
    let text = ''
    for (const [name, value] of fields.sort(([a], [b]) => (a < b ? -1 : 1))) {
      const key = this.string(name[0] === '$' ? `$${name}` : name)
      const item = this.value(value, depth)
      if (key === undefined || item === undefined) return undefined
      text += `${text === '' ? '' : ','}${key}:${item}`
    }
    return `{${text}}`
  }

  /** Undefined for a symbol, and for a property that was deleted. */
  private nameOf(atom: number): string | undefined {
    if (atom & INDEX_ATOM) return `${atom & ~INDEX_ATOM}`
    const { words } = this.interpreter
    const string = words[(words[(this.runtime >> 2) + Word.atoms]! >> 2) + atom]!
    if (atom === 0 || words[(string >> 2) + Word.atomType]! >>> 30 !== STRING_ATOM) return undefined
    const name = stringAt(this.interpreter, string)
    this.spend(name.length)
    return name
  }
}

// Makes a guest's value from value text, which is many times faster than the guest can parse it.
import { VALUE_LIMITS } from '@psephos/core/values'
import type { Pointer } from './exports.js'
import { threw, type Interpreter } from './interpreter.js'
import { COSTS } from './limits.js'
import { allocateBigint, allocateString, box, floatWords, INDEX_ATOM, Tag } from './values.js'

const BIGINT_START = '{"$n":"'
const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/
const DIGITS = new RegExp(`^-?\\d{1,${VALUE_LIMITS.bigintDigits}}$`)
/** The replica wraps stored values, in a page of rows for one. */
const MAX_DEPTH = VALUE_LIMITS.depth + 8

/** The replica's answers are value text. But a guest may ask for any text to be built, and must get a result. */
function notValueText(): never {
  throw threw('TypeError', 'expected value text')
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    if ((error as Error).name !== 'SyntaxError') throw error
    notValueText()
  }
}

export class Builder {
  private context!: Pointer
  private runtime!: Pointer
  /** The second half of the value whose first was last returned. */
  private tag = 0

  constructor(
    private readonly interpreter: Interpreter,
    private readonly spend: (fuel: number) => void,
    /** Gives a Uint8Array that the guest owns. */
    private readonly newBytes: (base64: string) => Pointer,
  ) {}

  /** Returns a value that the guest owns. */
  build(context: Pointer, runtime: Pointer, text: string): Pointer {
    this.context = context
    this.runtime = runtime
    this.spend(text.length * COSTS.parsedCharacter)
    const payload = this.text(text)
    return box(this.interpreter, payload, this.tag)
  }

  /** Numbers and amounts are the commonest values, and this spares them the parser. */
  private text(text: string): number {
    if (text.startsWith(BIGINT_START)) return this.bigint(text.slice(BIGINT_START.length, -2))
    return this.value(SHORT_INTEGER.test(text) ? Number(text) : parse(text), 0)
  }

  private made(tag: number, payload: number): number {
    this.tag = tag
    return payload
  }

  private value(json: unknown, depth: number): number {
    this.spend(COSTS.value)
    if (typeof json === 'number') {
      return Object.is(json, json | 0) ? this.made(Tag.int, json | 0) : this.made(...floatWords(json))
    }
    if (typeof json === 'string') return this.made(Tag.string, allocateString(this.interpreter, this.runtime, json))
    if (typeof json === 'boolean') return this.made(Tag.boolean, Number(json))
    if (json === null) return this.made(Tag.null, 0)
    if (depth > MAX_DEPTH) notValueText()
    return Array.isArray(json) ? this.array(json, depth + 1) : this.object(json as Record<string, unknown>, depth + 1)
  }

  private bigint(digits: unknown): number {
    if (typeof digits !== 'string' || !DIGITS.test(digits)) notValueText()
    this.spend(digits.length * COSTS.digit)
    const number = Number(digits)
    if (number === (number | 0)) return this.made(Tag.shortBigint, number | 0)
    return this.made(Tag.bigint, allocateBigint(this.interpreter, this.runtime, BigInt(digits)))
  }

  private array(items: unknown[], depth: number): number {
    const { context, interpreter } = this
    const array = interpreter.exports.newArray(context)
    for (let index = 0; index < items.length; index++) {
      const payload = this.value(items[index], depth)
      interpreter.exports.define(context, array, index | INDEX_ATOM, payload, this.tag)
    }
    return this.made(Tag.object, array)
  }

  private object(fields: Record<string, unknown>, depth: number): number {
    const { context, interpreter } = this
    const { exports } = interpreter
    const names = Object.keys(fields)
    if (names[0] === '$n') return this.bigint(fields.$n)
    if (names[0] === '$u') return this.made(Tag.undefined, 0)
    if (names[0] === '$b') return this.bytes(fields.$b)
    const object = exports.newObject(context)
    for (const name of names) {
      const payload = this.value(fields[name], depth)
      const string = allocateString(interpreter, this.runtime, name[0] === '$' ? name.slice(1) : name)
      exports.define(context, object, exports.newAtom(context, string), payload, this.tag)
    }
    return this.made(Tag.object, object)
  }

  private bytes(base64: unknown): number {
    if (typeof base64 !== 'string') notValueText()
    const { exports, words } = this.interpreter
    const value = this.newBytes(base64)
    const payload = this.made(words[(value >> 2) + 1]!, words[value >> 2]!)
    exports.free(value)
    return payload
  }
}

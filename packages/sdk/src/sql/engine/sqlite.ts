/** One instance of SQLite, and how values and callbacks cross into it. */
// @ts-expect-error -- Emscripten's loader has no types
import instantiate from '@journeyapps/wa-sqlite/dist/wa-sqlite-async.mjs'
import { fractionOf, pack, unpack, type Fraction, type Numeric } from '../numbers.js'
import sqliteWasm from './wasm.prebuilt.js'

/**
 * Inside SQLite a bigint is an INTEGER and a number a REAL, so each keeps its type and they still compare exactly. What
 * fits neither is TEXT that begins with a byte that UTF-8 never has. That puts a large bigint after all smaller ones.
 */
export type Value = null | string | Uint8Array | Numeric

export const OK = 0
const ERROR = 1
const [INTEGER, REAL, TEXT, BLOB] = [1, 2, 3, 4]
const PACKED = 0xff
const TRANSIENT = -1
const INT64 = 2n ** 63n

/** The C functions take and give numbers. A 64-bit argument is two. */
type Exports = Record<`_${string}`, (...args: number[]) => number>
type Module = { [Name in keyof Exports]: Exports[Name] } & {
  HEAPU8: Uint8Array
  HEAP32: Int32Array
  UTF8ToString(pointer: number): string
  setValue(pointer: number, value: number, type: 'double'): void
  addFunction(callback: (...args: number[]) => number | void, signature: string): number
  handleAsync(start: () => Promise<number>): number
  ccall(name: string, result: 'number', types: string[], args: number[]): number | Promise<number>
}

const encoder = new TextEncoder()
const decoder = new TextDecoder('utf-8', { ignoreBOM: true })
let compiled: Promise<WebAssembly.Module> | undefined

async function compile(): Promise<WebAssembly.Module> {
  const text = atob(await sqliteWasm())
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))
  return WebAssembly.compile(await new Response(unzipped).arrayBuffer())
}

export class Sqlite {
  /** Why a callback failed. SQLite itself is told only that it did. */
  failure: { error: unknown } | undefined
  /** Is told of each bigint below −2^63, which SQLite would sort among the largest. */
  onMisfit = (): void => {}
  #scratch = { pointer: 0, size: 0 }
  #isSuspended = false

  private constructor(readonly module: Module) {}

  static async create(): Promise<Sqlite> {
    const wasm = await (compiled ??= compile())
    const instantiateWasm = (imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void): void =>
      void WebAssembly.instantiate(wasm, imports).then(done, fail)
    let fail!: (error: unknown) => void
    const failed = new Promise<never>((_, reject) => (fail = reject))
    return new Sqlite(await Promise.race([instantiate({ instantiateWasm }), failed]))
  }

  /** Calls `sqlite3_` and this name. */
  call(name: string, ...args: number[]): number {
    return this.module[`_sqlite3_${name}`]!(...args)
  }

  int(pointer: number): number {
    return this.module.HEAP32[pointer >> 2]!
  }

  setInt(pointer: number, value: number): void {
    this.module.HEAP32[pointer >> 2] = value
  }

  /** Zeroed, and for the caller to `_free`. */
  allocate(size: number): number {
    const pointer = this.module._malloc!(size)
    this.module.HEAPU8.fill(0, pointer, pointer + size)
    return pointer
  }

  /** A C string that lasts until the next text or bytes are passed in. */
  string(text: string): number {
    this.#write(text, 0)
    return this.#scratch.pointer
  }

  /** A C string for the caller to `_free`. */
  lastingString(text: string): number {
    const pointer = this.string(text)
    this.#scratch = { pointer: 0, size: 0 }
    return pointer
  }

  /** A C function. If it gives a promise, the statement's step is suspended until that settles. */
  callback(signature: string, run: (...args: number[]) => number | void | Promise<number>, onError = ERROR): number {
    const fail = (error: unknown): number => ((this.failure ??= { error }), onError)
    return this.module.addFunction((a, b, c, d, e, f) => {
      // To resume, the stack is built up again, down to this same call.
      if (this.#isSuspended) return ((this.#isSuspended = false), this.module.handleAsync(undefined as never))
      try {
        const result = run(a!, b!, c!, d!, e!, f!)
        if (typeof result !== 'object') return result ?? OK
        this.#isSuspended = true
        return this.module.handleAsync(() => result.catch(fail))
      } catch (error) {
        return fail(error)
      }
    }, signature)
  }

  /** The values of a C array of `sqlite3_value`. */
  values(count: number, array: number): Value[] {
    const values: Value[] = []
    for (let at = 0; at < count; at++) values.push(this.value(this.int(array + 4 * at)))
    return values
  }

  value(pointer: number): Value {
    const { module } = this
    const type = module._sqlite3_value_type!(pointer)
    if (type === REAL) return module._sqlite3_value_double!(pointer)
    if (type === INTEGER) {
      const double = module._sqlite3_value_double!(pointer)
      return BigInt(Number.isSafeInteger(double) ? double : module.UTF8ToString(module._sqlite3_value_text!(pointer)))
    }
    if (type !== TEXT && type !== BLOB) return null
    const start = module._sqlite3_value_blob!(pointer)
    const end = start + module._sqlite3_value_bytes!(pointer)
    const bytes = module.HEAPU8.subarray(start, end)
    if (type === BLOB) return bytes.slice()
    // Bytes that are cast as text may begin so too.
    return (bytes[0] === PACKED ? unpack(decoder.decode(bytes.subarray(1))) : undefined) ?? decoder.decode(bytes)
  }

  /** Gives a function's or a column's value. */
  result(context: number, given: Value): void {
    const { module } = this
    const value = this.#narrowed(given)
    if (value === null) module._sqlite3_result_null!(context)
    else if (typeof value === 'number') module._sqlite3_result_double!(context, value)
    else if (fits(value)) module._sqlite3_result_int64!(context, Number(value & 0xffffffffn), Number(value >> 32n))
    else {
      const length = this.#stage(value)
      const give = isBlob(value) ? module._sqlite3_result_blob! : module._sqlite3_result_text!
      give(context, this.#scratch.pointer, length, TRANSIENT)
    }
  }

  /** Gives SQLite's status. */
  bind(statement: number, index: number, given: Value): number {
    const value = this.#narrowed(given)
    if (value === null) return this.call('bind_null', statement, index)
    if (typeof value === 'number') return this.call('bind_double', statement, index, value)
    if (fits(value)) return this.call('bind_int64', statement, index, Number(value & 0xffffffffn), Number(value >> 32n))
    const length = this.#stage(value)
    return this.call(
      isBlob(value) ? 'bind_blob' : 'bind_text',
      statement,
      index,
      this.#scratch.pointer,
      length,
      TRANSIENT,
    )
  }

  /** A number past 64 bits must meet the bigints of its size. */
  #narrowed(value: Value): Value {
    return typeof value === 'number' && Math.abs(value) >= 2 ** 63 ? fractionOf(value).top : value
  }

  #stage(value: string | Uint8Array | bigint | Fraction): number {
    if (typeof value === 'string') return this.#write(value, 0)
    if (isBlob(value)) {
      this.#reserve(value.length + 1)
      this.module.HEAPU8.set(value, this.#scratch.pointer)
      return value.length
    }
    if (typeof value === 'bigint' && value < 0n) this.onMisfit()
    const length = this.#write(pack(value), 1)
    this.module.HEAPU8[this.#scratch.pointer] = PACKED
    return length
  }

  #write(text: string, offset: number): number {
    this.#reserve(offset + 3 * text.length + 1)
    const { pointer, size } = this.#scratch
    const heap = this.module.HEAPU8
    const length = offset + encoder.encodeInto(text, heap.subarray(pointer + offset, pointer + size)).written
    heap[pointer + length] = 0
    return length
  }

  #reserve(size: number): void {
    if (size <= this.#scratch.size) return
    this.module._free!(this.#scratch.pointer)
    this.#scratch = { pointer: this.module._malloc!(size + 1024), size: size + 1024 }
  }
}

function fits(value: unknown): value is bigint & { fits: true } {
  return typeof value === 'bigint' && value >= -INT64 && value < INT64
}

function isBlob(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value)
}

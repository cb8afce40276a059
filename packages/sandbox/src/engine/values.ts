// QuickJS's C interface cuts strings at NUL and recodes them byte by byte, and has no way to make a bigint. So
// values are read and written in place.
// The layouts are those of quickjs.h and quickjs.c on a 32-bit target, fixed by the hash of quickjs.wasm.
import type { Pointer } from './exports.js'
import type { Interpreter } from './interpreter.js'

/** A `JSValue` is a 32-bit payload and then a 32-bit tag. */
export const VALUE_BYTES = 8
export const Tag = {
  bigint: -9,
  string: -7,
  rope: -6,
  object: -1,
  int: 0,
  boolean: 1,
  null: 2,
  undefined: 3,
  exception: 6,
  shortBigint: 7,
} as const
/** Any other tag is the upper half of a double, less this. */
const FLOAT_TAG_OFFSET = 0x7ff80000 - Tag.bigint + 1
/** The atom of an array's index is the index with this bit. */
export const INDEX_ATOM = 1 << 31

/** A `JSBigInt` is a reference count, a length, then that many words in two's complement, the lowest first. */
const BIGINT_HEADER_WORDS = 2
/** No bigint of this length has too many digits for value text. */
const PLAIN_BIGINT_WORDS = 100

/** A `JSString` is a reference count, a length whose top bit marks UTF-16, two words for atoms, then the text. */
const STRING_HEADER_BYTES = 16
const WIDE = 1 << 31
const BEYOND_LATIN1 = /[\u0100-\uffff]/
/** Up to this length, a loop copies a text sooner than a call into Node does. */
const SHORT_TEXT = 48
/** The same for reading one. */
const SHORT_NAME = 12

/** `JSRuntime.malloc_state` counts blocks and their overhead, and QuickJS subtracts from both when it frees one. */
const MALLOC_COUNT_WORD = 4
const MALLOC_SIZE_WORD = 5
const MALLOC_OVERHEAD_BYTES = 8

/** `JSRuntime.job_list` is a ring of the promise callbacks that are due: a pointer back, then one forward. */
const JOB_LIST_BYTES = 168

/** Forgets the callbacks that are due, and says whether there were any. */
export function dropJobs({ words, memory }: Interpreter, runtime: Pointer): boolean {
  const list = runtime + JOB_LIST_BYTES
  if (words[list >> 2] === list) return false
  memory.mark(list, 8)
  words.fill(list, list >> 2, (list >> 2) + 2)
  return true
}

export function tagOf({ words }: Interpreter, value: Pointer): number {
  return words[(value >> 2) + 1]!
}

export function payloadOf({ words }: Interpreter, value: Pointer): number {
  return words[value >> 2]!
}

/** `string` is the payload of a value with the tag `string`. */
export function stringAt({ words, bytes }: Interpreter, string: Pointer): string {
  const header = words[(string >> 2) + 1]!
  const start = string + STRING_HEADER_BYTES
  if (header & WIDE) return bytes.toString('utf16le', start, start + 2 * (header & ~WIDE))
  if (header > SHORT_NAME) return bytes.toString('latin1', start, start + header)
  let text = ''
  for (let at = start; at < start + header; at++) text += String.fromCharCode(bytes[at]!)
  return text
}

/** A block that QuickJS may free as its own, with a reference count of one. */
function allocate({ exports, words, memory }: Interpreter, runtime: Pointer, sizeBytes: number): Pointer {
  const block = exports.malloc(sizeBytes)
  memory.mark(block, sizeBytes)
  memory.mark(runtime + 4 * MALLOC_COUNT_WORD, 8)
  words[(runtime >> 2) + MALLOC_COUNT_WORD]! += 1
  words[(runtime >> 2) + MALLOC_SIZE_WORD]! += MALLOC_OVERHEAD_BYTES
  words[block >> 2] = 1
  return block
}

/** Gives the payload of a value with the tag `string`. */
export function allocateString(interpreter: Interpreter, runtime: Pointer, text: string): Pointer {
  const { words, bytes } = interpreter
  const { length } = text
  const isWide = BEYOND_LATIN1.test(text)
  const string = allocate(interpreter, runtime, STRING_HEADER_BYTES + (isWide ? 2 * length : length + 1))
  const header = string >> 2
  words[header + 1] = isWide ? length | WIDE : length
  words[header + 2] = 0
  words[header + 3] = 0
  const start = string + STRING_HEADER_BYTES
  if (isWide || length > SHORT_TEXT) bytes.write(text, start, isWide ? 'utf16le' : 'latin1')
  else for (let at = 0; at < length; at++) bytes[start + at] = text.charCodeAt(at)
  if (!isWide) bytes[start + length] = 0
  return string
}

/** Gives the payload of a value with the tag `bigint`, which is for those that do not fit in one word. */
export function allocateBigint(interpreter: Interpreter, runtime: Pointer, value: bigint): Pointer {
  const parts: number[] = []
  for (let rest = value, isWhole = false; !isWhole; rest >>= 32n) {
    const part = BigInt.asIntN(32, rest)
    parts.push(Number(part))
    isWhole = part === rest
  }
  const bigint = allocate(interpreter, runtime, 4 * (BIGINT_HEADER_WORDS + parts.length))
  interpreter.words[(bigint >> 2) + 1] = parts.length
  interpreter.words.set(parts, (bigint >> 2) + BIGINT_HEADER_WORDS)
  return bigint
}

/** Gives undefined for one that may have too many digits. */
export function readBigint({ words }: Interpreter, bigint: Pointer): bigint | undefined {
  const length = words[(bigint >> 2) + 1]!
  if (length > PLAIN_BIGINT_WORDS) return undefined
  const first = (bigint >> 2) + BIGINT_HEADER_WORDS
  let value = BigInt(words[first + length - 1]!)
  for (let at = length - 2; at >= 0; at--) value = (value << 32n) | BigInt(words[first + at]! >>> 0)
  return value
}

const float = new DataView(new ArrayBuffer(8))

/** Gives NaN unless `value` is a double. */
export function readFloat({ words }: Interpreter, value: Pointer): number {
  const tag = words[(value >> 2) + 1]!
  if (tag >= Tag.bigint && tag <= Tag.shortBigint) return NaN
  float.setInt32(0, tag + FLOAT_TAG_OFFSET)
  float.setInt32(4, words[value >> 2]!)
  return float.getFloat64(0)
}

export function floatWords(number: number): [tag: number, payload: number] {
  float.setFloat64(0, number)
  return [(float.getInt32(0) - FLOAT_TAG_OFFSET) | 0, float.getInt32(4)]
}

/** Puts a value on the heap, which is how the C interface takes it. */
export function box({ exports, words, memory }: Interpreter, payload: number, tag: number): Pointer {
  const value = exports.malloc(VALUE_BYTES)
  memory.mark(value, VALUE_BYTES)
  words[value >> 2] = payload
  words[(value >> 2) + 1] = tag
  return value
}

/** Gives undefined unless `value` is an ArrayBuffer. */
export function readBuffer({ exports, bytes }: Interpreter, context: Pointer, value: Pointer): Buffer | undefined {
  const block = exports.QTS_GetArrayBuffer(context, value)
  if (block === 0) return undefined
  const copy = Buffer.from(bytes.subarray(block, block + exports.QTS_GetArrayBufferLength(context, value)))
  exports.free(block)
  return copy
}

/** Returns an ArrayBuffer that the guest owns. */
export function newBuffer({ exports, bytes, memory }: Interpreter, context: Pointer, contents: Uint8Array): Pointer {
  const block = exports.malloc(contents.length)
  memory.mark(block, contents.length)
  bytes.set(contents, block)
  return exports.QTS_NewArrayBuffer(context, block, contents.length)
}

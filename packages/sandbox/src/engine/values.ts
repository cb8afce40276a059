// QuickJS's C interface cuts strings at NUL and recodes them byte by byte, so strings are read and written in place.
// The layouts are those of quickjs.h and quickjs.c on a 32-bit target, fixed by the hash of quickjs.wasm.
import type { Interpreter, Pointer } from './interpreter.js'

/** A `JSValue` is a 32-bit payload and then a 32-bit tag. */
export const VALUE_BYTES = 8
export const Tag = { string: -7, rope: -6, int: 0, exception: 6 } as const

/** A `JSString` is a reference count, a length whose top bit marks UTF-16, two words for atoms, then the text. */
const STRING_HEADER_BYTES = 16
const WIDE = 1 << 31
const BEYOND_LATIN1 = /[\u0100-\uffff]/

/** `JSRuntime.malloc_state` counts blocks and their overhead, and QuickJS subtracts from both when it frees one. */
const MALLOC_COUNT_WORD = 4
const MALLOC_SIZE_WORD = 5
const MALLOC_OVERHEAD_BYTES = 8

/** `JSRuntime.job_list` is a ring of the promise callbacks that are due: a pointer back, then one forward. */
const JOB_LIST_BYTES = 168

/** Forgets the callbacks that are due, and says whether there were any. */
export function dropJobs({ words }: Interpreter, runtime: Pointer): boolean {
  const list = runtime + JOB_LIST_BYTES
  if (words[list >> 2] === list) return false
  words.fill(list, list >> 2, (list >> 2) + 2)
  return true
}

export function tagOf({ words }: Interpreter, value: Pointer): number {
  return words[(value >> 2) + 1]!
}

export function payloadOf({ words }: Interpreter, value: Pointer): number {
  return words[value >> 2]!
}

/** `value` must have the tag `string`. */
export function readString({ words, bytes }: Interpreter, value: Pointer): string {
  const string = words[value >> 2]!
  const header = words[(string >> 2) + 1]!
  const start = string + STRING_HEADER_BYTES
  if (header & WIDE) return bytes.toString('utf16le', start, start + 2 * (header & ~WIDE))
  return bytes.toString('latin1', start, start + header)
}

/** Returns a value that the guest owns. */
export function newString({ exports, words, bytes }: Interpreter, runtime: Pointer, text: string): Pointer {
  const isWide = BEYOND_LATIN1.test(text)
  const string = exports.malloc(STRING_HEADER_BYTES + (isWide ? 2 * text.length : text.length + 1))
  words[(runtime >> 2) + MALLOC_COUNT_WORD]! += 1
  words[(runtime >> 2) + MALLOC_SIZE_WORD]! += MALLOC_OVERHEAD_BYTES

  const header = string >> 2
  words[header] = 1
  words[header + 1] = isWide ? text.length | WIDE : text.length
  words[header + 2] = 0
  words[header + 3] = 0
  const start = string + STRING_HEADER_BYTES
  if (isWide) bytes.write(text, start, 'utf16le')
  else bytes[start + bytes.write(text, start, 'latin1')] = 0

  const value = exports.malloc(VALUE_BYTES)
  words[value >> 2] = string
  words[(value >> 2) + 1] = Tag.string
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
export function newBuffer({ exports, bytes }: Interpreter, context: Pointer, contents: Uint8Array): Pointer {
  const block = exports.malloc(contents.length)
  bytes.set(contents, block)
  return exports.QTS_NewArrayBuffer(context, block, contents.length)
}

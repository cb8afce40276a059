import { SANDBOX_LIMITS } from './limits.js'
import type { CallResult } from './types.js'

/** An address in the interpreter's memory. */
export type Pointer = number

/** The `QTS_` functions are quickjs-emscripten's C interface; the rest are added by the scripts in wasm/. */
export interface Exports {
  initialize(): void
  malloc(sizeBytes: number): Pointer
  free(block: Pointer): void
  QTS_NewRuntime(): Pointer
  QTS_RuntimeSetMaxStackSize(runtime: Pointer, sizeBytes: number): void
  QTS_NewContext(runtime: Pointer, intrinsics: number): Pointer
  QTS_NewFunction(context: Pointer, name: Pointer, length: number, isConstructor: number, id: number): Pointer
  QTS_Eval(context: Pointer, code: Pointer, length: number, file: Pointer, detectModule: number, flags: number): Pointer
  QTS_Call(context: Pointer, callee: Pointer, receiver: Pointer, count: number, values: Pointer): Pointer
  QTS_ResolveException(context: Pointer, value: Pointer): Pointer
  QTS_GetPropNumber(context: Pointer, value: Pointer, index: number): Pointer
  QTS_NewArrayBuffer(context: Pointer, block: Pointer, sizeBytes: number): Pointer
  QTS_GetArrayBuffer(context: Pointer, value: Pointer): Pointer
  QTS_GetArrayBufferLength(context: Pointer, value: Pointer): number
  QTS_GetUndefined(): Pointer
  QTS_FreeValuePointer(context: Pointer, value: Pointer): void
  trackRejections(runtime: Pointer): void
  resetStack(): void
  fuel(): number
  setFuel(fuel: number): void
  depth(): number
  setDepth(bytes: number): void
  staticEnd(): Pointer
  heapStart(): Pointer
  heapEnd(): Pointer
}

/** All of the interpreter's state between two calls. */
export interface Image {
  readonly statics: Uint8Array
  readonly heap: Uint8Array
}

/** What wasm/notices.js has the interpreter tell, in the place of a host call's count of arguments. */
export const Notice = { rejection: -1, undefinedName: -2, largeBigint: -3, manyArguments: -4, largeRegExp: -5 } as const

/** Unwinds the interpreter from inside an import. */
export class Halt {
  constructor(readonly result: CallResult) {}
}

const PAGE_BYTES = 65_536
/** `struct tm` up to and including `tm_gmtoff`, the only field that QuickJS reads. */
const TM_BYTES = 40
const ENOSYS = 52

/** One instance of the metered QuickJS, with a fixed memory and no view of the world but `callHost`. */
export class Interpreter {
  readonly exports: Exports
  readonly bytes: Buffer
  readonly words: Int32Array
  readonly staticEnd: Pointer
  readonly heapStart: Pointer
  /** Unlike `Buffer`'s methods, these check no arguments and pick no encoding. */
  private readonly raw: Uint8Array

  constructor(module: WebAssembly.Module, callHost: (count: number, values: Pointer) => Pointer) {
    const pages = SANDBOX_LIMITS.memoryBytes / PAGE_BYTES
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages })
    this.bytes = Buffer.from(memory.buffer)
    this.raw = new Uint8Array(memory.buffer)
    this.words = new Int32Array(memory.buffer)
    const host = {
      memory,
      callHost: (_context: Pointer, _receiver: Pointer, count: number, values: Pointer) => callHost(count, values),
      growMemory: () => {
        throw new Halt({ kind: 'stopped', reason: 'memory', fuelUsed: 0 })
      },
      now: () => 0,
      localTime: (_seconds: bigint, tm: Pointer) => void this.raw.fill(0, tm, tm + TM_BYTES),
      setTimezone: () => {},
      releaseHostFunction: () => {},
      environmentSize: () => ENOSYS,
      unsupported: () => {
        throw new WebAssembly.RuntimeError('the interpreter aborted')
      },
    }
    this.exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports
    this.staticEnd = this.exports.staticEnd()
    this.heapStart = this.exports.heapStart()
  }

  get heapBytes(): number {
    return this.exports.heapEnd() - this.heapStart
  }

  capture(): Image {
    return {
      statics: this.raw.slice(0, this.staticEnd),
      heap: this.raw.slice(this.heapStart, this.exports.heapEnd()),
    }
  }

  /** Also zeroes what the last call used beyond the image, so not even a read of unset memory can see it. */
  restore({ statics, heap }: Image): void {
    this.raw.fill(0, this.heapStart + heap.length, this.exports.heapEnd())
    this.raw.set(statics, 0)
    this.raw.set(heap, this.heapStart)
    this.exports.resetStack()
  }
}

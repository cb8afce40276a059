import type { Exports, Pointer } from './exports.js'
import { SANDBOX_LIMITS } from './limits.js'
import { Memory, SAVED_BYTES } from './memory.js'
import type { CallResult } from './types.js'

/** What wasm/notices.js has the interpreter tell, in the place of a host call's count of arguments. */
export const Notice = { rejection: -1, undefinedName: -2, largeBigint: -3, manyArguments: -4, largeRegExp: -5 } as const

/** Unwinds the interpreter from inside an import. */
export class Halt {
  constructor(readonly result: CallResult) {}
}

export function threw(name: string, message: string, stack = ''): Halt {
  return new Halt({ kind: 'threw', error: { name, message, stack }, fuelUsed: 0 })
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
  readonly memory: Memory

  constructor(module: WebAssembly.Module, callHost: (count: number, values: Pointer) => Pointer) {
    const pages = (SANDBOX_LIMITS.memoryBytes + SAVED_BYTES) / PAGE_BYTES
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages })
    this.bytes = Buffer.from(memory.buffer)
    this.words = new Int32Array(memory.buffer)
    const host = {
      memory,
      callHost: (_context: Pointer, _receiver: Pointer, count: number, values: Pointer) => callHost(count, values),
      growMemory: () => {
        throw new Halt({ kind: 'stopped', reason: 'memory', fuelUsed: 0 })
      },
      now: () => 0,
      localTime: (_seconds: bigint, tm: Pointer) => {
        this.memory.mark(tm, TM_BYTES)
        this.bytes.fill(0, tm, tm + TM_BYTES)
      },
      setTimezone: () => {},
      releaseHostFunction: () => {},
      environmentSize: () => ENOSYS,
      unsupported: () => {
        throw new WebAssembly.RuntimeError('the interpreter aborted')
      },
    }
    this.exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports
    this.exports.setPages(SANDBOX_LIMITS.memoryBytes / PAGE_BYTES)
    this.memory = new Memory(memory.buffer, this.exports)
  }
}

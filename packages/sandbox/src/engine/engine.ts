import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { ABSENT_GLOBALS, TRIED_ON_LOAD } from './built-ins/absent.js'
import { CORRECTIONS } from './built-ins/corrections.js'
import { createFuel } from './fuel.js'
import { COSTS, SANDBOX_LIMITS } from './limits.js'
import { Machine, NO_HOST, type Allowance, type Snapshot } from './machine.js'
import { mendOldBundle } from './old-bundle.js'
import { PRELUDE } from './prelude.js'
import { LoadError, type CallResult, type Engine, type Fuel, type Host, type Program } from './types.js'

/** WebAssembly memory never shrinks, so a machine whose heap has grown past this is dropped. */
const KEPT_HEAP_BYTES = SANDBOX_LIMITS.imageBytes + 4 * 1024 * 1024

class QuickJsEngine implements Engine {
  /** The machines of the calls under way, outermost first. */
  private readonly running: Machine[] = []
  private readonly idle: Machine[] = []
  private readonly booted: Snapshot

  constructor(
    private readonly module: WebAssembly.Module,
    readonly version: string,
    private readonly isStrict: boolean,
  ) {
    const machine = new Machine(module)
    this.booted = machine.boot(isStrict)
    this.release(machine)
  }

  /** Loading has a budget of its own: whether a program is cached must not change the result of a call. */
  load(code: string): Program {
    if (Buffer.byteLength(code) > SANDBOX_LIMITS.codeBytes)
      throw new LoadError({ kind: 'stopped', reason: 'memory', fuelUsed: 0 })
    const fuel = createFuel()
    const machine = this.acquire()
    const mended = this.isStrict ? mendOldBundle(code) : undefined
    // Code of 0.1.0 must still load, or no one could even replace it.
    const isStrict = this.isStrict && mended === undefined
    const allowance = { host: NO_HOST, fuel, stackBytes: SANDBOX_LIMITS.loadStackBytes, isStrict }
    const snapshot = machine.load(this.booted, mended ?? code, allowance)
    this.release(machine)
    if ('kind' in snapshot) throw new LoadError({ ...snapshot, fuelUsed: fuel.used })
    return {
      sizeBytes: snapshot.image.statics.length + snapshot.image.heap.length,
      call: (input, host, fuel = createFuel()) => this.call(snapshot, input, host, fuel),
      callAlone: (input, host) =>
        this.run(snapshot, input, {
          host,
          fuel: createFuel(),
          stackBytes: SANDBOX_LIMITS.loadStackBytes,
          isStrict: this.isStrict,
        }),
    }
  }

  private call(snapshot: Snapshot, input: string, host: Host, fuel: Fuel): CallResult {
    if (this.running.length > SANDBOX_LIMITS.nestedCalls) return { kind: 'stopped', reason: 'depth', fuelUsed: 0 }
    const outer = this.running.at(-1)
    const stackBytes = outer ? outer.stackLeftBytes - COSTS.nestedCallStackBytes : SANDBOX_LIMITS.stackBytes
    return this.run(snapshot, input, { host, fuel, stackBytes, isStrict: this.isStrict })
  }

  private run(snapshot: Snapshot, input: string, allowance: Allowance): CallResult {
    const machine = this.acquire()
    this.running.push(machine)
    try {
      return machine.call(snapshot, input, allowance)
    } finally {
      this.running.pop()
      this.release(machine)
    }
  }

  private acquire(): Machine {
    return this.idle.pop() ?? new Machine(this.module)
  }

  private release(machine: Machine): void {
    if (machine.heapBytes <= KEPT_HEAP_BYTES) this.idle.push(machine)
  }
}

let compiled: Promise<[WebAssembly.Module, string]> | undefined

async function compile(): Promise<[WebAssembly.Module, string]> {
  const wasm = await readFile(new URL('./quickjs.wasm', import.meta.url))
  const rules = JSON.stringify([PRELUDE, CORRECTIONS, ABSENT_GLOBALS, TRIED_ON_LOAD, SANDBOX_LIMITS, COSTS])
  return [await WebAssembly.compile(wasm), createHash('sha256').update(wasm).update(rules).digest('hex')]
}

/** @param isStrict False runs code as 0.1.0 did, with its faults, which only an audit has a use for. */
export async function createEngine(isStrict = true): Promise<Engine> {
  return new QuickJsEngine(...(await (compiled ??= compile())), isStrict)
}

import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { setFlagsFromString } from 'node:v8'
import { ABSENT_GLOBALS, TRIED_ON_LOAD } from './built-ins/absent.js'
import { CORRECTIONS } from './built-ins/corrections.js'
import { createFuel } from './fuel.js'
import { COSTS, SANDBOX_LIMITS } from './limits.js'
import { Machine, NO_HOST, type Allowance, type Snapshot } from './machine.js'
import { mendOldBundle } from './old-bundle.js'
import { Pool } from './pool.js'
import { PRELUDE } from './prelude.js'
import { LoadError, type CallResult, type Engine, type Fuel, type Host, type Program } from './types.js'

/** A machine takes a while to make, so a program gets its own only after this many calls. */
const BUSY_CALLS = 32

class QuickJsEngine implements Engine {
  /** The machines of the calls under way, outermost first. */
  private readonly running: Machine[] = []
  readonly pool: Pool
  private readonly booted: Snapshot

  constructor(
    module: WebAssembly.Module,
    readonly version: string,
    private readonly isStrict: boolean,
  ) {
    const machine = new Machine(module)
    this.pool = new Pool(module)
    this.booted = machine.boot(isStrict)
    this.pool.release(machine)
  }

  /** Loading has a budget of its own: whether a program is cached must not change the result of a call. */
  load(code: string): Program {
    if (Buffer.byteLength(code) > SANDBOX_LIMITS.codeBytes)
      throw new LoadError({ kind: 'stopped', reason: 'memory', fuelUsed: 0 })
    const fuel = createFuel()
    const machine = this.pool.acquire(this.booted.image, false)
    const mended = this.isStrict ? mendOldBundle(code) : undefined
    // Code of 0.1.0 must still load, or no one could even replace it.
    const isStrict = this.isStrict && mended === undefined
    const allowance = { host: NO_HOST, fuel, stackBytes: SANDBOX_LIMITS.loadStackBytes, isStrict }
    const snapshot = machine.load(this.booted, mended ?? code, allowance)
    this.pool.release(machine)
    if ('kind' in snapshot) throw new LoadError({ ...snapshot, fuelUsed: fuel.used })
    let calls = 0
    return {
      sizeBytes: snapshot.image.sizeBytes,
      call: (input, host, fuel = createFuel()) => this.call(snapshot, ++calls > BUSY_CALLS, input, host, fuel),
      callAlone: (input, host) =>
        this.run(snapshot, false, input, {
          host,
          fuel: createFuel(),
          stackBytes: SANDBOX_LIMITS.loadStackBytes,
          isStrict: this.isStrict,
        }),
    }
  }

  private call(snapshot: Snapshot, isBusy: boolean, input: string, host: Host, fuel: Fuel): CallResult {
    if (this.running.length > SANDBOX_LIMITS.nestedCalls) return { kind: 'stopped', reason: 'depth', fuelUsed: 0 }
    const outer = this.running.at(-1)
    const stackBytes = outer ? outer.stackLeftBytes - COSTS.nestedCallStackBytes : SANDBOX_LIMITS.stackBytes
    return this.run(snapshot, isBusy, input, { host, fuel, stackBytes, isStrict: this.isStrict })
  }

  private run(snapshot: Snapshot, isBusy: boolean, input: string, allowance: Allowance): CallResult {
    const machine = this.pool.acquire(snapshot.image, isBusy)
    this.running.push(machine)
    try {
      return machine.call(snapshot, input, allowance)
    } finally {
      this.running.pop()
      this.pool.release(machine)
    }
  }
}

let compiled: Promise<[WebAssembly.Module, string]> | undefined

async function compile(): Promise<[WebAssembly.Module, string]> {
  // For a function as large as the interpreter's loop, V8 11 would make frames four times their estimate.
  if (process.versions.v8.startsWith('11.')) setFlagsFromString('--no-turbo-use-mid-tier-regalloc-for-huge-functions')
  const wasm = await readFile(new URL('./quickjs.wasm', import.meta.url))
  const rules = JSON.stringify([PRELUDE, CORRECTIONS, ABSENT_GLOBALS, TRIED_ON_LOAD, SANDBOX_LIMITS, COSTS])
  return [await WebAssembly.compile(wasm), createHash('sha256').update(wasm).update(rules).digest('hex')]
}

/** @param isStrict False runs code as 0.1.0 did, with its faults, which only an audit has a use for. */
export async function createEngine(isStrict = true): Promise<Engine> {
  return new QuickJsEngine(...(await (compiled ??= compile())), isStrict)
}

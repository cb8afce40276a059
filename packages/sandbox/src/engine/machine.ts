import { collate } from './built-ins/collation.js'
import { CORRECTIONS } from './built-ins/corrections.js'
import { computeMath } from './built-ins/math.js'
import { refusalOf } from './built-ins/refusal.js'
import { EngineOp } from './engine-op.js'
import { Halt, Interpreter, Notice, type Image, type Pointer } from './interpreter.js'
import { COSTS, SANDBOX_LIMITS } from './limits.js'
import { PRELUDE } from './prelude.js'
import { WORK_LEFT_WAITING, type CallFailure, type CallResult, type Fuel, type Host, type StopReason } from './types.js'
import { dropJobs, newBuffer, readBuffer, newString, payloadOf, readString, Tag, tagOf, VALUE_BYTES } from './values.js'

/** The name of a loaded script in stack traces. */
export const SCRIPT_NAME = 'bundle.js'

/** Addresses that hold in every image descended from one boot. */
export interface Realm {
  readonly runtime: Pointer
  readonly context: Pointer
  readonly undefinedValue: Pointer
  /** Room for one argument of `QTS_Call`. */
  readonly argument: Pointer
  readonly takeEntry: Pointer
  readonly describe: Pointer
  readonly flatten: Pointer
  readonly halt: Pointer
}

export interface Snapshot {
  readonly realm: Realm
  readonly image: Image
  readonly entry: Pointer
}

/** What a run is allowed. */
export interface Allowance {
  readonly host: Host
  readonly fuel: Fuel
  readonly stackBytes: number
  /** Whether a refused built-in, a rejected promise or a callback left waiting ends the run. */
  readonly isStrict: boolean
}

function threw(name: string, message: string, stack = ''): Halt {
  return new Halt({ kind: 'threw', error: { name, message, stack }, fuelUsed: 0 })
}

export function stopped(reason: StopReason): Halt {
  return new Halt({ kind: 'stopped', reason, fuelUsed: 0 })
}

const ENDED_ON_LOAD: CallFailure = {
  kind: 'threw',
  error: { name: 'Error', message: 'the code failed while it was loading', stack: '' },
  fuelUsed: 0,
}

export const NO_HOST: Host = () => {
  throw threw('Error', 'the ledger cannot be reached while code is loading')
}

/** Runs one call at a time, of any program. Values are seldom freed: the next restore drops them all. */
export class Machine {
  private readonly interpreter: Interpreter
  private realm!: Realm
  private allowance!: Allowance
  /** While the host runs, the budget is in its hands and any error is its own. */
  private inHost = false
  private isLoading = false

  constructor(module: WebAssembly.Module) {
    this.interpreter = new Interpreter(module, (count, values) => this.serve(count, values))
  }

  get heapBytes(): number {
    return this.interpreter.heapBytes
  }

  get stackLeftBytes(): number {
    return this.interpreter.exports.depth()
  }

  /** Makes the state from which every script loads. */
  boot(isCorrected: boolean): Snapshot {
    const { exports } = this.interpreter
    exports.initialize()
    const runtime = exports.QTS_NewRuntime()
    // QuickJS's own check throws an error that guest code can catch, and sees only a part of the stack.
    exports.QTS_RuntimeSetMaxStackSize(runtime, 0)
    exports.trackRejections(runtime)
    const context = exports.QTS_NewContext(runtime, 0)
    const base = { runtime, context, undefinedValue: exports.QTS_GetUndefined(), argument: exports.malloc(4) }
    this.realm = { ...base, takeEntry: 0, describe: 0, flatten: 0, halt: 0 }
    const helpers = this.invoke(this.evaluate(PRELUDE, 'sandbox'), exports.QTS_NewFunction(context, 0, 3, 0, 1))
    const helper = (index: number): Pointer => exports.QTS_GetPropNumber(context, helpers, index)
    const realm = { ...base, takeEntry: helper(0), describe: helper(1), flatten: helper(2), halt: helper(3) }
    if (isCorrected) this.check(this.invoke(this.evaluate(CORRECTIONS, 'sandbox'), realm.halt))
    return { realm, image: this.interpreter.capture(), entry: realm.undefinedValue }
  }

  load(booted: Snapshot, code: string, allowance: Allowance): Snapshot | CallFailure {
    const { realm } = booted
    try {
      this.begin(booted, allowance)
      this.isLoading = true
      this.check(this.evaluate(code, SCRIPT_NAME))
      const entry = this.check(this.invoke(realm.takeEntry, realm.undefinedValue))
      this.checkNoJobs()
      if (this.heapBytes > SANDBOX_LIMITS.imageBytes) throw stopped('memory')
      return { realm, image: this.interpreter.capture(), entry }
    } catch (error) {
      const { result } = this.explain(error)
      return result.kind === 'returned' ? ENDED_ON_LOAD : result
    } finally {
      this.end(booted)
    }
  }

  call(snapshot: Snapshot, input: string, allowance: Allowance): CallResult {
    const { fuel } = allowance
    const usedBefore = fuel.used
    let result: string | Halt
    try {
      this.begin(snapshot, allowance)
      const output = this.read(this.check(this.invoke(snapshot.entry, this.write(input))))
      this.checkNoJobs()
      result = output ?? threw('TypeError', 'the entry function must return a string')
    } catch (error) {
      result = this.explain(error)
    } finally {
      this.end(snapshot)
    }
    if (fuel.remaining < 0) result = stopped('fuel')
    const fuelUsed = fuel.used - usedBefore
    return typeof result === 'string' ? { kind: 'returned', output: result, fuelUsed } : { ...result.result, fuelUsed }
  }

  private begin({ realm, image }: Snapshot, allowance: Allowance): void {
    const { exports } = this.interpreter
    this.realm = realm
    this.allowance = allowance
    this.inHost = false
    this.isLoading = false
    exports.setFuel(allowance.fuel.remaining)
    exports.setDepth(allowance.stackBytes)
    this.interpreter.restore(image)
    this.spend((image.statics.length + image.heap.length) / COSTS.restoredBytesPerFuel)
  }

  private end({ image }: Snapshot): void {
    if (!this.inHost) this.settleFuel()
    this.allowance.fuel.charge((this.heapBytes - image.heap.length) / COSTS.clearedBytesPerFuel)
  }

  private settleFuel(): void {
    const { fuel } = this.allowance
    fuel.charge(fuel.remaining - this.interpreter.exports.fuel())
  }

  private spend(amount: number): void {
    const { exports } = this.interpreter
    const remaining = exports.fuel() - Math.ceil(amount)
    exports.setFuel(remaining)
    if (remaining < 0) throw stopped('fuel')
  }

  /** Only what is the same on every replica becomes a result. The host's errors, and its stack overflows, pass on. */
  private explain(error: unknown): Halt {
    if (error instanceof Halt) return error
    if (this.inHost || !(error instanceof WebAssembly.RuntimeError)) throw error
    if (this.interpreter.exports.fuel() < 0) return stopped('fuel')
    if (this.stackLeftBytes < 0) return stopped('depth')
    return threw('InternalError', 'the interpreter aborted')
  }

  /** Answers `__psephos.host(op, a, b)`. */
  private serve(count: number, values: Pointer): Pointer {
    const { interpreter, allowance } = this
    if (count < 0) return this.notice(count, values)
    if (count === 0 || tagOf(interpreter, values) !== Tag.int) throw threw('TypeError', 'a host call needs an integer')
    this.spend(COSTS.hostCall)
    const op = payloadOf(interpreter, values)
    const first = values + VALUE_BYTES
    if (op <= EngineOp.finish && count > 1) return this.stop(op, first)
    if (op === EngineOp.collate && count > 2) return this.compare(first)
    if (op < 0 && count > 1) return this.convert(op, first)
    const isInteger = count > 1 && tagOf(interpreter, first) === Tag.int
    const a = isInteger ? `${payloadOf(interpreter, first)}` : count > 1 ? this.read(first) : undefined
    const b = count > 2 ? this.read(values + 2 * VALUE_BYTES) : undefined
    this.settleFuel()
    this.inHost = true
    const answer = allowance.host(op, a ?? '', b ?? '')
    this.inHost = false
    interpreter.exports.setFuel(allowance.fuel.remaining)
    if (allowance.fuel.remaining < 0) throw stopped('fuel')
    return answer === undefined ? 0 : this.write(answer)
  }

  private stop(op: number, value: Pointer): Pointer {
    if (!this.allowance.isStrict) return 0
    if (op === EngineOp.abort) throw this.thrown(value)
    throw new Halt({ kind: 'returned', output: this.read(value) ?? '', fuelUsed: 0 })
  }

  /** No callback ever runs, so every rejection is one that nothing handles. */
  private notice(notice: number, detail: Pointer): Pointer {
    if (!this.allowance.isStrict) return 0
    if (notice === Notice.rejection) throw this.thrown(detail)
    const refusal = refusalOf(this.interpreter, notice, detail, this.isLoading)
    if (refusal === undefined) return 0
    // The guest makes the error, so that it has the line.
    this.invoke(this.realm.halt, this.write(refusal))
    throw threw('Error', refusal)
  }

  private checkNoJobs(): void {
    if (!dropJobs(this.interpreter, this.realm.runtime) || !this.allowance.isStrict) return
    throw threw('Error', WORK_LEFT_WAITING)
  }

  private compare(values: Pointer): Pointer {
    const order = collate(this.read(values) ?? '', this.read(values + VALUE_BYTES) ?? '')
    return order === undefined ? 0 : this.write(`${order}`)
  }

  private convert(op: number, value: Pointer): Pointer {
    const { interpreter, realm } = this
    const encoding = op === EngineOp.toBase64Url || op === EngineOp.fromBase64Url ? 'base64url' : 'utf8'
    if (op === EngineOp.toBase64Url || op === EngineOp.decodeUtf8 || op === EngineOp.math) {
      const bytes = readBuffer(interpreter, realm.context, value)
      if (bytes === undefined) throw threw('TypeError', 'expected bytes')
      if (op !== EngineOp.math) return this.write(bytes.toString(encoding))
      this.spend(bytes.length)
      const result = computeMath(new Float64Array(Uint8Array.from(bytes).buffer, 0, bytes.length >> 3))
      return newBuffer(interpreter, realm.context, new Uint8Array(Float64Array.of(result).buffer))
    }
    const text = this.read(value)
    const bytes = Buffer.from(text ?? '', encoding)
    // Node skips what is not base64, so only the one true text of the bytes is let through.
    if (encoding === 'base64url' && bytes.toString(encoding) !== text) return 0
    this.spend(bytes.length / COSTS.charactersPerFuel)
    return newBuffer(interpreter, realm.context, bytes)
  }

  private read(value: Pointer): string | undefined {
    const tag = tagOf(this.interpreter, value)
    if (tag === Tag.rope) {
      const flat = this.invoke(this.realm.flatten, value)
      const text = this.read(flat)
      this.interpreter.exports.QTS_FreeValuePointer(this.realm.context, flat)
      return text
    }
    if (tag !== Tag.string) return undefined
    const text = readString(this.interpreter, value)
    this.spend(text.length / COSTS.charactersPerFuel)
    return text
  }

  private write(text: string): Pointer {
    this.spend(text.length / COSTS.charactersPerFuel)
    return newString(this.interpreter, this.realm.runtime, text)
  }

  private invoke(callee: Pointer, value: Pointer): Pointer {
    const { context, undefinedValue, argument } = this.realm
    this.interpreter.words[argument >> 2] = value
    return this.interpreter.exports.QTS_Call(context, callee, undefinedValue, 1, argument)
  }

  /** The text lies below the stack's limit, where it leaves no hole in the heap for every call to copy. */
  private evaluate(code: string, name: string): Pointer {
    const { bytes, exports, staticEnd } = this.interpreter
    const start = staticEnd + bytes.write(name, staticEnd) + 1
    const length = bytes.write(code, start)
    try {
      return exports.QTS_Eval(this.realm.context, start, length, staticEnd, 0, 0)
    } finally {
      bytes.fill(0, staticEnd, start + length)
    }
  }

  private check(value: Pointer): Pointer {
    if (tagOf(this.interpreter, value) !== Tag.exception) return value
    throw this.thrown(this.interpreter.exports.QTS_ResolveException(this.realm.context, value))
  }

  private thrown(value: Pointer): Halt {
    const description = this.read(this.invoke(this.realm.describe, value))
    if (description === undefined) return threw('Error', 'the code threw a value that cannot be shown')
    return threw(...(JSON.parse(description) as [string, string, string]))
  }
}

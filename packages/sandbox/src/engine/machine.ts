import { FAILED, Form, FORMS } from '@psephos/contract/calls'
import { Builder } from './builder.js'
import { collate } from './built-ins/collation.js'
import { CORRECTIONS } from './built-ins/corrections.js'
import { computeMath } from './built-ins/math.js'
import { refusalOf } from './built-ins/refusal.js'
import { EngineOp } from './engine-op.js'
import type { Pointer } from './exports.js'
import { Halt, Interpreter, Notice, threw } from './interpreter.js'
import { COSTS, SANDBOX_LIMITS } from './limits.js'
import type { Image, Memory } from './memory.js'
import { PRELUDE } from './prelude.js'
import { Printer } from './printer.js'
import {
  Traced,
  WORK_LEFT_WAITING,
  type CallFailure,
  type CallResult,
  type Fuel,
  type Host,
  type StopReason,
} from './types.js'
import {
  allocateString,
  box,
  dropJobs,
  newBuffer,
  readBuffer,
  payloadOf,
  stringAt,
  Tag,
  tagOf,
  VALUE_BYTES,
} from './values.js'

/** The name of a loaded script in stack traces. */
export const SCRIPT_NAME = 'bundle.js'

/** Addresses that hold in every image descended from one boot. */
export interface Realm {
  readonly runtime: Pointer
  readonly context: Pointer
  readonly undefinedValue: Pointer
  /** Room for two arguments of `QTS_Call`. */
  readonly argument: Pointer
  readonly takeEntry: Pointer
  readonly describe: Pointer
  readonly flatten: Pointer
  readonly halt: Pointer
  readonly newBytes: Pointer
  readonly stackNow: Pointer
}

export interface Snapshot {
  readonly realm: Realm
  readonly image: Image
  readonly entry: Pointer
  /** The functions of a script that trades in values. */
  readonly library?: { readonly print: Pointer; readonly refuse: Pointer }
}

/** What a run is allowed. */
export interface Allowance {
  readonly host: Host
  readonly fuel: Fuel
  readonly stackBytes: number
  /** Whether a refused built-in, a rejected promise or a callback left waiting ends the run. */
  readonly isStrict: boolean
}

export function stopped(reason: StopReason): Halt {
  return new Halt({ kind: 'stopped', reason, fuelUsed: 0 })
}

const ENDED_ON_LOAD: CallFailure = {
  kind: 'threw',
  error: { name: 'Error', message: 'the code failed while it was loading', stack: '' },
  fuelUsed: 0,
}

const TRACE_FUEL = 1_000_000

export const NO_HOST: Host = () => {
  throw threw('Error', 'the ledger cannot be reached while code is loading')
}

/** Runs one call at a time, of any program. Values are seldom freed: the next restore drops them all. */
export class Machine {
  private readonly interpreter: Interpreter
  private readonly printer: Printer
  private readonly builder: Builder
  private realm!: Realm
  private library: Snapshot['library']
  private allowance!: Allowance
  /** While the host runs, the budget is in its hands and any error is its own. */
  private inHost = false
  private isLoading = false

  constructor(module: WebAssembly.Module) {
    this.interpreter = new Interpreter(module, (count, values) => this.serve(count, values))
    const spend = (fuel: number): void => this.spend(fuel)
    this.printer = new Printer(this.interpreter, spend)
    this.builder = new Builder(this.interpreter, spend, (base64) => this.check(this.help(this.realm.newBytes, base64)))
  }

  get memory(): Memory {
    return this.interpreter.memory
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
    const base = { runtime, context, undefinedValue: exports.QTS_GetUndefined(), argument: exports.malloc(8) }
    this.realm = { ...base, takeEntry: 0, describe: 0, flatten: 0, halt: 0, newBytes: 0, stackNow: 0 }
    const helpers = this.invoke(this.evaluate(PRELUDE, 'sandbox'), exports.QTS_NewFunction(context, 0, 3, 0, 1))
    const helper = (index: number): Pointer => exports.QTS_GetPropNumber(context, helpers, index)
    const realm = {
      ...base,
      takeEntry: helper(0),
      describe: helper(1),
      flatten: helper(2),
      halt: helper(3),
      newBytes: helper(4),
      stackNow: helper(5),
    }
    if (isCorrected) this.check(this.invoke(this.evaluate(CORRECTIONS, 'sandbox'), realm.halt))
    return { realm, image: this.memory.capture(), entry: realm.undefinedValue }
  }

  load(booted: Snapshot, code: string, allowance: Allowance): Snapshot | CallFailure {
    const { realm } = booted
    try {
      this.begin(booted, allowance)
      this.isLoading = true
      this.check(this.evaluate(code, SCRIPT_NAME))
      const registered = this.check(this.invoke(realm.takeEntry, realm.undefinedValue))
      const part = (index: number): Pointer =>
        this.interpreter.exports.QTS_GetPropNumber(realm.context, registered, index)
      const [entry, print, refuse] = [part(0), part(1), part(2)]
      const library = tagOf(this.interpreter, print) === Tag.object ? { print, refuse } : undefined
      this.checkNoJobs()
      if (this.memory.heapBytes > SANDBOX_LIMITS.imageBytes) throw stopped('memory')
      return { realm, image: this.memory.capture(), entry, library }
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
      const output = this.read(this.check(this.enter(snapshot.entry, input)))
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

  private enter(entry: Pointer, input: string): Pointer {
    if (!this.library) return this.invoke(entry, this.write(input))
    return this.invoke(entry, box(this.interpreter, Number(input[0]), Tag.int), this.build(input.slice(1)))
  }

  private begin({ realm, image, library }: Snapshot, allowance: Allowance): void {
    const { exports } = this.interpreter
    this.realm = realm
    this.library = library
    this.allowance = allowance
    this.inHost = false
    this.isLoading = false
    exports.setFuel(allowance.fuel.remaining)
    exports.setDepth(allowance.stackBytes)
    this.memory.restore(image)
    // Priced as a copy of the whole, which it is for a machine that last ran another program.
    this.spend(image.sizeBytes / COSTS.restoredBytesPerFuel)
  }

  private end({ image }: Snapshot): void {
    if (!this.inHost) this.settleFuel()
    this.allowance.fuel.charge((this.memory.heapBytes - image.heap.length) / COSTS.clearedBytesPerFuel)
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
    if (error instanceof Traced) error.stack = this.stackNow()
    if (this.inHost || !(error instanceof WebAssembly.RuntimeError)) throw error
    if (this.interpreter.exports.fuel() < 0) return stopped('fuel')
    if (this.stackLeftBytes < 0) return stopped('depth')
    return threw('InternalError', 'the interpreter aborted')
  }

  /** The guest's frames are still in its memory, as the host's error unwound none of them. No code of its own runs. */
  private stackNow(): string {
    const { exports } = this.interpreter
    exports.setFuel(TRACE_FUEL)
    exports.setDepth(SANDBOX_LIMITS.loadStackBytes)
    try {
      return this.read(this.invoke(this.realm.stackNow, this.realm.undefinedValue)) ?? ''
    } catch (error) {
      if (error instanceof Halt || error instanceof WebAssembly.RuntimeError) return ''
      throw error
    }
  }

  private log(): Pointer {
    if (!this.isLoading) this.ask(EngineOp.log, '', '')
    return 0
  }

  /** Answers `__psephos.host(op, a, b)`. */
  private serve(count: number, values: Pointer): Pointer {
    const { interpreter } = this
    if (count < 0) return this.notice(count, values)
    if (count === 0 || tagOf(interpreter, values) !== Tag.int) throw threw('TypeError', 'a host call needs an integer')
    const op = payloadOf(interpreter, values)
    if (op === EngineOp.log) return this.log()
    this.spend(COSTS.hostCall)
    const first = values + VALUE_BYTES
    if (op <= EngineOp.finish && count > 1) return this.stop(op, first)
    if (op === EngineOp.collate && count > 2) return this.compare(first)
    if (op < 0 && count > 1) return this.convert(op, first)
    const form = this.library && op > 0 ? op & FORMS : 0
    const a = count > 1 ? this.argument(first, form & Form.a, true) : ''
    if (typeof a === 'number') return a
    const b = count > 2 ? this.argument(first + VALUE_BYTES, form & Form.b, false) : ''
    if (typeof b === 'number') return b
    const answer = form & Form.echo ? a : this.ask(op - form, a, b)
    if (answer === undefined) return 0
    if (!(form & Form.answer)) return this.write(answer)
    return answer[0] === FAILED ? this.help(this.library!.refuse, answer) : this.build(answer)
  }

  /** Gives its text, or the exception that the guest threw in printing it. */
  private argument(value: Pointer, isValue: number, mayBeInteger: boolean): string | Pointer {
    const { interpreter, realm } = this
    if (!isValue) {
      if (mayBeInteger && tagOf(interpreter, value) === Tag.int) return `${payloadOf(interpreter, value)}`
      return this.read(value) ?? ''
    }
    const plain = this.printer.print(realm.context, realm.runtime, value)
    if (plain !== undefined) return plain
    const printed = this.reenter(this.library!.print, value)
    if (tagOf(interpreter, printed) === Tag.exception) return printed
    const text = this.read(printed) ?? ''
    interpreter.exports.QTS_FreeValuePointer(realm.context, printed)
    return text
  }

  private ask(op: number, a: string, b: string): string | undefined {
    const { host, fuel } = this.allowance
    this.settleFuel()
    this.inHost = true
    const answer = host(op, a, b)
    this.inHost = false
    this.interpreter.exports.setFuel(fuel.remaining)
    if (fuel.remaining < 0) throw stopped('fuel')
    return answer
  }

  /** Calls a function of the guest from within a host call, whose frames then count towards the depth. */
  private reenter(callee: Pointer, value: Pointer): Pointer {
    const { exports } = this.interpreter
    const depth = exports.depth()
    exports.setDepth(depth - COSTS.nestedCallStackBytes)
    const result = this.invoke(callee, value)
    exports.setDepth(depth)
    return result
  }

  private help(callee: Pointer, text: string): Pointer {
    const value = this.write(text)
    const result = this.reenter(callee, value)
    this.interpreter.exports.QTS_FreeValuePointer(this.realm.context, value)
    return result
  }

  private build(text: string): Pointer {
    return this.builder.build(this.realm.context, this.realm.runtime, text)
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
    const text = stringAt(this.interpreter, payloadOf(this.interpreter, value))
    this.spend(text.length / COSTS.charactersPerFuel)
    return text
  }

  private write(text: string): Pointer {
    this.spend(text.length / COSTS.charactersPerFuel)
    return box(this.interpreter, allocateString(this.interpreter, this.realm.runtime, text), Tag.string)
  }

  private invoke(callee: Pointer, first: Pointer, second = 0): Pointer {
    const { context, undefinedValue, argument } = this.realm
    const { words, memory, exports } = this.interpreter
    memory.mark(argument, 8)
    words[argument >> 2] = first
    words[(argument >> 2) + 1] = second
    return exports.QTS_Call(context, callee, undefinedValue, second === 0 ? 1 : 2, argument)
  }

  private evaluate(code: string, name: string): Pointer {
    const source = Buffer.from(`${name}\0${code}`)
    const offset = name.length + 1
    return this.memory.withSource(source, (start) =>
      this.interpreter.exports.QTS_Eval(this.realm.context, start + offset, source.length - offset, start, 0, 0),
    )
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

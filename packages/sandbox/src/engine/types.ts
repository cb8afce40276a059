/**
 * The guest's only way out. Whatever it throws unwinds to the caller of `Program.call`: guest code cannot catch it.
 * It may call other programs, and `fuel.charge` for its own work.
 */
export type Host = (op: number, a: string, b: string) => string | undefined

/** A host throws this to learn where the guest was. The engine fills in `stack`, for no fuel, and throws it on. */
export class Traced {
  stack = ''

  constructor(readonly error: unknown) {}
}

/** One budget, shared by a call and by all the calls nested in it. */
export interface Fuel {
  readonly used: number
  /** Negative once the budget is spent. */
  readonly remaining: number
  /** Once the budget is spent, the running call stops with `fuel` as soon as the host returns. */
  charge(amount: number): void
}

export type StopReason = 'fuel' | 'memory' | 'depth'

/** An exception that guest code did not catch. `stack` is QuickJS's own, with positions in the bundle. */
export interface GuestError {
  readonly name: string
  readonly message: string
  readonly stack: string
}

/** Lines and columns count from 1. */
export interface Location {
  readonly file: string
  readonly line: number
  readonly column: number
}

export const WORK_LEFT_WAITING =
  'contract code is synchronous, but it left work in a promise: what follows an await or a then would never run'

export type CallResult =
  | { readonly kind: 'returned'; readonly output: string; readonly fuelUsed: number }
  | { readonly kind: 'stopped'; readonly reason: StopReason; readonly fuelUsed: number }
  | { readonly kind: 'threw'; readonly error: GuestError; readonly fuelUsed: number }

export type CallFailure = Exclude<CallResult, { kind: 'returned' }>

export interface Program {
  /** The memory that this program holds, for bounding a cache. */
  readonly sizeBytes: number
  /** Runs the entry function on the memory as it stood after loading. No state survives the call. */
  call(input: string, host: Host, fuel?: Fuel): CallResult
  /** As `call`, but within the limits of loading, whatever calls are under way. `host` may call no other program. */
  callAlone(input: string, host: Host): CallResult
  /** For code that runs with no bundle, and so has no source map: the author's frames in one of its stacks. */
  framesOf?(stack: string): Location[]
}

export interface Engine {
  /** Names the interpreter, its metering and its limits. Replicas that differ here may differ in results. */
  readonly version: string
  /**
   * Evaluates a script once, which must call `__psephos.register(entry)` with an `(input: string) => string`.
   * During calls, `__psephos.host(op, a, b)` reaches the `Host`. `toBase64Url` and `fromBase64Url` are there too,
   * and `end(work)`, which ends the call at once with what `work` returns or throws.
   *
   * A script that registers `(entry, { print, refuse })` trades in values, which the engine builds and prints for it.
   * Its entry takes the input's first digit and the value that follows. `Form` has the rest.
   * Throws `LoadError` if the script fails.
   */
  load(code: string): Program
}

/** The script threw, hit a limit or registered nothing. The same on every replica. */
export class LoadError extends Error {
  override readonly name = 'LoadError'

  constructor(readonly failure: CallFailure) {
    super(failure.kind === 'threw' ? failure.error.message : `loading the code exceeded the ${failure.reason} limit`)
  }
}

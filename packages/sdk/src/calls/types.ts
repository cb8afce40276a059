import type { AnyContract, ArgsOf, ResultOf } from '@psephos/contract'
import type { Receipt } from '../receipts/receipt.js'

export interface WaitOptions {
  /** How long to keep trying. For a transaction it is also the deadline, after which it can no longer commit. */
  timeoutMs?: number
  /** Stops waiting. A transaction that has already been sent may still commit: that is `OUTCOME_UNKNOWN`. */
  signal?: AbortSignal
}

export interface CallOptions extends WaitOptions {
  /** Of all a user's calls with one key, at most one commits; a repeat gets the first one's receipt. */
  idempotencyKey?: string
}

export interface BatchOptions extends CallOptions {
  /**
   * Shows the calls in these shards to the batch's other shards, as `ctx.linked`. With `true`, those of each shard that
   * has every member of the others.
   */
  disclose?: boolean | readonly string[]
}

export interface QueryOptions extends WaitOptions {
  /** Reads the state as it was after the sealed block at this height. */
  at?: number
}

/** A call that has not been sent. */
export interface PreparedCall<Result = unknown> {
  /** A shard's name or genesis hash. Without it, the call is in the shard of the ledger that sends it. */
  readonly shard?: string
  readonly contract: string
  readonly method: string
  readonly args?: unknown
  readonly '~result'?: Result
}

export type ResultsOf<Calls extends readonly PreparedCall[]> = {
  -readonly [I in keyof Calls]: Calls[I] extends PreparedCall<infer Result> ? Result : never
}

/** A transaction on its way. */
export interface Submitted<Result = unknown> {
  readonly id: string
  wait(): Promise<Receipt<Result>>
}

/** What a call would do. One that would fail throws as the call itself would. */
export interface Simulation<Result = unknown> {
  /** Undefined if the call needs approval. */
  readonly result: Result | undefined
  /** Those that the caller may read. */
  readonly events: readonly { contract: string; name: string; data: unknown }[]
  /** Whether it would be parked until people approve it. */
  readonly needsApproval: boolean
  /** The members that a policy's quorum rule names. */
  readonly members: readonly string[]
}

/** Arguments may be left out if none is required. */
type Given<Args, Options> =
  Record<never, never> extends Args ? [args?: Args, options?: Options] : [args: Args, options?: Options]

export interface MethodHandle<Args, Result> {
  /** Commits the call, and gives its receipt. */
  (...given: Given<Args, CallOptions>): Promise<Receipt<Result>>
  /** Resolves once the call is sent. */
  submit(...given: Given<Args, CallOptions>): Promise<Submitted<Result>>
  /** What the call would do now. Nothing is committed, and no member votes. */
  simulate(...given: Given<Args, WaitOptions>): Promise<Simulation<Result>>
  /** For `ledger.batch`. */
  prepare(...given: Given<Args, never>): PreparedCall<Result>
}

export type QueryHandle<Args, Result> = (...given: Given<Args, QueryOptions>) => Promise<Result>

export type ContractHandle<C extends AnyContract> = {
  readonly [N in keyof C['methods']]: MethodHandle<ArgsOf<C['methods'][N]>, ResultOf<C['methods'][N]>>
} & {
  readonly [N in keyof C['queries']]: QueryHandle<ArgsOf<C['queries'][N]>, ResultOf<C['queries'][N]>>
}

/** A contract whose type was not given: each name may be a method or a query. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- so that any name can be called, with no checks
export type UntypedContract = any

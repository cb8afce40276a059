import type { Fields, Infer } from './schema.js'
import type { Readers, State, Writers } from './state.js'

export interface User {
  /** `alice@acme`. It survives key rotation. A contract's account is `escrow@_contract`, with the member `_contract`. */
  readonly id: string
  readonly member: string
  /** Issued by the user's own member: check `member` too before trusting one. */
  readonly roles: readonly string[]
}

/* eslint-disable @typescript-eslint/no-explicit-any -- functions are contravariant, so only `any` bounds them all */
export type ArgsOf<F> = F extends (ctx: any, args: infer Args) => unknown ? Args : never
export type ResultOf<F> = F extends (ctx: any, args: any) => infer Result ? Result : never
/* eslint-enable @typescript-eslint/no-explicit-any */

/** Runs a function of another contract. Import that contract to have its types, or give its name. */
interface Invoke<Kind extends 'methods' | 'queries'> {
  <C extends Record<Kind, object>, N extends keyof C[Kind] & string>(
    contract: C,
    name: N,
    args: ArgsOf<C[Kind][N]>,
  ): ResultOf<C[Kind][N]>
  <Result = unknown>(contract: string, name: string, args?: object): Result
}

/** A call in another shard, disclosed by its caller. If the part that sees it commits, that call has returned too. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- another shard's contract has no types to offer
export interface LinkedCall<Args = any> {
  /** No other call, in any shard, has it. */
  readonly id: string
  /** By the name that this shard has linked it under. */
  readonly shard: string
  /** The public key, in hex, that signed the transaction. */
  readonly caller: string
  readonly contract: string
  readonly method: string
  readonly args: Args
}

export interface ShardContext {
  /** This shard's name for itself. Another shard may have the same, or know this one by another. */
  readonly shard: string
  /** The disclosed calls of the transaction's parts in other shards, in order. Every call in this part sees them all. */
  readonly linked: readonly LinkedCall[]
}

/** Import the other shard's contract to have its types, or give its name. */
interface Claim {
  <C extends Record<'methods', object>, N extends keyof C['methods'] & string>(
    shard: string,
    contract: C,
    method: N,
    args: Omit<ArgsOf<C['methods'][N]>, 'destination'>,
  ): LinkedCall<ArgsOf<C['methods'][N]>>
  (shard: string, contract: string, method: string, args: object): LinkedCall
}

export interface BaseContext extends ShardContext {
  /** The transaction's timestamp in milliseconds since 1970, the same on every replica. */
  readonly now: number
  /** The transaction id. A contract's second call in one transaction gets `<id>.1`, and so on: it is always unique. */
  readonly id: string
  /** Undefined for a user who is not enrolled, or is revoked. */
  user(id: string): User | undefined
  readonly query: Invoke<'queries'>
}

interface CallContext extends BaseContext {
  /** The user who signed, however deeply the call is nested; or the account of a contract that acts in its own name. */
  readonly caller: User
  /** The contract that made this call, or undefined if the user did. */
  readonly via: string | undefined
}

/** A contract's own account, which can hold what a user can. Only that contract's code can act as it. */
export interface Account {
  /** A valid `t.user()`. */
  readonly id: string
  readonly query: Invoke<'queries'>
}

export interface QueryContext<S = State> extends CallContext {
  readonly self: Account
  readonly state: Readers<S>
}

export interface EmitOptions {
  /** The users and members that may read the event, besides nodes, officers and auditors. By default, everyone. */
  to?: readonly string[]
}

export interface Context<S = State, Events = Fields> extends CallContext {
  readonly state: Writers<S>
  emit<N extends keyof Events & string>(
    name: N,
    ...rest: undefined extends Infer<Events[N]>
      ? [data?: Infer<Events[N]>, options?: EmitOptions]
      : [data: Infer<Events[N]>, options?: EmitOptions]
  ): void
  /** If the callee fails, so does the whole transaction. The callee must name this contract in `callableBy`. */
  readonly call: Invoke<'methods'> & Invoke<'queries'>
  /** In `self.call`, the callee's caller is the account. Like a user, it needs no place in `callableBy`. */
  readonly self: Account & { readonly call: Invoke<'methods'> & Invoke<'queries'> }
  /**
   * Has a method of this contract called as `ctx.self`, once, in a transaction of its own. Gives the job's id.
   * @param at In milliseconds since 1970, as `ctx.now`. The job never runs earlier.
   */
  schedule(at: number | Date, method: string, args?: object): string
  /** Gives false if the job has already run or been cancelled, or is not this contract's. */
  cancel(job: string): boolean
  /**
   * Uses up one linked call, such as a payment, or ends the transaction as `fail` does. The call's `destination`
   * argument must be this contract in this shard, and its other arguments exactly `args`. No call is claimed twice.
   */
  readonly claim: Claim
}

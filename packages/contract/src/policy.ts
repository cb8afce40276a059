import type { INTERACTIVE, Key } from '@psephos/core/values'
import type { ArgsOf, BaseContext, User } from './context.js'
import { checkDefinition, refuseUnknown, type AnyContract, type Lifecycle } from './contract.js'
import type { Demand } from './demands.js'
import { withOrigin } from './origin.js'
import type { Fields, Shape } from './schema.js'
import type { Readers, State, Store, TableReader, Writers } from './state.js'

/* eslint-disable @typescript-eslint/no-explicit-any -- what is governed by name has no types to offer */

export interface Approve {
  readonly kind: 'approve'
}

export interface Reject {
  readonly kind: 'reject'
  readonly reason: string
  readonly private?: unknown
}

export type Vote = Approve | Reject

export const APPROVE: Approve = { kind: 'approve' }

export function approve(): Approve {
  return APPROVE
}

/** The caller and the other members see `reason`. What is `private` goes to this node's log and nowhere else. */
export function reject(reason: string, options?: { private?: unknown }): Reject {
  return { kind: 'reject', reason, private: options?.private }
}

/** The net change that a call made to one key. */
export interface Change {
  readonly contract: string
  readonly table: string
  readonly key: Key
  readonly kind: 'put' | 'delete' | 'add'
  /** What was added to a counter. */
  readonly added?: bigint
  /** In `require`, touching `before`, or a counter's `after`, is a read, and conflicts as reads do. */
  readonly before: any
  readonly after: any
}

export interface EmittedEvent {
  readonly contract: string
  readonly name: string
  readonly data: any
}

/** One governed call. Its events and writes include those of the calls nested in it. */
export interface GovernedCall<Name = string, Method = string, Args = any> {
  /** For a job or a `ctx.self.call`, a contract's account. */
  readonly caller: User
  /** The id of the user who signed the transaction; in a job, that of its contract's account. */
  readonly origin: string
  /** In a job, and in a proposal that one became: the id of the user whose call it descends from. */
  readonly scheduledBy: string | undefined
  /** The contract that made this call, or undefined if the user did. */
  readonly via: string | undefined
  readonly contract: Name
  readonly method: Method
  readonly args: Args
  readonly events: readonly EmittedEvent[]
  readonly writes: readonly Change[]
}

export type Governed = AnyContract | string

/** An interactive transaction has writes but no arguments. It is typed only for a contract with an open table. */
type InteractiveCall<C extends AnyContract> = [
  Extract<C['state'][keyof C['state']], Store<unknown, unknown, true>>,
] extends [never]
  ? never
  : GovernedCall<C['name'], typeof INTERACTIVE, Record<never, never>>

/** Checking `tx.method` narrows `tx.args`. */
export type Transaction<G = string> = G extends AnyContract
  ? | { [N in keyof G['methods']]: GovernedCall<G['name'], N, ArgsOf<G['methods'][N]>> }[keyof G['methods']]
    | InteractiveCall<G>
  : GovernedCall<G>

export interface PolicyContext extends BaseContext {
  /** Any contract's table, to read. */
  table<C extends AnyContract, N extends keyof C['state']>(contract: C, name: N): Readers<C['state']>[N]
  table<V = unknown>(contract: string, name: string): TableReader<V>
}

/** `require` sees state as the call left it. */
export interface RequireContext<S = State> extends PolicyContext {
  /** The policy's own tables, for such things as running totals. */
  readonly state: Writers<S>
}

/** `vote` sees committed state, from before the transaction. */
export interface VoteContext<Settings = any, S = State> extends PolicyContext {
  readonly state: Readers<S>
  /** The member that is voting. */
  readonly member: string
  /** Private to that member's node. */
  readonly settings: Settings
}

/** `Tx` is given whole: `NoInfer` around the contracts would keep `Transaction` from telling them apart. */
interface Hooks<Tx, Settings, S> {
  /** The consortium's law, the same on every replica. Returning nothing allows the call. */
  require?(ctx: RequireContext<S>, tx: Tx): Demand | Approve | undefined | void
  /** This member's opinion. Throwing, or returning nothing, rejects. */
  vote?(ctx: VoteContext<Settings, S>, tx: Tx): Vote
}

export interface Policy<Name = string> extends Hooks<Transaction, any, any>, Lifecycle<any, Fields> {
  readonly kind: 'policy'
  readonly name: Name
  readonly governs: readonly string[]
  readonly settings: Fields
  readonly state: State
}

export function nameOf(contract: Governed): string {
  return typeof contract === 'string' ? contract : contract.name
}

type Nothing = Record<never, never>

export function policy<
  const Name extends string,
  const G extends Governed,
  F extends Fields = Nothing,
  S extends State = Nothing,
>(
  definition: { name: Name; governs: readonly G[]; settings?: F; state?: S } & Hooks<
    NoInfer<Transaction<G>>,
    Shape<NoInfer<F>>,
    NoInfer<S>
  > &
    Lifecycle<NoInfer<S>, Fields>,
): Policy<Name> {
  const { name, governs, settings = {}, state = {}, require, vote, version, init, migrate, ...others } = definition
  refuseUnknown('policy', others)
  checkDefinition(definition)
  if (!Array.isArray(governs)) throw new TypeError('a policy needs governs: [contract, …]')
  return withOrigin({
    kind: 'policy',
    name,
    governs: governs.map(nameOf),
    settings,
    state,
    require,
    vote,
    version,
    init,
    migrate,
  }) as never
}

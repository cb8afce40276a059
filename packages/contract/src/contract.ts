import type { Audience } from '@psephos/core/values'
import type { Context, QueryContext } from './context.js'
import { withOrigin } from './origin.js'
import { t, type Fields, type Schema, type Shape } from './schema.js'
import type { State } from './state.js'

/* eslint-disable @typescript-eslint/no-explicit-any -- functions are contravariant, so only `any` bounds them all */

export interface FunctionOptions<S, Args> {
  /** Who may call it; by default, every enrolled user and every contract's account. `self` admits only its own jobs. */
  allow?: Audience | 'self' | ((ctx: QueryContext<S>, args: Args) => boolean)
}

/**
 * A method or a query. It is callable because TypeScript puts off a generic call that returns a function until the
 * rest of the object is inferred, which is how `ctx.state` gets its type from the `state` beside it.
 */
export interface ContractFunction<Kind, Ctx, Args, Result> {
  (ctx: Ctx, args: Args): Result
  readonly kind: Kind
  readonly args: Schema<Args>
  readonly allow: FunctionOptions<any, Args>['allow']
}

export type Method<Args = any, Result = any, S = any, Events = any> = ContractFunction<
  'method',
  Context<S, Events>,
  Args,
  Result
>
export type Query<Args = any, Result = any, S = any> = ContractFunction<'query', QueryContext<S>, Args, Result>

function define(kind: string, args: Fields, run: (ctx: any, args: any) => unknown, options: FunctionOptions<any, any>) {
  const { allow, ...others } = options
  if (typeof run !== 'function') throw new TypeError(`expected ${kind}(fields, (ctx, args) => …, options)`)
  refuseUnknown(kind, others)
  refuseAsync({ [`this ${kind}`]: run })
  return Object.assign(run.bind(undefined), { kind, args: t.object(args), allow }) as never
}

/** A misspelt `allow` or `require` would otherwise leave a door open, with nothing said. */
export function refuseUnknown(what: string, others: object): void {
  const [name] = Object.keys(others)
  if (name !== undefined) throw new TypeError(`a ${what} has no option named ${name}`)
}

/** What follows an `await` would never run. */
function refuseAsync(functions: object): void {
  const [name] = Object.entries(functions).find(([, given]) => given?.[Symbol.toStringTag] === 'AsyncFunction') ?? []
  if (name) throw new TypeError(`${name} is async, and contract code is synchronous: nothing in ctx needs await`)
}

/** Checks what contracts and policies both have: hooks and state. */
export function checkDefinition(definition: { state?: State }): void {
  refuseAsync(definition)
  for (const [name, store] of Object.entries(definition.state ?? {})) {
    if (!store?.manifest) throw new TypeError(`state.${name} must be made by table(schema), counter() or set()`)
  }
}

/** A function that may change state. Every call is a transaction. */
export function method<F extends Fields, Result, S = State, Events = Fields>(
  args: F,
  run: (ctx: Context<S, Events>, args: Shape<F>) => Result,
  options: FunctionOptions<S, Shape<F>> = {},
): Method<Shape<F>, Result, S, Events> {
  return define('method', args, run, options)
}

/** A function that only reads. It leaves nothing on the ledger. */
export function query<F extends Fields, Result, S = State>(
  args: F,
  run: (ctx: QueryContext<S>, args: Shape<F>) => Result,
  options: FunctionOptions<S, Shape<F>> = {},
): Query<Shape<F>, Result, S> {
  return define('query', args, run, options)
}

export interface Lifecycle<S, Events> {
  /** A whole number, 1 by default. Raise it to have `migrate` run. */
  version?: number
  /** Runs once, when first deployed. */
  init?(ctx: Context<S, Events>): void
  /** Runs when deployed over a lower version. Rows are read as they were stored, and written by the new schemas. */
  migrate?(ctx: Context<S, Events>, fromVersion: number): void
}

export interface Contract<
  Name = string,
  S = State,
  Methods = object,
  Queries = object,
  Events = Fields,
> extends Lifecycle<S, Events> {
  readonly kind: 'contract'
  readonly name: Name
  readonly state: S
  readonly methods: Methods
  readonly queries: Queries
  readonly events?: Events
  readonly callableBy: readonly string[]
}

export type AnyContract = Contract<string, any, any, any, any>

type Nothing = Record<never, never>

export function contract<
  const Name extends string,
  S extends State = Nothing,
  Events extends Fields = Fields,
  Methods = Nothing,
  Queries = Nothing,
>(
  definition: Lifecycle<NoInfer<S>, NoInfer<Events>> & {
    name: Name
    state?: S
    /** The schema of each event's data. If given, no other event may be emitted. */
    events?: Events
    methods?: Methods & Record<string, Method<any, any, NoInfer<S>, NoInfer<Events>>>
    queries?: Queries & Record<string, Query<any, any, NoInfer<S>>>
    /** The contracts that may call its methods on a user's behalf. By default, none. */
    callableBy?: readonly string[]
  },
): Contract<Name, S, Methods, Queries, Events> {
  const { name, state = {}, methods = {}, queries = {}, callableBy = [], ...rest } = definition
  const { events, version, init, migrate, ...others } = rest
  refuseUnknown('contract', others)
  checkDefinition(definition)
  return withOrigin({
    kind: 'contract',
    name,
    state,
    methods,
    queries,
    callableBy,
    events,
    version,
    init,
    migrate,
  }) as never
}

/**
 * The `ctx` and `tx` objects. They are built once, as the code loads, and filled in for each call: the sandbox's memory
 * is put back after every call, and building an object costs far more there than setting its fields.
 */
import { encodeValue, type TableManifest } from '@psephos/core/values'
import type { EmitOptions } from '../context.js'
import { nameOf, type Change, type Governed } from '../policy.js'
import type { State } from '../state.js'
import { Op } from './calls.js'
import { ask } from './host.js'
import { tableOf, tablesOf } from './tables.js'

export type Fillable = Record<string, unknown>

function invoker(op: number) {
  return (contract: Governed, name: string, args: unknown = {}) =>
    ask(op, encodeValue([nameOf(contract), name]), encodeValue(args))
}

/** Asks the replica only if, and when, the property is first used. */
function lazy<T extends object>(object: T, name: string, load: () => unknown): T {
  let value: unknown
  return Object.defineProperty(object, name, { enumerable: true, get: () => (value ??= load()) })
}

export function createContext(state: State): Fillable {
  const { emit, emitTo } = Op
  return {
    id: '',
    now: 0,
    caller: undefined,
    via: undefined,
    state: tablesOf(state),
    user: (id: string) => ask(Op.user, `${id}`),
    call: invoker(Op.call),
    query: invoker(Op.query),
    emit(name: string, data: unknown, options?: EmitOptions) {
      if (options === undefined) ask(emit, `${name}`, encodeValue(data))
      else ask(emitTo, `${name}`, encodeValue({ ...options, data }))
    },
  }
}

export function createPolicyContext(state: State): Fillable {
  const context = createContext(state)
  context.member = undefined
  context.table = (contract: Governed, name: string) =>
    tableOf(...(ask(Op.openTable, nameOf(contract), `${name}`) as [number, TableManifest['kind']]))
  return lazy(context, 'settings', () => ask(Op.settings))
}

export function createTransaction(): Fillable {
  const tx = { caller: undefined, via: undefined, contract: '', method: '', args: undefined }
  lazy(tx, 'events', () => ask(Op.events))
  return lazy(tx, 'writes', () =>
    (ask(Op.writes) as Change[]).map((change, position) => {
      lazy(change, 'before', () => ask(Op.before, `${position}`))
      return lazy(change, 'after', () => ask(Op.after, `${position}`))
    }),
  )
}

/**
 * The `ctx` and `tx` objects. They are built once, as the code loads, and ask the replica for whatever a call uses. The
 * sandbox's memory is put back after every call, so nothing that they keep outlives it.
 */
import { accountOf, type TableManifest } from '@psephos/core/values'
import type { EmitOptions } from '../context.js'
import { nameOf, type Change, type Governed } from '../policy.js'
import type { State } from '../state.js'
import { Fact, Form, Op } from './calls.js'
import { ask, host } from './host.js'
import { tableOf, tablesOf } from './tables.js'

function invoker(op: number) {
  return (contract: Governed, name: string, args: unknown = {}) =>
    ask(op + Form.a + Form.b, [nameOf(contract), name], args)
}

/** Asks the replica only if, and when, the property is first used. */
function lazy<T extends object>(object: T, name: string, load: () => unknown): T {
  let value: unknown
  return Object.defineProperty(object, name, { enumerable: true, get: () => (value ??= load()) })
}

function fact<T extends object>(object: T, name: string, op: number): T {
  return Object.defineProperty(object, name, { enumerable: true, get: () => host(op) })
}

function withCaller<T extends object>(object: T): T {
  const caller = fact(fact({}, 'id', Fact.callerId), 'member', Fact.callerMember)
  lazy(caller, 'roles', () => ask(Fact.callerRoles))
  return fact(Object.assign(object, { caller }), 'via', Fact.via)
}

export function createContext(state: State, name: string): object {
  const [emit, emitTo] = [Op.emit + Form.b, Op.emitTo + Form.b]
  const context = {
    get now() {
      return ask(Fact.now)
    },
    state: tablesOf(state),
    user: (id: string) => ask(Op.user, `${id}`),
    call: invoker(Op.call),
    query: invoker(Op.query),
    self: { id: accountOf(name), call: invoker(Op.callAsSelf), query: invoker(Op.queryAsSelf) },
    schedule: (at: unknown, method: string, args: unknown = {}) =>
      ask(Op.schedule + Form.a + Form.b, [at instanceof Date ? +at : at, method], args),
    cancel: (job: unknown) => ask(Op.cancel + Form.a, job),
    claim: (shard: unknown, contract: Governed, method: unknown, args: unknown) =>
      ask(Op.claim + Form.a + Form.b, [shard, nameOf(contract), method], args),
    emit(name: string, data: unknown, options?: EmitOptions) {
      if (options === undefined) ask(emit, `${name}`, data)
      else ask(emitTo, `${name}`, { ...options, data })
    },
  }
  lazy(context, 'shard', () => ask(Op.shard))
  lazy(context, 'linked', () => ask(Op.linked))
  return withCaller(fact(context, 'id', Fact.id))
}

export function createPolicyContext(state: State, policy: string): object {
  const table = (contract: Governed, name: string) =>
    tableOf(...(ask(Op.openTable, nameOf(contract), `${name}`) as [number, TableManifest['kind']]))
  const context = fact(Object.assign(createContext(state, policy), { table }), 'member', Fact.member)
  return lazy(context, 'settings', () => ask(Op.settings))
}

export function createTransaction(): { method: unknown; args: unknown } {
  const tx = withCaller(fact({ method: undefined, args: undefined }, 'contract', Fact.contract))
  fact(tx, 'origin', Fact.origin)
  fact(tx, 'scheduledBy', Fact.scheduledBy)
  lazy(tx, 'events', () => ask(Op.events))
  return lazy(tx, 'writes', () =>
    (ask(Op.writes) as Change[]).map((change, position) => {
      lazy(change, 'before', () => ask(Op.before, `${position}`))
      return lazy(change, 'after', () => ask(Op.after, `${position}`))
    }),
  )
}

import { UNDEFINED_TEXT } from '@psephos/core/values'
import type { AnyContract } from '../contract.js'
import { Failure } from '../failure.js'
import { originOf } from '../origin.js'
import { APPROVE, type Policy } from '../policy.js'
import { Entry, Fact, Form, ORIGIN } from './calls.js'
import { createContext, createPolicyContext, createTransaction } from './context.js'
import { describe } from './describe.js'
import { connect, host, report, type GuestEngine } from './host.js'

export { describe }
export type { GuestEngine, Library } from './host.js'

type Handler = (ctx: object, argument: unknown) => unknown

/** The entry point of every bundle. Nothing here is trusted: the replica checks all that the guest says. */
export function start(definition: AnyContract | Policy, engine?: GuestEngine): void {
  if (definition?.kind !== 'contract' && definition?.kind !== 'policy') {
    throw new TypeError('the default export must be contract({ … }) or policy({ … })')
  }
  const ctx = (definition.kind === 'policy' ? createPolicyContext : createContext)(definition.state, definition.name)
  const tx = definition.kind === 'policy' ? createTransaction() : undefined
  const hooks = definition as unknown as Record<'init' | 'migrate' | 'require' | 'vote', Handler>
  const functions: Record<string, Handler & { allow: Handler }> =
    definition.kind === 'contract' ? { ...definition.methods, ...definition.queries } : {}
  const { run, allow, init, migrate, require, vote } = Entry
  const NAME = Fact.name
  const PRINT = Form.echo + Form.a
  const print = (value: unknown) => (value === undefined ? UNDEFINED_TEXT : (host(PRINT, value) as string))

  connect((entry, args) => {
    const name = host(NAME) as string
    try {
      if (entry === run) return print(functions[name]!(ctx, args))
      if (tx !== undefined && (entry === vote || entry === require)) {
        tx.method = name
        tx.args = args
        const verdict = entry === vote ? hooks.vote(ctx, tx) : hooks.require(ctx, tx)
        return verdict === APPROVE ? '{"kind":"approve"}' : print(verdict)
      }
      if (entry === allow) return print(functions[name]!.allow(ctx, args))
      if (entry === Entry.upgrade) return print(definition.state[name].upgrade(...(args as unknown[])))
      if (entry === init || entry === migrate) return print(hooks[entry === init ? 'init' : 'migrate'](ctx, args))
      return args === ORIGIN ? originOf(definition) : print(describe(definition))
    } catch (error) {
      if (!(error instanceof Failure)) throw error
      return report(error)
    }
  }, engine)
}

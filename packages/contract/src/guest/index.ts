import { encodeValue } from '@psephos/core/values'
import type { AnyContract } from '../contract.js'
import { Failure } from '../failure.js'
import { APPROVE, type Policy } from '../policy.js'
import { Entry, FAILED } from './calls.js'
import { createContext, createPolicyContext, createTransaction, type Fillable } from './context.js'
import { describe } from './describe.js'
import { connect, revive } from './host.js'

type Handler = (ctx: Fillable, argument: unknown) => unknown
type Input = [number, unknown, string, number, unknown, string | null, string, string, string?]

/** The entry point of every bundle. Nothing here is trusted: the replica checks all that the guest says. */
export function start(definition: AnyContract | Policy): void {
  if (definition?.kind !== 'contract' && definition?.kind !== 'policy') {
    throw new TypeError('the default export must be contract({ … }) or policy({ … })')
  }
  const ctx = (definition.kind === 'policy' ? createPolicyContext : createContext)(definition.state)
  const tx = definition.kind === 'policy' ? createTransaction() : undefined
  const hooks = definition as unknown as Record<'init' | 'migrate' | 'require' | 'vote', Handler>
  const functions: Record<string, Handler & { allow: Handler }> =
    definition.kind === 'contract' ? { ...definition.methods, ...definition.queries } : {}
  const { run, allow, init, migrate, require, vote } = Entry

  connect((text) => {
    const input = JSON.parse(text) as Input
    const entry = input[0]
    const args = revive(input[1])
    ctx.id = input[2]
    ctx.now = input[3]
    ctx.caller = input[4]
    ctx.via = input[5] ?? undefined
    try {
      if (entry === run) return encodeValue(functions[input[6]]!(ctx, args))
      if (tx !== undefined && (entry === vote || entry === require)) {
        ctx.member = input[8]
        tx.caller = ctx.caller
        tx.via = ctx.via
        tx.method = input[6]
        tx.contract = input[7]
        tx.args = args
        const verdict = entry === vote ? hooks.vote(ctx, tx) : hooks.require(ctx, tx)
        return verdict === APPROVE ? '{"kind":"approve"}' : encodeValue(verdict)
      }
      if (entry === allow) return encodeValue(functions[input[6]]!.allow(ctx, args))
      if (entry === init || entry === migrate) return encodeValue(hooks[entry === init ? 'init' : 'migrate'](ctx, args))
      return encodeValue(describe(definition))
    } catch (error) {
      if (!(error instanceof Failure)) throw error
      return FAILED + JSON.stringify([`${error.reason}`, error.message, encodeValue(error.data), `${error.stack}`])
    }
  })
}

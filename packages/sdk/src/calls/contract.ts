import type { Caller, Wait } from '../connection/caller.js'
import { hasCode } from '../error.js'
import { directoryOf, type Kind } from './directory.js'
import { query } from './query.js'
import { submit, transact } from './transact.js'
import type { CallOptions, PreparedCall, QueryOptions, WaitOptions } from './types.js'
import { checkName, checkOptions, encodeCall } from './values.js'

export const CALL_OPTIONS = ['idempotencyKey', 'timeoutMs', 'signal']
const QUERY_OPTIONS = ['at', 'timeoutMs', 'signal']
const NO_OPTIONS = {}
/** `await`, `JSON.stringify` and test runners look these up on any object, and must not find a call. */
export const PROBED = /^(then|toJSON|constructor|asymmetricMatch|\$\$typeof|@@.*)$/
/** Test runners read these too, but never call them, so a contract may have them. */
const INSPECTED = /^(nodeType|tagName)$/

function functionOf(caller: Caller, contract: string, method: string): object {
  const prepare = (args?: unknown): PreparedCall => ({ shard: caller.label, contract, method, args })

  async function invoke(args?: unknown, options: CallOptions & QueryOptions = NO_OPTIONS): Promise<unknown> {
    const call = encodeCall(prepare(args))
    const wait = caller.wait(options ?? NO_OPTIONS)
    if (!caller.isConnected) await caller.connect(wait)
    const directory = directoryOf(caller.connection)
    const run = (kind: Kind, wait: Wait): Promise<unknown> => {
      checkOptions(options, kind === 'method' ? CALL_OPTIONS : QUERY_OPTIONS)
      return kind === 'method' ? transact(caller, [call], wait, options) : query(caller, call, wait, options.at)
    }
    const kind = directory.known(contract, method) ?? (await directory.find(caller, contract, method, wait))
    if (kind === 'method') return run(kind, wait)
    return run(kind, wait).catch(async (error: unknown) => {
      // An upgrade may have made it a method.
      if (!hasCode(error, 'INVALID_ARGUMENT') || !error.message.includes('is a method')) throw error
      await directory.load(caller, wait)
      return run('method', wait)
    })
  }

  return Object.assign(invoke, {
    prepare,
    /** For `psephos serve`, which knows the kind, and must never commit what it took for a query. */
    query: (args: unknown, options: QueryOptions) =>
      query(caller, encodeCall(prepare(args)), caller.wait(options), options.at),
    async submit(args?: unknown, options: CallOptions = NO_OPTIONS) {
      checkOptions(options, CALL_OPTIONS)
      return submit(caller, [encodeCall(prepare(args))], caller.wait(options), options)
    },
    async simulate(args?: unknown, options: WaitOptions = NO_OPTIONS) {
      checkOptions(options, ['timeoutMs', 'signal'])
      const [calls, wait] = [[encodeCall(prepare(args))], caller.wait(options)]
      return (await import('../on-demand.js')).simulate(caller, calls, wait)
    },
  })
}

/** An object on which every name is one of the contract's methods or queries. */
export function contractHandle(caller: Caller, contract: string): object {
  checkName('contract', contract)
  const functions = new Map<string, object>()
  return new Proxy(
    {},
    {
      get(_, name) {
        if (typeof name !== 'string') return undefined
        let found = functions.get(name)
        if (found || PROBED.test(name)) return found
        if (INSPECTED.test(name) && !(caller.isConnected && directoryOf(caller.connection).known(contract, name)))
          return undefined
        checkName('method', name)
        functions.set(name, (found = functionOf(caller, contract, name)))
        return found
      },
    },
  )
}

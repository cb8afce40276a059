/** A call to a contract, from a user, another contract or the replica itself. */
import { Entry } from '@psephos/contract/calls'
import {
  checkValue,
  decodeValue,
  encodeValue,
  InvalidValue,
  isBuiltIn,
  isInAudience,
  LEDGER,
  quote,
  type Call,
} from '@psephos/core'
import type { Callable, Deployed } from '../code/catalog.js'
import { Failed, listed, refusal } from '../failed.js'
import { govern } from '../policy/hooks.js'
import { principalOfContract } from '../principals.js'
import { canonical, runGuest } from './guest.js'
import type { Frame, CallScope } from './scope.js'

/** A call whose contract and function exist, and whose arguments fit. */
export interface Target {
  readonly deployed: Deployed
  readonly callable: Callable
  /** The one true text of the arguments. */
  readonly args: string
}

export function callableNamed(contract: string, functions: ReadonlyMap<string, Callable>, name: string): Callable {
  const callable = functions.get(name)
  if (callable) return callable
  const known = listed(functions.keys())
  throw refusal('UNKNOWN_METHOD', `${contract} has no method or query named ${quote(name)}; it has: ${known}`)
}

/** @throws InvalidValue */
export function argumentsOf({ args: schema }: Callable, text: string): unknown {
  const args = decodeValue(text) ?? {}
  checkValue(schema, args)
  return args
}

/** @throws Failed, or InvalidValue for the arguments */
export function resolve({ catalog, state }: CallScope, { contract, method, args }: Call): Target {
  const deployed = catalog.named(contract, state)
  const callable = callableNamed(contract, deployed.functions, method)
  return { deployed, callable, args: encodeValue(argumentsOf(callable, args)) }
}

export function frameOf(scope: CallScope, { record, tables }: Deployed, writable: boolean): Frame {
  return { scope, loaded: scope.catalog.programs.deployed(record.code, scope.state), tables, writable }
}

export function isAllowed(scope: CallScope, { deployed, callable, args }: Target, via: string | undefined): boolean {
  if (callable.allow !== 'custom') return isInAudience(scope.caller, callable.allow)
  const frame = frameOf(scope, deployed, false)
  const input = { entry: Entry.allow, args, id: scope.request.id, via, name: callable.name }
  return runGuest(frame, input) === 'true'
}

export function notAllowed({ caller }: CallScope, { deployed, callable }: Target): string {
  const roles = [callable.allow].flat().flatMap((grantee) => (typeof grantee === 'object' ? grantee : []))
  const open = roles.slice(0, 5).map(({ role, member }) => (member ? `${role} at ${member}` : role))
  const hint = open.length > 0 ? `, which admits the role ${open.join(' or ')}` : ''
  return `${caller.id} may not call ${deployed.record.name}.${callable.name}${hint}`
}

/** Runs a call and then the `require` hooks that govern it, and gives its result as value text. */
export function run(scope: CallScope, { deployed, callable, args }: Target, via: string | undefined): string {
  const contract = deployed.record.name
  const writes = callable.kind === 'method'
  const frame = frameOf(scope, deployed, writes)
  const id = writes ? scope.nextId(contract) : scope.request.id
  const invoke = () => canonical(runGuest(frame, { entry: Entry.run, args, id, via, name: callable.name }))
  if (!writes) return invoke()
  if (scope.running.includes(contract)) {
    throw refusal('REENTRANT_CALL', `${contract} was called again while one of its methods was still running`)
  }
  return govern(scope, deployed, { method: callable.name, args, via }, () => {
    scope.running.push(contract)
    const result = invoke()
    scope.running.pop()
    return result
  })
}

/** Resolves a call that code has made, for which wrong arguments are a failure like any other. */
export function resolveInner(scope: CallScope, call: Call): Target {
  try {
    return resolve(scope, call)
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
    throw refusal('INVALID_ARGUMENT', `calling ${call.contract}.${call.method}: ${error.message}`)
  }
}

export function callNested({ scope, loaded }: Frame, call: Call, mayWrite: boolean, isAsSelf = false): string {
  const via = loaded.manifest.name
  const target = resolveInner(scope, call)
  const byPolicy = loaded.manifest.kind === 'policy'
  if (target.callable.kind === 'method') {
    if (!mayWrite || byPolicy)
      throw refusal('READ_ONLY', `${call.contract}.${call.method} is a method, and only queries can be called here`)
    if (isAsSelf && isBuiltIn(call.contract)) throw refusal('NOT_CALLABLE', `only people may call ${call.contract}`)
    // The list is of those who may act in a user's name.
    if (!isAsSelf && !target.deployed.manifest.callableBy.includes(via)) {
      throw refusal('NOT_CALLABLE', `${via} may not call ${call.contract}: add '${via}' to its callableBy`)
    }
  }
  // A policy can read every table, so `allow` would keep nothing from it.
  if (!byPolicy && !isAllowed(scope, target, via))
    throw new Failed('forbidden', 'NOT_ALLOWED', notAllowed(scope, target))
  return run(scope, target, via)
}

/** Whatever the callee calls in its turn, and every policy over either, sees the account as the caller. */
export function callAsSelf(frame: Frame, call: Call, mayWrite: boolean): string {
  const { scope, loaded } = frame
  const { caller } = scope
  scope.caller = principalOfContract(loaded.manifest.name)
  try {
    return callNested(frame, call, mayWrite, true)
  } finally {
    scope.caller = caller
  }
}

/** The replica's own call to a built-in contract, which sees it by `ctx.via`. */
export function callAsLedger(scope: CallScope, contract: string, method: string, args: object): string {
  return run(scope, resolveInner(scope, { contract, method, args: encodeValue(args) }), LEDGER)
}

/** The calls that a user signed. What is wrong with the request itself is no outcome, and never reaches the ledger. */
import { checkNumbers, InvalidValue, LEDGER, type Call } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import { isLoneCall, LEDGER_FUNCTIONS, runLedgerCall } from '../built-in/ledger.js'
import type { Callable } from '../code/catalog.js'
import { clip, Failed, outcomeOf, refusal } from '../failed.js'
import { RUNTIME_LIMITS } from '../limits.js'
import { argumentsOf, callableNamed, isAllowed, notAllowed, resolve, run, type Target } from './invoke.js'
import type { CallScope } from './scope.js'

const PATH_LENGTH = 500

/** Runs a step that fails only if the request is wrong. */
export function admit<T>({ contract, method }: Call, step: () => T): T {
  try {
    return step()
  } catch (error) {
    if (error instanceof InvalidValue) {
      const message = clip(`${contract}.${method}: ${error.message}`, RUNTIME_LIMITS.messageLength)
      throw new Inadmissible('invalid', message, clip(error.path, PATH_LENGTH))
    }
    const isUnknownName =
      error instanceof Failed && error.outcome.kind === 'contract' && error.outcome.reason.startsWith('UNKNOWN_')
    throw isUnknownName ? new Inadmissible('invalid', error.message) : error
  }
}

function checkKind({ contract, method }: Call, { kind }: Callable, mayWrite: boolean): void {
  if (kind === 'method' && !mayWrite) {
    throw new Inadmissible('invalid', `${contract}.${method} is a method, not a query: call it in a transaction`)
  }
}

function callLedger(scope: CallScope, call: Call, mayWrite: boolean): string {
  return admit(call, () => {
    const callable = callableNamed(LEDGER, LEDGER_FUNCTIONS, call.method)
    checkKind(call, callable, mayWrite)
    if (isLoneCall(call.method))
      throw new Inadmissible('invalid', `${LEDGER}.${call.method} must be a transaction's only call`)
    const args = argumentsOf(callable, call.args)
    checkNumbers(call.args)
    return runLedgerCall(scope, call.method, args)
  })
}

/** An `allow` that fails has admitted no one. A read of the past counts on this to learn whom the present refuses. */
function checkAllowed(scope: CallScope, target: Target, mayWrite: boolean): void {
  let cause = ''
  try {
    if (isAllowed(scope, target, undefined)) return
  } catch (error) {
    const { kind, message } = outcomeOf(error)
    // A transaction's earlier calls may be what used up the limit.
    if (kind === 'limit' && mayWrite) throw error
    cause = `, as its allow function failed: ${message}`
  }
  throw new Inadmissible('unauthorized', notAllowed(scope, target) + cause)
}

function callContract(scope: CallScope, call: Call, mayWrite: boolean): string {
  const target = admit(call, () => resolve(scope, call))
  // The SDK sends the one true text. Any other client's may hold a number that was rounded as it was read.
  if (target.args !== call.args) admit(call, () => checkNumbers(call.args))
  checkKind(call, target.callable, mayWrite)
  checkAllowed(scope, target, mayWrite)
  return run(scope, target, undefined)
}

/** Says which call of a batch an error ended. The SDK reads the index back from the message. */
function blame(error: unknown, { contract, method }: Call, index: number): unknown {
  const call = `calls[${index}] (${clip(`${contract}.${method}`, PATH_LENGTH)}): `
  if (error instanceof Inadmissible) return Object.assign(error, { message: call + error.message })
  const failed = error instanceof InvalidValue ? refusal('INVALID_VALUE', error.message) : error
  return failed instanceof Failed ? Object.assign(failed, { call }) : error
}

/**
 * Gives each call's result, as value text.
 * @throws Inadmissible, or what `outcomeOf` takes
 */
export function runCalls(scope: CallScope, mayWrite: boolean): string[] {
  return scope.request.calls.map((call, index, calls) => {
    try {
      const result = (call.contract === LEDGER ? callLedger : callContract)(scope, call, mayWrite)
      scope.state.countOutput(Buffer.byteLength(result))
      return result
    } catch (error) {
      throw calls.length > 1 ? blame(error, call, index) : error
    }
  })
}

/** Parks calls that need people's approval, and enacts them. Who has approved is kept by the `_proposals` contract. */
import {
  argumentsLength,
  decodeValue,
  encodeValue,
  LEDGER,
  outcomeLength,
  type Call,
  type Outcome,
} from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import { argumentsOf, callAsLedger } from '../calls/invoke.js'
import { admit, runCalls } from '../calls/request.js'
import { openScope } from '../calls/host.js'
import type { CallScope, Unprepared } from '../calls/scope.js'
import { Failed, outcomeOf, overLimit, type FailedOutcome } from '../failed.js'
import type { ApprovalsDemand } from '../policy/demands.js'
import { principalOfUser } from '../principals.js'
import { revisionOf } from './revision.js'
import { ENACT, LEDGER_FUNCTIONS } from './ledger.js'
import { previewOf } from './preview.js'
import { stage } from './table-upgrades.js'

const PROPOSALS = '_proposals'
/** The arguments of a proposal's calls, and their results. Both are stored, by way of the sandbox. */
const PROPOSAL_LENGTH = 128 * 1024

/** What `_proposals.due` gives. */
interface Due {
  caller: string
  scheduledBy?: string
  calls: readonly Call[]
  approvals: ApprovalsDemand[]
  /** By name, the revision of each contract that was called or deployed. */
  revisions: Record<string, number>
}

export interface Ended {
  outcome: Outcome
  /** The scope whose rule applies and whose calls are voted on, if the calls took effect. */
  effective?: CallScope
  /** The scope that ran after it, for its events. */
  closing?: CallScope
}

function namesUsedBy({ made, installed }: CallScope): string[] {
  return [...new Set([...made.map(({ contract }) => contract), ...installed])]
}

function fresh({ catalog, request, caller, state, scheduledBy }: CallScope): CallScope {
  return Object.assign(openScope(catalog, request, caller, state), { scheduledBy })
}

function checkLength(what: string, length: number): void {
  if (length <= PROPOSAL_LENGTH) return
  const problem = `the ${what} of a call that needs approval may have at most ${PROPOSAL_LENGTH} characters`
  throw overLimit('PROPOSAL_TOO_LARGE', `${problem}; split it up`)
}

/** Undoes the calls that `scope` ran, and stores them as a proposal whose id is the transaction's. */
export function park(scope: CallScope, results: readonly string[]): Ended {
  const { request, state, demands } = scope
  const { calls, id } = request
  checkLength('arguments', argumentsLength(calls))
  checkLength('results', outcomeLength({ type: 'returned', results }))
  state.rollback()
  const closing = fresh(scope)
  const revisions = Object.fromEntries(namesUsedBy(scope).map((name) => [name, revisionOf(closing, name)]))
  callAsLedger(closing, PROPOSALS, 'park', {
    calls,
    approvals: demands.approvals,
    revisions,
    preview: previewOf(scope),
    scheduledBy: scope.scheduledBy,
  })
  return { outcome: { type: 'proposed', proposalId: id }, closing }
}

export function isEnactment(calls: readonly Call[]): boolean {
  return calls.length === 1 && calls[0]!.contract === LEDGER && calls[0]!.method === ENACT
}

/** State may have changed since the proposal, and with it the path that the calls take. */
function isAsApproved(scope: CallScope, { approvals, revisions }: Due): boolean {
  const given = new Set(approvals.map(encodeValue))
  return (
    scope.demands.approvals.every((demand) => given.has(encodeValue(demand))) &&
    namesUsedBy(scope).every((name) => Object.hasOwn(revisions, name))
  )
}

/** For calls that a node runs in another's name, where what would have been refused is a failure like any other. */
export function failureOf(error: unknown): FailedOutcome {
  // This replica's storage gave up. That depends on what it has sealed, so another, or an audit, might not.
  if (error instanceof Inadmissible && error.code === 'limit') throw error
  return outcomeOf(
    error instanceof Inadmissible ? new Failed('forbidden', error.code.toUpperCase(), error.message) : error,
  )
}

/** Runs a proposal's calls as its caller. Whatever comes of them ends the proposal, unless tables must first be prepared. */
export function enact(outer: CallScope): Ended {
  const { catalog, request, state } = outer
  const call = request.calls[0]!
  const { id } = admit(call, () => argumentsOf(LEDGER_FUNCTIONS.get(ENACT)!, call.args)) as { id: string }
  const ended = (closing: CallScope, effective?: CallScope): Ended => ({
    outcome: { type: 'returned', results: [encodeValue(undefined)] },
    effective,
    closing,
  })
  const conclude = (ending: { state: string; reason?: string; outcome?: Outcome }, effective?: CallScope): Ended => {
    if (!effective) {
      state.rollback()
      state.openReserve()
    }
    const closing = fresh(outer)
    callAsLedger(closing, PROPOSALS, 'conclude', { id, ...ending })
    return ended(closing, effective)
  }

  let due: Due | undefined
  try {
    due = decodeValue(callAsLedger(outer, PROPOSALS, 'due', { id })) as Due | undefined
  } catch (error) {
    // As a rule another node got there first, which is not worth a transaction on the ledger.
    throw new Inadmissible('invalid', outcomeOf(error).message)
  }
  if (!due) return ended(outer)
  let unprepared: readonly Unprepared[]
  try {
    const caller = principalOfUser(due.caller, state, request.committee)!
    const scope = openScope(catalog, { ...request, id, calls: due.calls }, caller, state)
    scope.isEnactment = true
    scope.scheduledBy = due.scheduledBy
    const outcome: Outcome = { type: 'returned', results: runCalls(scope, true) }
    checkLength('results', outcomeLength(outcome))
    if (!isAsApproved(scope, due))
      return conclude({ state: 'lapsed', reason: 'it would now call other contracts, or need other approvals' })
    if (!scope.unprepared) return conclude({ state: 'enacted', outcome }, scope)
    unprepared = scope.unprepared
  } catch (error) {
    const outcome = failureOf(error)
    return conclude({ state: 'failed', reason: outcome.message, outcome })
  }
  state.rollback()
  stage(outer, id, unprepared)
  return { outcome: { type: 'returned', results: [encodeValue({ isPreparing: true })] } }
}

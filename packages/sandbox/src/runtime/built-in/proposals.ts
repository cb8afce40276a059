/** Parks calls that need people's approval, and enacts them. Who has approved is kept by the `_proposals` contract. */
import { decodeValue, encodeValue, hashHex, LEDGER, type Call, type Hex, type Outcome } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import { standingOfUser } from '../standing.js'
import { argumentsOf, callAsLedger } from '../calls/invoke.js'
import { admit, runCalls } from '../calls/request.js'
import { Session } from '../calls/session.js'
import { Failed, outcomeOf } from '../failed.js'
import type { ApprovalsDemand } from '../policy/demands.js'
import { ENACT, LEDGER_FUNCTIONS } from './ledger.js'

const PROPOSALS = '_proposals'

/** What `_proposals.park` is given, and `_proposals.due` gives back along with `caller`. */
interface Parked {
  calls: readonly Call[]
  approvals: ApprovalsDemand[]
  /** By name, a hash of the code of each contract that was called, with that of its policies. */
  code: Record<string, Hex>
}

export interface Ended {
  outcome: Outcome
  /** The session whose rule applies and whose calls are voted on, if the calls took effect. */
  effective?: Session
  /** The session that ran after it, for its events. */
  closing?: Session
}

function codeOf({ catalog, state }: Session, contracts: Iterable<string>): Record<string, Hex> {
  const entries = [...new Set(contracts)].map((name) => {
    const { code, policies } = catalog.named(name, state).record
    return [name, hashHex(`governed-code ${encodeValue([code, policies])}`)]
  })
  return Object.fromEntries(entries) as Record<string, Hex>
}

function fresh({ catalog, request, caller, state }: Session): Session {
  return new Session(catalog, request, caller, state)
}

/** Undoes the calls that `session` ran, and stores them as a proposal whose id is the transaction's. */
export function park(session: Session): Ended {
  const { request, state, made, demands } = session
  state.rollback()
  const closing = fresh(session)
  const code = codeOf(
    closing,
    made.map(({ contract }) => contract),
  )
  callAsLedger(closing, PROPOSALS, 'park', {
    calls: request.calls,
    approvals: demands.approvals,
    code,
  } satisfies Parked)
  return { outcome: { type: 'proposed', proposalId: request.id }, closing }
}

export function isEnactment(calls: readonly Call[]): boolean {
  return calls.length === 1 && calls[0]!.contract === LEDGER && calls[0]!.method === ENACT
}

function outdated(why: string): Failed {
  return new Failed('forbidden', 'PROPOSAL_OUTDATED', `${why} since this was proposed; propose it again`)
}

function runAsCaller(outer: Session, id: string, proposal: Parked & { caller: string }): [Session, string[]] {
  const { catalog, request, state } = outer
  const caller = standingOfUser(proposal.caller, state, request.committee)
  if (!caller) throw outdated(`${proposal.caller} has lost its standing`)
  if (encodeValue(codeOf(outer, Object.keys(proposal.code))) !== encodeValue(proposal.code)) {
    throw outdated('a contract or policy has changed')
  }
  const session = new Session(catalog, { ...request, id, calls: proposal.calls }, caller, state)
  const results = runCalls(session, true)
  const given = new Set(proposal.approvals.map(encodeValue))
  const isCovered =
    session.demands.approvals.every((demand) => given.has(encodeValue(demand))) &&
    (session.demands.approvals.length === 0 ||
      session.made.every(({ contract }) => Object.hasOwn(proposal.code, contract)))
  if (!isCovered) throw outdated('what the call does, or the approvals that it needs, changed')
  return [session, results]
}

/** Runs a proposal's calls as its caller. Whatever comes of them ends the proposal, and is this call's result. */
export function enact(outer: Session): Ended {
  const call = outer.request.calls[0]!
  const { id } = admit(call, () => argumentsOf(LEDGER_FUNCTIONS.get(ENACT)!, call.args)) as { id: string }
  let proposal: Parked & { caller: string }
  try {
    proposal = decodeValue(callAsLedger(outer, PROPOSALS, 'due', { id })) as typeof proposal
  } catch (error) {
    // An outcome would use up the marker under which the nodes enact this proposal.
    throw new Inadmissible('stale', outcomeOf(error).message)
  }
  const conclude = (outcome: Outcome, effective?: Session): Ended => {
    const closing = fresh(outer)
    const result = callAsLedger(closing, PROPOSALS, 'conclude', { id, outcome })
    outer.state.countOutput(result.length)
    return { outcome: { type: 'returned', results: [result] }, effective, closing }
  }
  try {
    const [session, results] = runAsCaller(outer, id, proposal)
    return conclude({ type: 'returned', results }, session)
  } catch (error) {
    const outcome = outcomeOf(
      error instanceof Inadmissible ? new Failed('forbidden', error.code.toUpperCase(), error.message) : error,
    )
    outer.state.rollback()
    outer.state.openReserve()
    return conclude(outcome)
  }
}

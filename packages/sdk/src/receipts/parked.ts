import type { CommitReceipt, Hex, Outcome } from '@psephos/core'
import { query } from '../calls/query.js'
import { encodeCall } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { PsephosError } from '../error.js'
import { conclude, type Conclusion } from './conclusion.js'

interface Proposal {
  state: string
  outcome?: Outcome
  reason?: string
}

/** For a transaction that was parked, what has become of its proposal. */
export async function followProposal(
  caller: Caller,
  id: Hex,
  receipt: CommitReceipt,
  wait: Wait,
  isBatch?: boolean,
): Promise<Conclusion> {
  const call = encodeCall({ contract: '_proposals', method: 'get', args: { id } })
  const { state, outcome, reason } = (await query(caller, call, wait)) as Proposal
  if (outcome || state === 'pending' || state === 'approved') return conclude(caller, id, receipt, isBatch, outcome)
  const message = `proposal ${id} ended as ${state}${reason ? ` (${reason})` : ''}: to propose it again, use a new key`
  const details = { id, proposalId: id, reason }
  return state === 'rejected'
    ? { state, error: new PsephosError('POLICY_REJECTED', message, { ...details, reasons: {} }) }
    : { state: 'dropped', error: new PsephosError('DROPPED', message, details) }
}

import type { Outcome } from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import { callIndexIn, PsephosError, type ErrorDetails } from '../error.js'

/** What came of a transaction. With several calls, `result` has an item for each. */
export type OutcomeView<Result = unknown> =
  | { readonly outcome: 'returned'; readonly result: Result }
  | { readonly outcome: 'failed'; readonly reason: string; readonly message: string; readonly data: unknown }
  | { readonly outcome: 'proposed'; readonly proposalId: string }

const FRAME = '\n    at '

export function resultOf(results: readonly string[], isBatch = results.length > 1): unknown {
  return isBatch ? results.map(decodeValue) : decodeValue(results[0]!)
}

export function viewOutcome(outcome: Outcome, isBatch?: boolean): OutcomeView {
  if (outcome.type === 'returned') return { outcome: 'returned', result: resultOf(outcome.results, isBatch) }
  if (outcome.type === 'proposed') return { outcome: 'proposed', proposalId: outcome.proposalId }
  return { outcome: 'failed', reason: outcome.reason, message: outcome.message, data: decodeValue(outcome.data) }
}

export function errorOfOutcome(
  outcome: Exclude<Outcome, { type: 'returned' }>,
  details: ErrorDetails = {},
): PsephosError {
  if (outcome.type === 'proposed') {
    const { proposalId } = outcome
    const message = `this call needs people's approval, and is parked as proposal ${proposalId}, which takes effect once they approve it`
    return new PsephosError('NEEDS_APPROVAL', message, { ...details, proposalId })
  }
  const { kind, reason, data } = outcome
  const [message = '', ...frames] = outcome.message.split(FRAME)
  const text = message.includes(reason) ? message : `${reason}: ${message}`
  const code = kind === 'limit' ? 'LIMIT_EXCEEDED' : 'CONTRACT_FAILED'
  const error = new PsephosError(code, text, {
    ...details,
    reason,
    data: decodeValue(data),
    callIndex: callIndexIn(message),
    contractStack: frames.length > 0 ? frames : undefined,
  })
  error.stack = error.stack?.replace(text, () => [text, ...frames].join(FRAME))
  return error
}

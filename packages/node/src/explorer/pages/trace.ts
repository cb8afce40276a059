/** What is known of a transaction that has not committed, from each place where a node keeps some of it. */
import {
  epochOf,
  isRejection,
  statementOn,
  timeOf,
  type Certificate,
  type Committee,
  type Hex,
  type Intent,
} from '@psephos/core'
import { explainAbort, type AttemptRecord, type Rejection } from '@psephos/protocol'
import { EXPLORER_LIMITS } from '../limits.js'
import type { AttemptView, State } from '../shared/api.js'
import { ballotOf, voteOf } from '../shared/ballot.js'
import type { Source } from '../source.js'

export interface Trace {
  id: Hex
  /** Unknown for a large transaction that only peers have told of. */
  callerKey: Hex | undefined
  deadlineUs: number
  intent: Intent | undefined
  /** The first and the latest, oldest first. Never empty. */
  attempts: AttemptView[]
  /** How many were left out after the first. */
  omitted: number
  /** What its latest attempt came to. */
  state: Extract<State, 'pending' | 'applicable' | 'rejected' | 'repeat'>
  /** For a repeat, the first transaction. */
  repeats?: Hex
  /** The certificate that best says why it has not committed. */
  abort?: Certificate
}

function afterAbort(abort: Certificate, committee: Committee): Pick<Trace, 'state' | 'repeats' | 'abort'> {
  const cause = explainAbort(abort.votes, committee)
  if (cause.type === 'duplicate') return { state: 'repeat', repeats: cause.id, abort }
  return { state: cause.type === 'retry' ? 'pending' : 'rejected', abort }
}

/** The later one, unless that merely ran out of time and the earlier one met objections. */
function bestAbort(earlier: Trace, later: Trace): Certificate | undefined {
  const objects = ({ abort }: Trace) => abort?.votes.some((vote) => isRejection(vote))
  const keepsEarlier = earlier.state === 'repeat' || (later.state === 'pending' && objects(earlier) && !objects(later))
  return keepsEarlier ? earlier.abort : (later.abort ?? earlier.abort)
}

/** Two accounts of one transaction, which may each know attempts that the other does not. */
export function merge(one: Trace | undefined, other: Trace): Trace {
  if (!one) return other
  const isCounted = ({ timeUs }: AttemptView): boolean =>
    [one, other].some(
      ({ omitted, attempts }) => omitted > 0 && timeUs > attempts[0]!.timeUs && timeUs < attempts[1]!.timeUs,
    )
  const byTime = new Map([...one.attempts, ...other.attempts].map((attempt) => [attempt.timeUs, attempt]))
  const attempts = [...byTime.values()].filter((attempt) => !isCounted(attempt)).sort((a, b) => a.timeUs - b.timeUs)
  const cut = attempts.splice(1, Math.max(0, attempts.length - EXPLORER_LIMITS.attemptsShown))
  const [earlier, later] = one.attempts.at(-1)!.timeUs > other.attempts.at(-1)!.timeUs ? [other, one] : [one, other]
  return {
    // A key that has been used stays used, whatever became of a later attempt.
    ...(earlier.state === 'repeat' ? earlier : later),
    callerKey: later.callerKey ?? earlier.callerKey,
    intent: later.intent ?? earlier.intent,
    attempts,
    omitted: one.omitted + other.omitted + cut.length,
    abort: bestAbort(earlier, later),
  }
}

/** For one intent of a record whose contents are known. */
export function traceOf(source: Source, record: Readonly<AttemptRecord>, index: number, earlier?: Trace): Trace {
  const { contents, certificate, cast, writer, own, timeUs } = record
  const { intents, epoch } = contents!.attempt
  const { intent } = intents[index]!
  const committee = source.committeeOf(epoch)
  // The end of a bundle is not yet the end of any of its transactions.
  const isAborted = certificate?.digest === null && intents.length === 1
  const isAgreed = Boolean(
    certificate ? certificate.digest : writer?.committed || source.ledger.isLoggedAsCommitted(record.id),
  )
  return merge(earlier, {
    id: contents!.ids[index]!,
    callerKey: intent.caller,
    deadlineUs: intent.deadlineUs,
    intent,
    attempts: [
      {
        timeUs,
        ballot: certificate && ballotOf(certificate, committee, index),
        own: cast && voteOf(source.node.member, statementOn({ statement: cast.vote, notes: cast.notes }, index)),
        heldOn: (own.stage === 'queued' && own.task.heldOn) || record.heldOn,
      },
    ],
    omitted: 0,
    ...(isAborted ? afterAbort(certificate, committee) : { state: isAgreed ? 'applicable' : 'pending' }),
  })
}

export function traceOfAbort(
  source: Source,
  known: Pick<Trace, 'id' | 'callerKey' | 'deadlineUs' | 'intent'>,
  certificate: Certificate,
): Trace {
  const committee = source.committeeOf(epochOf(certificate, source.ledger.network)!)
  const attempts = [{ timeUs: timeOf(certificate.attempt), ballot: ballotOf(certificate, committee) }]
  return { ...known, attempts, omitted: 0, ...afterAbort(certificate, committee) }
}

export function traceOfRejection(source: Source, { id, caller, deadlineUs, attempt, certificate }: Rejection): Trace {
  return traceOfAbort(source, { id, callerKey: caller, deadlineUs, intent: attempt?.intents[0]!.intent }, certificate)
}

/** What is known of a transaction that has not committed, from each place where a node keeps some of it. */
import { statementOn, timeOf, type Certificate, type Committee, type Hex, type Intent } from '@psephos/core'
import { explainAbort, type AttemptRecord, type Rejection } from '@psephos/protocol'
import { EXPLORER_LIMITS } from '../limits.js'
import type { AttemptView, State } from '../shared/api.js'
import { ballotOf, voteOf } from '../shared/ballot.js'
import type { Source } from '../source.js'

export interface Trace {
  id: Hex
  callerKey: Hex
  deadlineUs: number
  intent: Intent | undefined
  /** Oldest first, and never empty. */
  attempts: AttemptView[]
  /** What its latest attempt came to. */
  state: Extract<State, 'pending' | 'applicable' | 'rejected'>
}

function stateAfterAbort({ votes }: Certificate, committee: Committee): Trace['state'] {
  return explainAbort(votes, committee).type === 'retry' ? 'pending' : 'rejected'
}

/** Two accounts of one transaction, which may each know attempts that the other does not. */
export function merge(one: Trace | undefined, other: Trace): Trace {
  if (!one) return other
  const byTime = new Map([...one.attempts, ...other.attempts].map((attempt) => [attempt.timeUs, attempt]))
  const attempts = [...byTime.values()].sort((a, b) => a.timeUs - b.timeUs).slice(-EXPLORER_LIMITS.attemptsShown)
  const { state } = one.attempts.at(-1)!.timeUs > other.attempts.at(-1)!.timeUs ? one : other
  return { ...other, intent: other.intent ?? one.intent, attempts, state }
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
    state: isAborted ? stateAfterAbort(certificate, committee) : isAgreed ? 'applicable' : 'pending',
  })
}

export function traceOfRejection(source: Source, { id, caller, deadlineUs, attempt, certificate }: Rejection): Trace {
  const committee = source.committeeOf(certificate.votes[0]!.signature.epoch)
  return {
    id,
    callerKey: caller,
    deadlineUs,
    intent: attempt?.intents[0]!.intent,
    attempts: [{ timeUs: timeOf(certificate.attempt), ballot: ballotOf(certificate, committee) }],
    state: stateAfterAbort(certificate, committee),
  }
}

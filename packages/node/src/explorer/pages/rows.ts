/** Transactions as lists show them. */
import { timeOf, type Call, type Transaction } from '@psephos/core'
import type { Place } from '@psephos/protocol'
import type { TransactionRow } from '../shared/api.js'
import { ballotOf } from '../shared/ballot.js'
import type { Source } from '../source.js'
import type { Trace } from './trace.js'

function describe(calls: readonly Call[] = []): Pick<TransactionRow, 'title' | 'calls'> {
  return { title: calls[0] && `${calls[0].contract}.${calls[0].method}`, calls: calls.length }
}

export function rowOf(
  source: Source,
  { id, intent, epoch, index, effects, certificate }: Transaction,
  place?: Place,
): TransactionRow {
  const { type } = effects.outcome
  return {
    id,
    state: type !== 'returned' ? type : place ? 'sealed' : 'committed',
    timeUs: timeOf(certificate.attempt),
    caller: effects.caller,
    ...describe(intent.calls),
    marks: ballotOf(certificate, source.committeeOf(epoch), index).votes.map(({ mark }) => mark),
    needed: source.committeeOf(epoch).quorums.commit,
    height: place?.height,
  }
}

export function rowOfTrace(
  source: Source,
  { id, callerKey, deadlineUs, intent, attempts, state }: Trace,
): TransactionRow {
  const { timeUs, ballot } = attempts.at(-1)!
  const isPast = source.ledger.archive.sealed.throughUs >= deadlineUs
  return {
    id,
    state: isPast && state !== 'rejected' ? 'dropped' : state,
    timeUs,
    caller: source.ledger.state.identify(callerKey)?.id,
    ...describe(intent?.calls),
    marks: ballot?.votes.map(({ mark }) => mark),
    needed: ballot?.needed,
  }
}

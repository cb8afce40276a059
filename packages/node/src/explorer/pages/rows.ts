/** Transactions as lists show them. */
import { enactmentOf, timeOf, type Call, type Transaction } from '@psephos/core'
import type { Place } from '@psephos/protocol'
import type { TransactionRow } from '../shared/api.js'
import { ballotOf, marksOf } from '../shared/ballot.js'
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
    enacts: enactmentOf({ intent, effects }),
    ...describe(intent.calls),
    votes: marksOf(ballotOf(certificate, source.committeeOf(epoch), index)),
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
    state: isPast && (state === 'pending' || state === 'applicable') ? 'dropped' : state,
    timeUs,
    caller: source.holderOf(callerKey),
    ...describe(intent?.calls),
    votes: ballot && marksOf(ballot),
  }
}

/** Transactions as lists show them. */
import { accountOf, decodeValue, enactmentOf, timeOf, type Intent, type Transaction } from '@psephos/core'
import type { Place } from '@psephos/protocol'
import { isJobCall, RUN_JOB, type Job } from '@psephos/protocol/jobs'
import type { TransactionRow } from '../shared/api.js'
import { ballotOf, marksOf } from '../shared/ballot.js'
import type { Source } from '../source.js'
import type { Trace } from './trace.js'

function describe(intent: Intent | undefined): Pick<TransactionRow, 'title' | 'calls' | 'shards'> {
  const { calls = [], parts } = intent ?? {}
  return { title: calls[0] && `${calls[0].contract}.${calls[0].method}`, calls: calls.length, shards: parts?.length }
}

/** A job's transaction returns what it called, and how that ended. */
function describeJob({
  intent: { calls },
  effects: { outcome },
}: Pick<Transaction, 'intent' | 'effects'>): Partial<TransactionRow> {
  if (!isJobCall(calls) || calls[0]!.method !== RUN_JOB || outcome.type !== 'returned') return {}
  const { contract, method, state } = decodeValue(outcome.results[0]!) as Job
  return { title: `${contract}.${method} (job)`, caller: accountOf(contract), ...(state === 'failed' && { state }) }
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
    ...describe(intent),
    ...describeJob({ intent, effects }),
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
    ...describe(intent),
    votes: ballot && marksOf(ballot),
  }
}

import { accountOf, decodeValue, enactmentOf, type Transaction } from '@psephos/core'
import { isJobCall, RUN_JOB, type Job } from '../execution/jobs.js'

/** As whom a transaction's writes and events were made. An approved call, like a job, is merely sent by some node. */
export function actorOf(transaction: Pick<Transaction, 'intent' | 'effects'>): string {
  const { calls } = transaction.intent
  const { outcome, caller } = transaction.effects
  if (isJobCall(calls) && calls[0]!.method === RUN_JOB && outcome.type === 'returned')
    return accountOf((decodeValue(outcome.results[0]!) as Job).contract)
  return enactmentOf(transaction)?.caller ?? caller
}

import { callsLength, effectsLength, transactionIdOf } from '@psephos/core'
import type { Parts } from '../replica/parts.js'
import type { JournalEntry } from '../storage/journal.js'
import type { AttemptRecord } from './attempts.js'
import type { Condition } from './conditions.js'
import { withDigest } from './execute.js'

/** Binds a restarted replica again to all that it said above the seal. Decisions that bore out its votes are learnt again. */
export function restore(parts: Parts, entries: readonly JournalEntry[]): void {
  const { attempts, promises, verifier, decisionLog, voter } = parts
  const conditional = new Map<AttemptRecord, readonly Condition[]>()
  voter.forgottenMarksUs = promises.current.leaseUs
  for (const entry of entries) {
    if (attempts.isSealed(entry.attempt) || entry.type === 'context') continue
    const record = attempts.ensure(entry.attempt, parts.room.own)
    if (entry.type === 'logged') {
      decisionLog.restore(record, entry.entry, entry.votes)
      continue
    }
    attempts.unprepare(record)
    conditional.delete(record)
    record.executed = undefined
    if (entry.type === 'vote') record.vote = entry.vote
    if (entry.type === 'conditional') conditional.set(record, entry.conditions)
    if (entry.type === 'overruled') record.certificate = entry.certificate
    if (entry.type === 'withdrawn' || !entry.prepared) continue
    const { contents, effects } = entry.prepared
    attempts.move(record, parts.room.callers)
    record.contents = { attempt: contents, transactionId: transactionIdOf(verifier.network, contents) }
    record.executed = withDigest(record.id, effects)
    attempts.prepare(record).committed = entry.type === 'overruled'

    attempts.charge(record, callsLength(contents.intent.calls) + effectsLength(effects))
    voter.forgottenMarksUs = Math.max(voter.forgottenMarksUs, record.timeUs)
  }
  for (const [record, conditions] of conditional) {
    // Had a sealed condition failed, the withdrawal would have been written with the seal.
    const open = conditions.filter(([id]) => !attempts.isSealed(id))
    if (open.length > 0) parts.conditions.add(record, open)
    else voter.confirm(record)
  }
  for (const entry of entries)
    if (entry.type === 'overruled') parts.conditions.resolve(entry.attempt, entry.certificate.digest)
}

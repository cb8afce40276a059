import { runLength, transactionIdsOf } from '@psephos/core'
import type { Context } from '../context.js'
import type { Promises } from '../storage/promises.js'
import type { Room } from '../admission/room.js'
import type { Attempts } from './attempts.js'
import type { Voter } from './voter.js'
import type { JournalEntry } from '../storage/journal.js'
import type { Condition, ConditionalVotes } from './conditional-votes.js'
import * as life from './life.js'
import type { AttemptRecord } from './record.js'
import { voteFor } from './votes.js'

interface Needs extends Context {
  promises: Pick<Promises, 'current'>
  room: Pick<Room, 'own' | 'callers'>
  attempts: Pick<Attempts, 'isSealed' | 'ensure' | 'install' | 'charge' | 'enter'>
  conditionalVotes: Pick<ConditionalVotes, 'add' | 'resolve'>
  voter: Pick<Voter, 'forgottenMarksUs' | 'confirm'>
}

/** Binds a restarted replica again to its votes above the seal. Decisions that bore them out are learnt again. */
export function restoreVotes(needs: Needs, entries: readonly JournalEntry[]): void {
  const { attempts, conditionalVotes, voter, promises, room, verifier } = needs
  const conditional = new Map<AttemptRecord, readonly Condition[]>()
  voter.forgottenMarksUs = promises.current.leaseUs
  for (const entry of entries) {
    if (attempts.isSealed(entry.attempt) || entry.type === 'context') continue
    const record = attempts.ensure(entry.attempt, room.own)
    if (entry.type === 'logged' || entry.type === 'prepare') continue
    conditional.delete(record)
    if (entry.type === 'conditional') conditional.set(record, entry.conditions)
    let installed: life.Installed | undefined
    if (entry.type !== 'withdrawn' && entry.prepared) {
      const { attempt } = entry.prepared
      const contents = { attempt, ids: transactionIdsOf(verifier.network, attempt) }
      installed = attempts.install(record.id, contents, voteFor(entry.prepared))
      installed.writer.committed = entry.type === 'overruled'
      attempts.charge(record, runLength(entry.prepared), room.callers)
      voter.forgottenMarksUs = Math.max(voter.forgottenMarksUs, record.timeUs)
    }
    attempts.enter(record, lifeAfter(record, entry, installed))
  }
  for (const [record, conditions] of conditional) {
    // Had a sealed condition failed, the withdrawal would have been written with the seal.
    const open = conditions.filter(([id]) => !attempts.isSealed(id))
    if (open.length > 0) conditionalVotes.add(record, open)
    else voter.confirm(record)
  }
  for (const entry of entries)
    if (entry.type === 'overruled') conditionalVotes.resolve(entry.attempt, entry.certificate.digest)
}

/** A later vote takes the place of an earlier one, as adoption may have left several. */
function lifeAfter(record: AttemptRecord, entry: JournalEntry, installed: life.Installed | undefined): life.Life {
  const named = { ...life.NAMED, contents: record.contents }
  if (entry.type === 'conditional') return life.prepareConditionally(named, installed!)
  if (entry.type === 'vote')
    return entry.vote.type === 'commit'
      ? life.prepare(named, installed!)
      : life.object(named, { vote: entry.vote, notes: entry.notes })
  if (entry.type !== 'overruled') return named
  const { own } = record
  const decided = life.decide('certificate' in own ? named : own, entry.certificate)
  return decided.stage === 'certified' ? life.commit(decided, installed!) : decided
}

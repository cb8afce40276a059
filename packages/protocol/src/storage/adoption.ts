import { decodeEnvelope, digestOf, encodeEnvelope, openEffects, type AttemptId, type Hash } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { segmentCodec, type JournalEntry } from './journal.js'

/**
 * One replica's journal, fit for others to take as their own. A replica may log a decision that goes against its own
 * commit vote. If all did both, the attempt would have two certificates, so such a decision is left out.
 */
export function adoptJournal(rows: readonly Row[]): Row[] {
  const segments = rows.map(([key, value]) => [key, decodeEnvelope(segmentCodec, value)] as const)
  const voted = new Map<AttemptId, Hash>()
  for (const entry of segments.flatMap(([, entries]) => entries)) {
    if (entry.type === 'logged') continue
    if (entry.type === 'withdrawn' || !entry.prepared) voted.delete(entry.attempt)
    else voted.set(entry.attempt, digestOf(openEffects(entry.attempt, entry.prepared.effects)))
  }
  const fits = (entry: JournalEntry): boolean =>
    entry.type !== 'logged' || entry.entry.digest === (voted.get(entry.attempt) ?? null)
  return segments.map(([key, entries]) => [key, encodeEnvelope(segmentCodec, entries.filter(fits))])
}

import {
  decodeEnvelope,
  digestOf,
  encode,
  encodeEnvelope,
  intentCodec,
  openEffects,
  type AttemptId,
  type Effects,
  type Hash,
} from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { versionOf } from '../state/entry.js'
import { segmentCodec, type JournalEntry, type Prepared } from './journal.js'
import { IDEMPOTENCY_PREFIX } from './layout.js'

/** An attempt that the journal would have commit. */
interface Candidate extends Prepared {
  id: AttemptId
  digest: Hash
  isCertified: boolean
  /** Of its last entry in the journal. */
  position: number
}

/**
 * One replica's journal, fit for others to take as their own. What one member may safely say, all together may not: a
 * commit vote that a certified transaction has overtaken becomes an abort, and a decision that was logged against the
 * replica's own vote is left out, or the attempt would have two certificates.
 */
export function adoptJournal(rows: readonly Row[]): Row[] {
  const segments = rows.map(([key, value]) => [key, decodeEnvelope(segmentCodec, value)] as const)
  const candidates = candidatesOf(segments.flatMap(([, entries]) => entries))
  const all = [...candidates.values()]
  const certified = all.filter(({ isCertified }) => isCertified)
  const doomed = new Set(
    all.filter((one) => !one.isCertified && certified.some((other) => rulesOut(other, one, all))).map(({ id }) => id),
  )
  const adopted = (entry: JournalEntry): JournalEntry | [] => {
    const { attempt } = entry
    const digest = doomed.has(attempt) ? null : (candidates.get(attempt)?.digest ?? null)
    if (entry.type === 'logged') return entry.entry.digest === digest ? entry : []
    if (!doomed.has(attempt)) return entry
    const vote = { type: 'abort', attempt, reason: 'conflict', detail: '', path: '' } as const
    return { type: 'vote', attempt, vote, prepared: null }
  }
  return segments.map(([key, entries]) => [key, encodeEnvelope(segmentCodec, entries.flatMap(adopted))])
}

function candidatesOf(entries: readonly JournalEntry[]): Map<AttemptId, Candidate> {
  const candidates = new Map<AttemptId, Candidate>()
  entries.forEach((entry, position) => {
    const id = entry.attempt
    if (entry.type === 'logged') return
    if (entry.type === 'withdrawn' || !entry.prepared) return void candidates.delete(id)
    const digest = digestOf(openEffects(id, entry.prepared.effects))
    candidates.set(id, { ...entry.prepared, id, digest, isCertified: entry.type === 'overruled', position })
  })
  return candidates
}

function rulesOut(certified: Candidate, voted: Candidate, all: readonly Candidate[]): boolean {
  // A vote that came later took the certified one into account.
  if (voted.position > certified.position) return false
  if (shareMarker(certified, voted)) return true
  const [earlier, later] = certified.id < voted.id ? [certified, voted] : [voted, certified]
  const between = all.filter(({ id }) => id > earlier.id && id < later.id)
  return earlier.effects.writes.some(([key, operation]) => {
    const overwrites = between.flatMap(({ effects }) => effects.writes.filter(([other]) => other === key))
    if (earlier === certified) return hasRead(voted.effects, key) && overwrites.every(([, other]) => other === 'add')
    // Only the version of a plain read shows whether the certified one saw this write.
    const version = certified.effects.reads.find(([other]) => other === key)?.[1]
    if (version === undefined || operation === 'add' || overwrites.length > 0) return false
    return version !== (operation === 'put' ? versionOf(voted.id, voted.digest) : '')
  })
}

function shareMarker(a: Candidate, b: Candidate): boolean {
  const onceOf = ({ effects }: Candidate): string | undefined =>
    effects.writes.find(([key]) => key.startsWith(IDEMPOTENCY_PREFIX))?.[0]
  return (
    encode(intentCodec, a.contents.intent) === encode(intentCodec, b.contents.intent) ||
    (onceOf(a) !== undefined && onceOf(a) === onceOf(b))
  )
}

function hasRead({ reads, ranges }: Effects, key: string): boolean {
  return reads.some(([other]) => other === key) || ranges.some(([from, to]) => key >= from && key < to)
}

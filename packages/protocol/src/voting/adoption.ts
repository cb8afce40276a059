import {
  decodeEnvelope,
  digestOfAll,
  encode,
  encodeEnvelope,
  intentCodec,
  openingsOf,
  type Attempt,
  type AttemptId,
  type Effects,
  type Hash,
  type Write,
} from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { netWrites, versionOf } from '../state/entry.js'
import type { Versions } from '../state/versions.js'
import { segmentCodec, type JournalEntry } from '../storage/journal.js'
import { IDEMPOTENCY_PREFIX } from '../storage/layout.js'

/** An attempt that the journal would have commit. */
interface Candidate {
  attempt: Attempt
  effects: Footprint
  id: AttemptId
  digest: Hash
  isCertified: boolean
  /** Of its last entry in the journal. */
  position: number
  context?: Context
}

type Footprint = Pick<Effects, 'reads' | 'ranges' | 'writes'>

/** What a whole attempt read from outside, and wrote. */
export function footprintOf(all: readonly Effects[]): Footprint {
  return {
    reads: all.flatMap(({ reads }) => reads),
    ranges: all.flatMap(({ ranges }) => ranges),
    writes: netWrites(all),
  }
}

type Context = Extract<JournalEntry, { type: 'context' }>

/** What the journal alone would not tell of a commit that a replica missed: whether its other votes still hold. */
export function contextOf(
  attempt: AttemptId,
  effects: readonly Effects[],
  versions: Pick<Versions, 'has' | 'writersOf' | 'sealed'>,
): Context {
  const { reads, writes } = footprintOf(effects)
  const read = reads.map(([key]) => key).filter((key) => versions.has(key))
  const deleted = writes.flatMap(([key, operation]) => (operation === 'delete' ? [key] : []))
  const writers = read.flatMap((key) => versions.writersOf(key, attempt))
  return {
    type: 'context',
    attempt,
    sealed: [...new Set([...read, ...deleted])].map((key) => [key, versions.sealed.get(key)?.version ?? '']),
    committed: [...new Set(writers.flatMap(({ id, committed }) => (committed ? [id] : [])))],
  }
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
    if (entry.type === 'prepare') return []
    if (entry.type === 'logged') return entry.entry.type === 'logged' && entry.entry.digest === digest ? entry : []
    if (entry.type === 'context' || !doomed.has(attempt)) return entry
    const vote = { type: 'abort', attempt, reason: 'conflict', detail: '', path: '' } as const
    return { type: 'vote', attempt, vote, prepared: null }
  }
  return segments.map(([key, entries]) => [key, encodeEnvelope(segmentCodec, entries.flatMap(adopted))])
}

function candidatesOf(entries: readonly JournalEntry[]): Map<AttemptId, Candidate> {
  const candidates = new Map<AttemptId, Candidate>()
  entries.forEach((entry, position) => {
    const id = entry.attempt
    if (entry.type === 'logged' || entry.type === 'prepare') return
    if (entry.type === 'context') return void Object.assign(candidates.get(id) ?? {}, { context: entry })
    if (entry.type === 'withdrawn' || !entry.prepared) return void candidates.delete(id)
    const digest = digestOfAll(openingsOf(entry.prepared))
    candidates.set(id, {
      ...entry.prepared,
      effects: footprintOf(entry.prepared.effects),
      id,
      digest,
      isCertified: entry.type === 'overruled',
      position,
    })
  })
  return candidates
}

/** Only if the two cannot both have committed: a vote that may have been part of a fast commit must stand. */
function rulesOut(certified: Candidate, voted: Candidate, all: readonly Candidate[]): boolean {
  // A vote that came later took the certified one into account.
  if (voted.position > certified.position || certified.context?.committed.includes(voted.id)) return false
  if (shareMarker(certified, voted)) return true
  const [earlier, later] = certified.id < voted.id ? [certified, voted] : [voted, certified]
  return earlier.effects.writes.some(([key, operation]) => {
    const writers = all
      .filter((one) => one.id < later.id && operationOn(one, key))
      .sort((a, b) => (a.id < b.id ? -1 : 1))
    const [below, between] = [writers.filter(({ id }) => id < earlier.id), writers.filter(({ id }) => id > earlier.id)]
    const sealed = certified.context?.sealed.find(([other]) => other === key)?.[1]
    const read = versionRead(later, key)
    if (earlier === voted) {
      // Only a plain read shows what the certified one saw. A version that is not known here may be a later write's.
      if (read === undefined || operation === 'add' || between.length > 0 || read === versionAfter(voted, key))
        return false
      const older = [sealed ?? read, '', versionRead(voted, key), ...below.map((one) => versionAfter(one, key))]
      return older.includes(read)
    }
    if (!hasRead(voted.effects, key) || between.some((one) => operationOn(one, key) !== 'add')) return false
    if (operation !== 'delete') return true
    // To miss the delete of a row that was absent anyway is to miss nothing.
    const last = below.findLast(({ position }) => position < voted.position)
    return (last ? versionAfter(last, key) : sealed) !== '' && read !== ''
  })
}

function operationOn({ effects }: Candidate, key: string): Write[1] | undefined {
  return effects.writes.find(([other]) => other === key)?.[1]
}

function versionRead({ effects }: Candidate, key: string): string | undefined {
  return effects.reads.find(([other]) => other === key)?.[1]
}

function versionAfter(writer: Candidate, key: string): string {
  return operationOn(writer, key) === 'delete' ? '' : versionOf(writer.id, writer.digest)
}

function shareMarker(a: Candidate, b: Candidate): boolean {
  const markersOf = ({ attempt, effects }: Candidate): string[] => [
    ...attempt.intents.map(({ intent }) => encode(intentCodec, intent)),
    ...effects.writes.map(([key]) => key).filter((key) => key.startsWith(IDEMPOTENCY_PREFIX)),
  ]
  const markers = new Set(markersOf(a))
  return markersOf(b).some((marker) => markers.has(marker))
}

function hasRead({ reads, ranges }: Footprint, key: string): boolean {
  return reads.some(([other]) => other === key) || ranges.some(([from, to]) => key >= from && key < to)
}

/** How what a replica has found of each intent becomes one vote (docs/protocol.md, "Bundles"). */
import {
  digestOfAll,
  hasOnlookers,
  HIDDEN_KEY,
  idOf,
  LIMITS,
  nameNote,
  noteLength,
  noteSalt,
  openingsOf,
  type AbortReason,
  type Attempt,
  type AttemptId,
  type Note,
  type Run,
} from '@psephos/core'
import type { Cast, Executed } from './life.js'

export interface Objection {
  reason: AbortReason
  detail?: string | undefined
  path?: string | undefined
  /** Of the intent at fault, unless it is the whole attempt. */
  index?: number | undefined
}

/** These say nothing against any one transaction, so every caller in the bundle may be told. */
const SHARED_REASONS: readonly AbortReason[] = ['conflict', 'late', 'epoch', 'unheard']

function saltOf(attempt: Attempt, index: number): string {
  return noteSalt(idOf(attempt), attempt.intents[index]!.intent.nonce)
}

/** With no onlooker to hide a rule from, it stands in the vote itself. */
export function voteFor(run: Run): Executed {
  const { attempt, effects } = run
  const openings = openingsOf(run)
  const vote = {
    type: 'commit',
    attempt: idOf(attempt),
    digest: digestOfAll(openings),
    rule: hasOnlookers(attempt) ? null : effects[0]!.rule,
  } as const
  if (vote.rule || effects.every(({ rule }) => !rule)) return { effects, openings, vote, notes: undefined }
  const notes = effects.flatMap(({ rule }, index): Note[] =>
    rule ? [{ type: 'rule', index, salt: saltOf(attempt, index), rule }] : [],
  )
  return { effects, openings, vote: { ...vote, named: notes.map(nameNote) }, notes }
}

/** There is at least one objection, and at most one to each intent. */
export function voteAgainst(
  id: AttemptId,
  attempt: Attempt | undefined,
  objections: readonly Objection[],
): Cast<'abort'> {
  const clipped = objections.map(({ reason, detail = '', path = '', index }) => ({
    reason,
    detail: detail.slice(0, LIMITS.reasonLength),
    path: path.slice(0, LIMITS.keyLength),
    index,
  }))
  if (!attempt || !hasOnlookers(attempt)) {
    const { reason, detail, path } = clipped[0]!
    return { vote: { type: 'abort', attempt: id, reason, detail, path }, notes: undefined }
  }
  let room = LIMITS.notesLength / 2
  const notes = clipped.flatMap(({ index, ...objection }): Note[] => {
    if (index === undefined) return []
    const note = { type: 'objection', index, salt: saltOf(attempt, index), ...objection } as const
    // The driver then sends that intent alone, and learns the rest.
    return [(room -= noteLength(note)) >= 0 ? note : { ...note, detail: '', path: '' }]
  })
  const shared = clipped.find(({ reason }) => SHARED_REASONS.includes(reason))
  const vote = {
    type: 'abort',
    attempt: id,
    reason: shared?.reason ?? 'neighbour',
    detail: '',
    path: shared?.path ? HIDDEN_KEY : '',
  } as const
  return notes.length === 0 ? { vote, notes: undefined } : { vote: { ...vote, named: notes.map(nameNote) }, notes }
}

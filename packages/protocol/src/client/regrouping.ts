import { statementOn, type AttemptId, type Committee, type Vote } from '@psephos/core'
import { explainAbort, type AbortCause } from './abort-cause.js'
import type { Company } from './bundled.js'

export interface Regrouping {
  /** What to tell each intent, and whom it travels with next. */
  next: { cause: AbortCause; company: Company }[]
  /** The index before which the members found the bundle full. */
  splitAt: number | undefined
  /** Whether objections alone explain it. Each costs the others one more attempt, which no smaller bundle saves. */
  isObjected: boolean
}

/** What follows from an aborted attempt of several intents (docs/protocol.md, "Bundles"). */
export function regroup(attempt: AttemptId, size: number, votes: readonly Vote[], committee: Committee): Regrouping {
  const { oneCorrect } = committee.quorums
  /** How many members have objected to each intent, or have put a rule on it. */
  const counts = new Map<number, number>()
  const conflicts = new Map<number, number>()
  const named = new Set<number>()
  const splits: number[] = []
  for (const vote of votes) {
    // A correct member names one place to split. A liar that names many still has one voice.
    let split = size
    for (const index of new Set(vote.statement.named?.map(([index]) => index))) {
      const statement = statementOn(vote, index)
      const reason = statement.type === 'abort' ? statement.reason : undefined
      named.add(index)
      if (reason === 'split') split = Math.min(split, index || size)
      else {
        const tally = reason === 'conflict' ? conflicts : counts
        tally.set(index, (tally.get(index) ?? 0) + 1)
      }
    }
    if (split < size) splits.push(split)
  }
  const splitAt = splits.sort((a, b) => a - b)[oneCorrect - 1]
  const shared = votes.filter(({ statement }) => statement.type === 'abort' && statement.reason !== 'neighbour')
  const isObjected = shared.length < oneCorrect && [...counts.values()].some((count) => count >= oneCorrect)
  // One member's word is taken only where nothing else explains the abort, or a liar could break up every retry.
  const isExplained = splitAt !== undefined || shared.length >= oneCorrect || isObjected
  const needed = isExplained ? oneCorrect : 1
  const cutAt = splitAt ?? (isExplained || splits.length === 0 ? size : size >> 1)
  const [head, rest, contending] = [{ tag: attempt }, { tag: `${attempt} rest` }, { tag: `${attempt} contending` }]
  const companyOf = (index: number): Company => {
    if ((counts.get(index) ?? 0) >= needed) return 'no one'
    // Those that contend stay together, so that a chain of writes to one key still resolves inside a bundle.
    return index >= cutAt ? rest : (conflicts.get(index) ?? 0) >= oneCorrect ? contending : head
  }

  const unnamed = explainAbort(votes, committee, -1)
  const next = Array.from({ length: size }, (_, index): Regrouping['next'][number] => {
    const cause = named.has(index) ? explainAbort(votes, committee, index) : unnamed
    // Any other verdict may rest on an earlier intent that never committed. It is final only once the intent is alone.
    const isFinal = cause.type === 'retry' || cause.type === 'rate-limited'
    return isFinal
      ? { cause, company: companyOf(index) }
      : { cause: { type: 'retry', overtaken: false, contendedKey: undefined, silent: [] }, company: 'no one' }
  })
  return { next, splitAt, isObjected }
}

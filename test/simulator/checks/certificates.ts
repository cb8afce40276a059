import type { Hex, Member } from '@psephos/core'
import type { Testimony } from './witness.js'

export const ABORTED = 'abort'

/**
 * Every decision for which someone could put a certificate together: from all that correct replicas said, and
 * whatever the faulty ones care to sign. The sizes are worked out here afresh, from docs/protocol.md.
 */
export function certifiable(testimony: Testimony, members: readonly Member[], faulty: ReadonlySet<Hex>): Set<string> {
  const n = members.length
  const f = Math.floor((n - 1) / 5)
  const commitQuorum = Math.floor((n + f) / 2) + 1
  const correct = members.map(({ key }) => key).filter((key) => !faulty.has(key))
  const free = n - correct.length
  const decisions = new Set<string>()

  const votes = correct.flatMap((key) => testimony.votes.get(key) ?? [])
  const commits = votes.filter((vote) => vote.type === 'commit')
  for (const [digest, count] of countOf(
    commits.filter(({ rule, named }) => !rule && !named).map(({ digest }) => digest),
  )) {
    if (count + free === n) decisions.add(digest)
  }
  const largestCamp = Math.max(0, ...countOf(commits.map(({ digest }) => digest)).values())
  if (votes.length - largestCamp + free >= n - commitQuorum + f + 1) decisions.add(ABORTED)

  for (const inView of testimony.logged.values()) {
    const logged = correct.flatMap((key) => inView.get(key) ?? []).map(({ digest }) => digest ?? ABORTED)
    for (const [decision, count] of countOf(logged)) if (count + free >= n - f) decisions.add(decision)
  }
  return decisions
}

function countOf(items: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1)
  return counts
}

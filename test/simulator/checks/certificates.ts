import { isSpanning, type Hex, type Membership } from '@psephos/core'
import { thresholdsOf } from './thresholds.js'
import { Violation } from './violation.js'
import type { Testimony } from './witness.js'

export const ABORTED = 'abort'

/**
 * Every decision for which someone could put a certificate together: from all that correct replicas said, and
 * whatever the faulty ones care to sign.
 */
export function certifiable(testimony: Testimony, committee: Membership, faulty: ReadonlySet<Hex>): Set<string> {
  const { n, f, t, commitQuorum, hasFastPath } = thresholdsOf(committee)
  const correct = committee.members.map(({ key }) => key).filter((key) => !faulty.has(key))
  const free = n - correct.length
  const decisions = new Set<string>()

  const votes = correct.flatMap((key) => testimony.votes.get(key) ?? [])
  const commits = votes.filter((vote) => vote.type === 'commit')
  for (const [digest, count] of countOf(
    commits.filter(({ rule, named }) => !rule && !named).map(({ digest }) => digest),
  )) {
    if (hasFastPath && count + free === n && !isSpanning(testimony.attempt)) decisions.add(digest)
  }
  const largestCamp = Math.max(0, ...countOf(commits.map(({ digest }) => digest)).values())
  if (votes.length - largestCamp + free >= n - commitQuorum + f + 1) decisions.add(ABORTED)

  for (const inView of testimony.logged.values()) {
    const logged = correct.flatMap((key) => inView.get(key) ?? []).map(({ digest }) => digest ?? ABORTED)
    for (const [decision, count] of countOf(logged)) if (count + free >= n - t) decisions.add(decision)
  }
  return decisions
}

/** Whatever is logged has a commit quorum behind it, and none ever forms against what n-t could have logged. */
export function checkLocks(testimony: Testimony, committee: Membership, faulty: ReadonlySet<Hex>): void {
  const { n, t, commitQuorum, hasLocks } = thresholdsOf(committee)
  if (!hasLocks) return
  const correct = committee.members.map(({ key }) => key).filter((key) => !faulty.has(key))
  const reaching = (size: number, said?: ReadonlyMap<Hex, { digest: string | null }>): string[] =>
    [...countOf(correct.flatMap((key) => said?.get(key) ?? []).map(({ digest }) => digest ?? ABORTED))]
      .filter(([, count]) => count + n - correct.length >= size)
      .map(([decision]) => decision)
  const fail = (what: string): never => {
    throw new Violation('lock', `${testimony.attempt} ${what}`)
  }
  for (const [view, logged] of testimony.logged) {
    const prepared = reaching(commitQuorum, testimony.prepared.get(view))
    for (const decision of reaching(0, logged)) {
      if (view === 0 ? decision === ABORTED : !prepared.includes(decision))
        fail(`was logged as ${decision} in view ${view}, with no commit quorum behind that`)
    }
    for (const decision of reaching(n - t, logged)) {
      for (const [later, prepares] of testimony.prepared) {
        const other = later > view && reaching(commitQuorum, prepares).find((one) => one !== decision)
        if (other) fail(`could be certified as ${decision} in view ${view}, and locked as ${other} in view ${later}`)
      }
    }
  }
}

function countOf(items: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1)
  return counts
}

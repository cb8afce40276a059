import { ABORT, isJustified, type Decision } from '@psephos/core'
import type { Entry } from '../wire/messages.js'
import type { FallbackRule } from './fallback-rule.js'
import { hasOwnVotes } from './finisher.js'

function isFor({ statement }: Entry, { digest, strict }: Decision): boolean {
  return statement.type === 'logged' && statement.digest === digest && statement.strict === strict
}

/** The commit that a strict majority logged, or else abort: so a tie aborts. */
function elected(entries: readonly Entry[]): Decision {
  for (const { statement } of entries) {
    if (statement.type !== 'logged' || statement.digest === null) continue
    const same = entries.filter((entry) => isFor(entry, statement))
    if (2 * same.length > entries.length) return { digest: statement.digest, strict: statement.strict }
  }
  return ABORT
}

/** Basil's election: what n-t replicas logged in one view is a strict majority of any later n-t entries. */
export const MAJORITY: FallbackRule = {
  firstLedView: 1,
  openingViewOf: () => 0,
  needsPrepares: () => false,
  needsVotes: () => false,
  mayJoinUnlocked: () => false,
  isUsable: ({ committee, verifier }, { logged: { entry, votes } }) =>
    entry.statement.type === 'logged' && hasOwnVotes(entry.statement, votes, committee, verifier),

  backingOf(_, elects) {
    const decision = elected(elects.map(({ logged }) => logged.entry))
    return { votes: elects.find(({ logged }) => isFor(logged.entry, decision))?.logged.votes ?? [] }
  },

  decisionOf({ attempt, committee, verifier }, { entries, votes }) {
    const decision = elected(entries)
    return !decision.strict || isJustified(attempt, decision, votes, committee, verifier) ? decision : undefined
  },
}

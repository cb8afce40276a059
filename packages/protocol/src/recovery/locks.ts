import {
  areOnAttempt,
  areVotesValid,
  isJustified,
  isSameLogEntry,
  Tally,
  type Decision,
  type Vote,
} from '@psephos/core'
import type { Entry } from '../wire/messages.js'
import type { Backing, FallbackRule, Scope } from './fallback-rule.js'

/** The view of an entry's lock. With none, it is below every view. */
export function lockViewOf({ statement }: Pick<Entry, 'statement'>): number {
  return statement.type === 'logged' ? statement.view : -1
}

function justifiedBy({ attempt, committee, verifier }: Scope, votes: readonly Vote[]): Decision | undefined {
  return areVotesValid(attempt, votes, committee, verifier) ? new Tally(votes, committee).justified : undefined
}

/** The one decision that can have a commit quorum's signatures behind it in this view, if these are such. */
export function lockedBy(scope: Scope, view: number, { votes, prepares = [] }: Backing): Decision | undefined {
  const { attempt, committee, verifier } = scope
  if (view === 0) {
    const decision = justifiedBy(scope, votes)
    return decision?.digest ? decision : undefined
  }
  if (prepares.length < committee.quorums.commit) return undefined
  const { digest, strict } = prepares[0]!.statement
  const holds =
    prepares.every(({ statement }) => isSameLogEntry(statement, { digest, strict, view })) &&
    areOnAttempt(attempt, prepares, committee, verifier) &&
    (!strict || isJustified(attempt, { digest, strict }, votes, committee, verifier))
  return holds ? { digest, strict } : undefined
}

/** As in PBFT: any later n-t entries hold a lock as high as what n-t replicas logged, and no higher one differs. */
export const LOCKS: FallbackRule = {
  firstLedView: 2,
  openingViewOf: ({ digest }) => (digest === null ? 1 : 0),
  needsPrepares: (view) => view > 0,
  needsVotes: (view) => view === 0,
  mayJoinUnlocked: (scope, votes) => justifiedBy(scope, votes) !== undefined,

  isUsable(scope, { logged: { entry, votes }, prepares }) {
    const { statement } = entry
    if (statement.type === 'unlocked') return justifiedBy(scope, votes) !== undefined
    return statement.view <= statement.current && lockedBy(scope, statement.view, { votes, prepares }) !== undefined
  },

  backingOf(committee, elects) {
    const highest = Math.max(...elects.map(({ logged }) => lockViewOf(logged.entry)))
    const best = elects.filter(({ logged }) => lockViewOf(logged.entry) === highest)
    const { logged, prepares } =
      (highest < 0 && best.find(({ logged }) => new Tally(logged.votes, committee).agreed)) || best[0]!
    return { votes: logged.votes, prepares }
  },

  decisionOf(scope, proposal) {
    const highest = Math.max(...proposal.entries.map(lockViewOf))
    return highest < 0 ? justifiedBy(scope, proposal.votes) : lockedBy(scope, highest, proposal)
  },
}

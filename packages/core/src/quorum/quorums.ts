/** The sizes of every quorum in a committee of `n` (docs/protocol.md, "Quorums"). */
export interface Quorums {
  /** Replicas. All of them, matching, commit on the fast path. */
  readonly n: number
  /** Byzantine replicas tolerated. */
  readonly f: number
  /** Matching commit votes with which a commit may be logged. Any two such sets share a correct replica. */
  readonly commit: number
  /** Any set of this size holds a correct replica: so many votes against every digest let an abort be logged. */
  readonly oneCorrect: number
  /** Votes against every digest that leave no room for a commit quorum. */
  readonly fastAbort: number
  /** As many as can be waited for: a logged decision, an election, close reports, a seal. */
  readonly live: number
}

export function quorumsOf(n: number): Quorums {
  const f = Math.floor((n - 1) / 5)
  const commit = Math.floor((n + f) / 2) + 1
  return { n, f, commit, oneCorrect: f + 1, fastAbort: n - commit + f + 1, live: n - f }
}

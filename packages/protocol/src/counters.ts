/** Counts since the replica started, as they begin. */
export const NO_COUNTS = {
  commitVotes: 0,
  abortVotes: 0,
  holds: 0,
  conditionalVotes: 0,
  /** Conditional votes whose condition failed. */
  withdrawn: 0,
  /** Attempts known from every member's word to commit, before their certificate came. */
  assured: 0,
  refusals: 0,
  /** Requests by callers that were over a quota. */
  rateLimited: 0,
  /** Requests given up, from a long queue, for callers that were using more than their share. */
  shed: 0,
  strangerFramesDropped: 0,
  /** Frames from members and callers that had wasted too much of this replica's time. */
  floodFramesDropped: 0,
  malformedFrames: 0,
  fastCommits: 0,
  slowCommits: 0,
  fastAborts: 0,
  slowAborts: 0,
  /** Of the commits and aborts above, those with parts in other shards. */
  spanningCommits: 0,
  spanningAborts: 0,
  recoveries: 0,
  fallbacks: 0,
  effectsFetched: 0,
  queries: 0,
  blocksSealed: 0,
  blocksFetched: 0,
  transactionsSealed: 0,
  /** Attempts that were prepared here, and were sealed past with no decision. */
  dropped: 0,
  equivocations: 0,
}
export type Counters = typeof NO_COUNTS

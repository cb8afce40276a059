/** docs/limits.md explains each. */
export const EXPLORER_LIMITS = {
  pageRows: 25,
  /** Of one search. */
  matches: 50,
  /** The latest transactions among which a digest or a Merkle root is looked for. */
  digestsSearched: 500,
  /** A longer value is shown only on its own page. */
  listedValueLength: 16 * 1024,
  /** The writes of one transaction for which the earlier value is looked up. */
  writesCompared: 50,
  /** The reads of one transaction for which the writer is looked up. */
  readsTraced: 12,
  /** How far back a voting record looks. */
  recentTransactions: 1000,
  recentRejections: 100,
  /** How far one page looks for a user's transactions: in blocks, and in characters. */
  searchedBlocks: 1000,
  searchedLength: 16 * 1024 * 1024,
  /** What is remembered in memory of attempts that never committed, in characters. */
  discardedLength: 4 * 1024 * 1024,
  discardedArgumentsLength: 4096,
  attemptsShown: 20,
  /** The commits whose times are remembered while a page is open. */
  sightings: 10_000,
  chartSeconds: 120,
  /** How long after its last request a page counts as open. */
  openMs: 5000,
  requestsAtOnce: 64,
  /** The work that the node does for one user who is no overseer, and twice this for all of them. */
  userMsPerSecond: 250,
  userBurstMs: 10_000,
  rebuilds: 256,
  /** Asking peers about a transaction: how many at once, for how long, and how soon again. */
  inquiriesAtOnce: 4,
  inquiryMs: 4000,
  inquireAgainMs: 5000,
  challengeMs: 60_000,
  sessionMs: 12 * 60 * 60 * 1000,
  /** Past these, the oldest session ends: of that key, or of the member that has most. */
  sessionsPerKey: 32,
  sessions: 10_000,
} as const

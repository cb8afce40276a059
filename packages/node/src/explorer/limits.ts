/** docs/limits.md explains each. */
export const EXPLORER_LIMITS = {
  pageRows: 25,
  /** Of one search. */
  matches: 50,
  /** A longer value is shown only on its own page. */
  listedValueLength: 16 * 1024,
  /** The writes of one transaction for which the earlier value is looked up. */
  writesCompared: 50,
  /** The reads of one transaction for which the writer is looked up. */
  readsTraced: 12,
  /** How far back a voting record or a user's activity looks. */
  recentTransactions: 1000,
  recentRejections: 100,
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
  challengeMs: 60_000,
  sessionMs: 12 * 60 * 60 * 1000,
  /** Past these, the oldest session ends. */
  sessionsPerKey: 32,
  sessions: 10_000,
} as const

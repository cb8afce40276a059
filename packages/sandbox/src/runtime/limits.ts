/** These decide results, so every replica must have the same. docs/limits.md explains each. */
export const RUNTIME_LIMITS = {
  /** The rows of one page of a scan. */
  scanRows: 1000,
  /** What one transaction or query may read, as value text. */
  readLength: 32 * 1024 * 1024,
  /** The rows that an upgrade can check against a changed schema or a new unique index. */
  checkedRows: 100_000,
  /** The rows that an upgrade checks against a new index that is not unique. */
  sampledRows: 20_000,
  /** The rows that one transaction adds to a new index. */
  backfillRows: 5000,
  /** The rows that one step of a table's upgrade checks or rewrites. */
  upgradeRows: 1000,
  /** For a table's `upgrade` on one row, besides `fuelPerCharacter`; and on all the rows of one transaction or query. */
  rowUpgradeFuel: 1_000_000,
  upgradeFuel: 1_000_000_000,
  upgradedRowBytes: 3 * 1024 * 1024,
  /** The jobs that one transaction may schedule, and the length of each one's arguments. */
  jobs: 1000,
  jobLength: 16 * 1024,
  /** The jobs that may wait at once, of all that descend from one job. */
  familyJobs: 1000,
  /** From a job to the earliest one that it schedules. */
  jobGapMs: 1000,
  jobYears: 200,
  /** Added to a transaction's fuel for each call after the first. */
  fuelPerCall: 100_000,
  /** Added for each character of its arguments: about what it costs to read them and store them. */
  fuelPerCharacter: 100,
  tables: 64,
  indexes: 8,
  policies: 16,
  schemaDepth: 16,
  /** The fields of one `t.object`. */
  fields: 256,
  manifestLength: 256 * 1024,
  reasonLength: 200,
  messageLength: 1000,
  stackFrames: 64,
  failureDataLength: 16 * 1024,
  /** The answers that a node keeps from its voters, and so the most that can be awaited at once. */
  voterAnswers: 10_000,
} as const

/** The fuel that the replica's own work costs, so that a loop of cheap requests cannot buy unbounded work. */
export const HOST_COSTS = {
  operation: 200,
  character: 2,
  refusal: 5000,
  row: 50,
  scan: 5000,
  job: 5000,
  keyCheck: 50_000,
  load: 1_000_000,
} as const

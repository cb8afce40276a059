/**
 * Limits that every replica and client must agree on; docs/limits.md explains each. A length is in UTF-16 code units,
 * unless it says bytes.
 */
export const LIMITS = {
  members: 256,
  /** The calls of one transaction. */
  calls: 1000,
  /** The arguments of all calls of one transaction, as value text. */
  argumentsLength: 1024 * 1024,
  /** The body of a read: room for the largest arguments with every character escaped, and for their calls' names. */
  questionLength: 3 * 1024 * 1024,
  /** The keys read, keys and values written, events and outcome of one transaction, together, in bytes. */
  effectsLength: 4 * 1024 * 1024,
  /** The shards of one transaction. */
  spanShards: 16,
  /** The shards that one has ever been linked to. */
  linkedShards: 256,
  /** The intents of one attempt. */
  bundleSize: 256,
  /** An attempt takes no further intent once those before have used this much fuel, or had this much in effects. */
  bundleFuel: 15_000_000,
  bundleEffectsLength: 1024 * 1024,
  /** The reasons or rules that come with one vote on a bundle. */
  notesLength: 128 * 1024,
  /** The span of a grant, and the contracts that it may list. */
  grantMs: 24 * 60 * 60 * 1000,
  grantContracts: 100,
  /** One state key. */
  keyLength: 4096,
  /** The range scans of one transaction or query. */
  scans: 100,
  ruleDepth: 8,
  /** The quorum rule of one transaction, as JSON. Votes carry it, and certificates keep even a faulty member's vote. */
  ruleLength: 64 * 1024,
  /** What one guest's commit quorum holds of rules. */
  guestVotesLength: 512 * 1024,
  /** The reason in an abort vote. */
  reasonLength: 2000,
  /** The statements under one signature. */
  batchSize: 4096,
  /** The windows that one close report lists. */
  reportWindows: 64,
  /** One frame on the wire, in bytes. */
  frameBytes: 32 * 1024 * 1024,
  /** How far past an attempt's timestamp its deadline may be. */
  deadlineMs: 24 * 60 * 60 * 1000,
} as const

/** The questions that a replica answers besides queries, as both ends spell them. */
import {
  attemptIdCodec,
  callCodec,
  certificateCodec,
  codec,
  commitReceiptCodec,
  eventCodec,
  headerCodec,
  intentCodec,
  LIMITS,
  membersCodec,
  outcomeCodec,
  ruleCodec,
  sealCodec,
  sealedHeaderCodec,
  type Codec,
  type Infer,
  type Tables,
} from '@psephos/core'

const { hash32, hex32, integer, list, literal, nullable, optional, record, text, tuple, union } = codec

export interface Topic<Question, Answer> {
  name: string
  question: Codec<Question>
  /** It travels as an envelope. */
  answer: Codec<Answer, Tables>
}

function topic<Q, A>(name: string, question: Codec<Q>, answer: Codec<A, Tables>): Topic<Q, A> {
  return { name, question, answer }
}

const name = text(200)

/** Waits for a seal that reaches this time. */
export const SEAL = topic('seal', record({ throughUs: integer }), sealCodec)

/** A query on the state after a sealed block. */
export const SNAPSHOT = topic('snapshot', record({ height: integer, call: callCodec }), outcomeCodec)

/** A query on the state at a time, once that is sealed. */
export const AS_OF = topic('as-of', record({ timeUs: integer, call: callCodec }), outcomeCodec)

export const SIMULATE = topic(
  'simulate',
  list(callCodec, LIMITS.calls),
  record({ outcome: outcomeCodec, events: list(eventCodec), rule: nullable(ruleCodec) }),
)

const eventPartCodec = union({ shown: { salt: hash32, event: eventCodec }, withheld: { hash: hash32 } })

export const evidenceCodec = record({
  receipt: commitReceiptCodec,
  events: list(eventPartCodec),
  /** Once sealed: the transaction's leaf, and its Merkle path to the block's root. */
  inclusion: nullable(record({ block: sealedHeaderCodec, index: integer, path: list(hash32, 32) })),
})
/** All that shows that a transaction committed, and what came of it. */
export type CommitEvidence = Infer<typeof evidenceCodec>

const subjectCodec = union({ id: { id: hex32 }, idempotency: { hash: hash32 } })

/** What one member knows of a transaction. */
export const STATUS = topic(
  'status',
  subjectCodec,
  union({
    committed: { evidence: evidenceCodec },
    uncommitted: {
      /** Null if this member has no trace of it. */
      id: nullable(hex32),
      /** It is in no block up to this time. */
      sealedUs: integer,
      deadlineUs: nullable(integer),
      /** What this member has voted to commit, under no rule. */
      prepared: nullable(record({ digest: hash32, attempt: attemptIdCodec, outcome: outcomeCodec })),
      rejection: nullable(certificateCodec),
      /** What was rejected, unless it was too large to keep. */
      rejected: optional(intentCodec),
    },
  }),
)

const positionCodec = record({ height: integer, index: integer })
/** A transaction's place in the ledger. At height 0, an index counts the rows of the genesis. */
export type Position = Infer<typeof positionCodec>

const feedEntryCodec = record({
  height: integer,
  index: integer,
  /** Null for the genesis. */
  id: nullable(hex32),
  timeUs: integer,
  /** Null unless the reader is that caller or an overseer. */
  caller: nullable(text()),
  /** Each with its number in the transaction. */
  events: list(tuple(integer, eventCodec)),
  writes: list(tuple(integer, text(), literal('put', 'delete', 'add'), text())),
  request: nullable(record({ calls: list(callCodec), outcome: outcomeCodec })),
})
/** The ledger of one sealed transaction that were asked for, and that the reader may see. */
export type FeedEntry = Infer<typeof feedEntryCodec>

const pageCodec = record({ entries: list(feedEntryCodec), next: positionCodec })
export type FeedPage = Infer<typeof pageCodec>

/** Every correct member gives the same page, so f+1 that match prove it true and complete. */
export const FEED = topic(
  'feed',
  record({
    kind: literal('events', 'changes', 'transactions'),
    from: positionCodec,
    until: integer,
    contract: nullable(name),
    /** Of an event, or of a table. */
    name: nullable(name),
  }),
  pageCodec,
)

export const HISTORY = topic(
  'history',
  record({ stateKey: text(LIMITS.keyLength), from: positionCodec, until: integer }),
  pageCodec,
)

export const HEADER = topic('header', record({ height: integer }), headerCodec)

/** The latest committee that a member has followed another shard to. Null if it has no record of that shard. */
export const FOLLOWED = topic('followed', hex32, nullable(record({ epoch: integer, members: membersCodec })))

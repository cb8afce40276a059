import {
  boolean,
  hash32,
  hex32,
  integer,
  list,
  literal,
  nullable,
  optional,
  text,
  tuple,
  union,
  type Infer,
} from '../encoding/codec.js'
import { attemptIdCodec } from '../ledger/attempt-id.js'
import { LIMITS } from '../limits.js'
import { ruleCodec } from '../quorum/rule.js'

export const abortReasonCodec = literal(
  /** Its write would change what a later reader saw. `path` is the key. */
  'conflict',
  /** Its window closed first. `path` is the key that it was held on, if any. */
  'late',
  /** Its marker exists. `detail` is the id of the transaction that wrote it. */
  'duplicate',
  /** The membership has changed. */
  'epoch',
  /** The member's own opinion. `detail` is its reason. */
  'policy',
  /** The caller is over its quota. `detail` is the milliseconds to wait, and the rate a second. */
  'rate',
  'unauthorized',
  'invalid',
  'limit',
  'stale',
  /** It objects to another transaction of the bundle. */
  'neighbour',
  /** The bundle is full before this intent, or would have to wait for it. */
  'split',
  /** It objects to this transaction, and the reason is not shown here. */
  'withheld',
  /** This part of a spanning transaction did not return. `detail` is its outcome. */
  'failed',
  /** The shards of its span are not linked, or its home may not be home here. */
  'unlinked',
  /** Its home has not been heard sealing lately, or an epoch of its span is not the latest known. */
  'unheard',
)
export type AbortReason = Infer<typeof abortReasonCodec>

/** Stands in a vote for a key that its caller may not read. */
export const HIDDEN_KEY = '?'

/** In a vote on a bundle: the index of each intent that it has a note on, and that note's hash. */
const namedCodec = optional(list(tuple(integer, hash32), LIMITS.bundleSize))

/** Everything that is ever signed. */
export const statementCodec = union({
  /** A caller means this transaction. */
  intent: { id: hex32 },
  /** For this span, the driver's signature is all that the signer's calls need: of these contracts, if it lists any. */
  grant: {
    driver: hex32,
    fromUs: integer,
    untilUs: integer,
    contracts: nullable(list(text(200), LIMITS.grantContracts)),
  },
  /** A caller asks for this read. */
  read: { id: hash32 },
  /** A driver sends these intents ahead of their attempt. */
  body: { body: hash32 },
  /** A driver makes this attempt. */
  attempt: { attempt: attemptIdCodec },
  /** A driver asks that this decision on its own attempt be logged. No digest means abort. */
  decide: { attempt: attemptIdCodec, digest: nullable(hash32) },
  /** A vote. With a rule it is strict. */
  commit: { attempt: attemptIdCodec, digest: hash32, rule: nullable(ruleCodec), named: namedCodec },
  abort: {
    attempt: attemptIdCodec,
    reason: abortReasonCodec,
    detail: text(LIMITS.reasonLength),
    path: text(LIMITS.keyLength),
    named: namedCodec,
  },
  /** A replica logged this decision in `view`, and is now in view `current`. */
  logged: { attempt: attemptIdCodec, digest: nullable(hash32), strict: boolean, view: integer, current: integer },
  /** A replica has logged nothing, and is now in view `current`. */
  unlocked: { attempt: attemptIdCodec, current: integer },
  /** A replica's one choice in this view. A commit quorum of these lets the decision be logged. */
  prepare: { attempt: attemptIdCodec, digest: nullable(hash32), strict: boolean, view: integer },
  /** Home is sealed past this spanning attempt, or past its epoch, with or without it. */
  ended: { attempt: attemptIdCodec, isCommitted: boolean },
  /** A replica had this time, in the epoch that it signs under, after a client made this challenge. */
  time: { challenge: text(43), timeUs: integer },
  /** A replica's reply to a read at a timestamp. */
  answer: { read: hash32, timeUs: integer, hash: hash32 },
  /** The ledger is sealed through this time, and does not hold this transaction. */
  absent: { id: hex32, throughUs: integer },
  /** A replica has closed (from, through]. It names each window that is not empty, with the hash of its list. */
  report: { fromUs: integer, throughUs: integer, windows: list(tuple(integer, hash32), LIMITS.reportWindows) },
  /** Through this time, this is the last block. */
  seal: { height: integer, head: hex32, throughUs: integer },
})

export type Statement = Infer<typeof statementCodec>
export type StatementOf<Type extends Statement['type']> = Extract<Statement, { type: Type }>

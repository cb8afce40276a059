import type { Call, Certificate, CommitReceipt, Hex, Outcome, Signer } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { Dissent, Impasse } from './abort-cause.js'
import type { Session } from './grants.js'

/** The calls of a transaction in one shard. */
export interface PartRequest {
  calls: readonly Call[]
  /** Whether the transaction's other shards are shown them. */
  isDisclosed?: boolean | undefined
}

/** Its own calls are those at home. */
export interface TransactRequest<Driver = unknown> extends PartRequest {
  /** Its other parts, each with a driver that is connected to that shard. */
  guests?: readonly (PartRequest & { client: Driver })[] | undefined
  signer: Signer
  /** With one, the signer makes a grant, and signs only the calls that it does not cover. */
  session?: Session | undefined
  idempotencyKey?: string | undefined
  timeoutMs: number
  /** The calls are signed and on their way. */
  onSent?: (() => void) | undefined
}

/**
 * What a caller may be told (docs/protocol.md, "What a caller is told"). Only `committed` and `unknown` may have written.
 * `part` is the index of the part whose shard gave the cause.
 */
export type TransactResult =
  /** With an idempotency key, `id` and the receipt may be those of an earlier transaction. Its outcome may be a failure. */
  | { type: 'committed'; id: Hex; receipt: CommitReceipt; receipts: readonly CommitReceipt[] }
  /** The idempotency key was used before, by transaction `id`, for other calls. */
  | { type: 'mismatch'; id: Hex }
  | { type: 'rejected'; reasons: Dissent[]; certificate: Certificate; part: number }
  | {
      type: 'inadmissible'
      code: 'unauthorized' | 'invalid' | 'limit' | 'stale' | 'unlinked'
      message: string
      path: string
      part: number
    }
  /** One part of a spanning transaction did not return, so nothing was recorded. */
  | { type: 'failed'; outcome: Extract<Outcome, { type: 'failed' }>; part: number }
  /** Nothing was sent, or every attempt has aborted. */
  | { type: 'rate-limited'; retryAfterMs: number }
  /** A rule needs these members, who did not vote. */
  | { type: 'policy-unavailable'; members: string[]; part: number }
  /** `refusal` is the last that a replica gave, if any. */
  | {
      type: 'dropped'
      contendedKey: string | undefined
      impasse: Impasse | undefined
      /** That shard has not heard home sealing, or does not know an epoch of the span. */
      isUnheard: boolean
      part: number
      refusal: MessageOf<'refused'> | undefined
    }
  | { type: 'unknown'; refusal: MessageOf<'refused'> | undefined }
  /** The idempotency key was used before, by transaction `id`, and no member has its receipt any more. */
  | { type: 'forgotten'; id: Hex }
  /** Nothing was sent. */
  | { type: 'unavailable' }
  /** Nothing was sent, as the calls before it would have taken too long. */
  | { type: 'backlogged'; waitMs: number }
  /** No attempt was sent, as the uplink could not carry its calls in time. */
  | { type: 'unsendable' }
  | { type: 'signer-failed'; error: unknown }

import type { Call, Certificate, CommitReceipt, Hex, Signer } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { Dissent, Impasse } from './abort-cause.js'
import type { Session } from './grants.js'

export interface TransactRequest {
  signer: Signer
  /** With one, the signer makes a grant, and signs only the calls that it does not cover. */
  session?: Session | undefined
  calls: readonly Call[]
  idempotencyKey?: string | undefined
  timeoutMs: number
  /** The calls are signed and on their way. */
  onSent?: (() => void) | undefined
}

/** What a caller may be told (docs/protocol.md, "What a caller is told"). Only `committed` and `unknown` may have written. */
export type TransactResult =
  /** With an idempotency key, `id` and the receipt may be those of an earlier transaction. Its outcome may be a failure. */
  | { type: 'committed'; id: Hex; receipt: CommitReceipt }
  /** The idempotency key was used before, by transaction `id`, for other calls. */
  | { type: 'mismatch'; id: Hex }
  | { type: 'rejected'; reasons: Dissent[]; certificate: Certificate }
  | { type: 'inadmissible'; code: 'unauthorized' | 'invalid' | 'limit' | 'stale'; message: string; path: string }
  /** Nothing was sent, or every attempt has aborted. */
  | { type: 'rate-limited'; retryAfterMs: number }
  /** A rule needs these members, who did not vote. */
  | { type: 'policy-unavailable'; members: string[] }
  /** `refusal` is the last that a replica gave, if any. */
  | {
      type: 'dropped'
      contendedKey: string | undefined
      impasse: Impasse | undefined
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

import type { CertificateView } from './receipts/certificate.js'

/** Stable across releases. After any code but `OUTCOME_UNKNOWN`, the call's writes have not happened. */
export type ErrorCode =
  | 'CONTRACT_FAILED'
  | 'POLICY_REJECTED'
  | 'POLICY_UNAVAILABLE'
  | 'NEEDS_APPROVAL'
  | 'INVALID_ARGUMENT'
  | 'INVALID_FILE'
  | 'INVALID_PROOF'
  | 'UNAUTHORIZED'
  | 'LIMIT_EXCEEDED'
  | 'RATE_LIMITED'
  | 'IDEMPOTENCY_MISMATCH'
  | 'CURSOR_EXPIRED'
  | 'NOT_FOUND'
  | 'SIGNER_FAILED'
  | 'UNAVAILABLE'
  | 'DROPPED'
  | 'OUTCOME_UNKNOWN'

export interface ErrorDetails {
  /** The transaction's id, for `ledger.status`. */
  readonly id?: string
  /** The code that the contract gave to `fail`, or a policy to `forbid`. */
  readonly reason?: string
  /** The data that came with `reason`. */
  readonly data?: unknown
  /** The shard that it came from, or for `OUTCOME_UNKNOWN` the one to ask, if it may not be the ledger's own. */
  readonly shard?: string
  /** For a batch, the index of the call that failed. */
  readonly callIndex?: number
  /** The frames in contracts' own files, innermost first, if there is more than the one in the message. */
  readonly contractStack?: readonly string[]
  /** For `POLICY_REJECTED`, and for `DROPPED` after objections, each objecting member's reason. */
  readonly reasons?: Readonly<Record<string, string>>
  /** For `POLICY_UNAVAILABLE`, and for `DROPPED` after objections, the members whose votes are missing. */
  readonly members?: readonly string[]
  readonly proposalId?: string
  /** For `INVALID_ARGUMENT`, where in the arguments, such as `items[2].price`. */
  readonly path?: string
  readonly retryAfterMs?: number
  /** For `OUTCOME_UNKNOWN`, the time after which it can no longer commit, in milliseconds since 1970. */
  readonly deadline?: number
  /** For `DROPPED`, the row that others kept changing or reading. */
  readonly contendedKey?: string
  /** The votes behind a failure that is on the ledger, or behind a rejection. */
  readonly certificate?: CertificateView
}

const Base = Error as unknown as new (message: string, options?: ErrorOptions) => Error & ErrorDetails

export class PsephosError extends Base {
  override readonly name = 'PsephosError'

  constructor(
    readonly code: ErrorCode,
    message: string,
    { cause, certificate, ...details }: ErrorDetails & { cause?: unknown } = {},
  ) {
    super(message, cause === undefined ? undefined : { cause })
    Object.assign(this, Object.fromEntries(Object.entries(details).filter(([, value]) => value !== undefined)))
    // Not enumerable, as it would bury the message wherever the error is logged.
    if (certificate) Object.defineProperty(this, 'certificate', { value: certificate })
  }
}

/** From the message of a failure or a refusal. */
export function callIndexIn(message: string): number | undefined {
  const index = /^calls\[(\d+)\] /.exec(message)?.[1]
  return index === undefined ? undefined : Number(index)
}

export function hasCode(error: unknown, code: ErrorCode): error is PsephosError {
  return error instanceof PsephosError && error.code === code
}

export function invalidArgument(path: string, problem: string): PsephosError {
  return new PsephosError('INVALID_ARGUMENT', path ? `${path}: ${problem}` : problem, { path })
}

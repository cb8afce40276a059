import type { Certificate, CommitReceipt, Hex, SignedIntent } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { AbortCause } from './abort-cause.js'

/** Whom an intent may share its next attempt with: anyone, no one, or those of an aborted attempt that had this tag. */
export type Company = 'anyone' | 'no one' | { readonly tag: string }

/** A transaction as one shard is sent it. */
export interface BundledPart<Shard> extends SignedIntent {
  readonly shard: Shard
}

/** An attempt, as one of its transactions sees it. */
export interface Carrier {
  readonly startedUs: number
  /** From a half to 1, and the same for all its transactions, so that they are retried together. */
  readonly jitter: number
  /** Whether it has had to wait for another attempt. */
  readonly isHeld: boolean
  /** For each part, a valid receipt of an earlier transaction, if a member has sent one. */
  receiptsOf(id: Hex): (CommitReceipt | undefined)[]
  /** The transaction wants no more news. */
  leave(bundled: Bundled): void
}

/** How one shard's votes explain an abort. */
export interface Verdict {
  cause: AbortCause
  /** The index of that shard's part, and the abort's certificate there. */
  part: number
  certificate: Certificate
}

/**
 * A transaction that is ready for an attempt. On any news but a refusal, it must `leave` the attempt. Its own intent is
 * that of its first part.
 */
export interface Bundled<Shard = unknown> extends SignedIntent {
  /** Home first. A local transaction has one. */
  readonly parts: readonly BundledPart<Shard>[]
  /** The same for those that have the same guests, and empty if it has none. */
  readonly route: string
  readonly id: Hex
  /** The characters of its calls. */
  readonly length: number
  /** The latest timestamp that its deadline and its grant allow. */
  latestUs: number
  /** How far ahead of now it wants to be stamped. */
  readonly leadUs: number
  /** How many times as long as usual to wait for a missing vote. */
  readonly patience: number
  readonly company: Company
  /** False once it has ended. */
  readonly isWaiting: boolean
  onSent(carrier: Carrier): void
  /** With a receipt for each part. */
  onCommitted(receipts: readonly CommitReceipt[]): void
  onAborted(verdict: Verdict, company: Company): void
  /** Its time has passed, or is sealed, or its epoch has ended, without it. */
  onLapsed(): void
  /** The uplink could not carry it before its deadline. */
  onUnsendable(): void
  /** A member has refused it, or the whole attempt. */
  onRefused(refusal: MessageOf<'refused'>): void
  /** Some correct member will take no attempt that has it. */
  onBlamed(): void
}

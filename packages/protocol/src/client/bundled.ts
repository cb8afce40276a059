import type { Certificate, CommitReceipt, Committee, Hex, SignedIntent } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { AbortCause } from './abort-cause.js'

/** Whom an intent may share its next attempt with: anyone, no one, or those of an aborted attempt that had this tag. */
export type Company = 'anyone' | 'no one' | { readonly tag: string }

/** An attempt, as one of its transactions sees it. */
export interface Carrier {
  readonly committee: Committee
  readonly startedUs: number
  /** From a half to 1, and the same for all its transactions, so that they are retried together. */
  readonly jitter: number
  /** Whether it has had to wait for another attempt. */
  readonly isHeld: boolean
  /** A valid receipt of an earlier transaction, if a member has sent one. */
  receiptOf(id: Hex): CommitReceipt | undefined
  /** The transaction wants no more news. */
  leave(bundled: Bundled): void
}

/** A transaction that is ready for an attempt. On any news but a refusal, it must `leave` the attempt. */
export interface Bundled extends SignedIntent {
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
  onCommitted(receipt: CommitReceipt): void
  onAborted(cause: AbortCause, certificate: Certificate, company: Company): void
  /** Its time has passed, or is sealed, or its epoch has ended, without it. */
  onLapsed(): void
  /** The uplink could not carry it before its deadline. */
  onUnsendable(): void
  /** A member has refused it, or the whole attempt. */
  onRefused(refusal: MessageOf<'refused'>): void
  /** Some correct member will take no attempt that has it. */
  onBlamed(): void
}

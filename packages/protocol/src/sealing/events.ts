import type { Committee, SealedHeader, Transaction } from '@psephos/core'
import type { AttemptRecord } from '../voting/record.js'

/** What a part of this layer has to tell those above it. The replica passes each on at once. */
export type SealingEvent =
  /** A block is about to be folded in. Until then, the sealed state is that of every earlier time. */
  | { type: 'folding'; throughUs: number }
  | { type: 'block'; block: SealedHeader; transactions: readonly Transaction[] }
  /** The ledger was sealed past this attempt, which did not commit. */
  | { type: 'discarded'; record: AttemptRecord }
  | { type: 'epoch'; committee: Committee }
  /** The watermark moved, with or without a block. */
  | { type: 'sealed'; throughUs: number }
  /** Its peers have pruned the next block that it needs, so only a snapshot can bring it up to date. */
  | { type: 'stranded' }

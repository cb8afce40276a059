import { bundleCodec, codec, commitReceiptCodec, LIMITS, headerCodec, sealCodec, type Infer } from '@psephos/core'

const { hex32, integer, list, record, tuple } = codec

/** A chunk takes no further bundle once it has this many. */
export const CHUNK_TRANSACTIONS = 256

export const chunkCodec = list(bundleCodec, CHUNK_TRANSACTIONS)

/** What pruning leaves of a chunk: the receipts, by index in the block, of the calls that had an idempotency key. */
export const keptReceiptsCodec = list(tuple(integer, commitReceiptCodec), CHUNK_TRANSACTIONS + LIMITS.bundleSize)

export const storedBlockCodec = record({
  header: headerCodec,
  seal: sealCodec,
  /** The index of each chunk's first transaction. */
  chunkStarts: list(integer),
})
export type StoredBlock = Infer<typeof storedBlockCodec>

export const sealedCodec = record({ height: integer, head: hex32, throughUs: integer, seal: sealCodec })

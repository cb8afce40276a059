import { codec, commitReceiptCodec, headerCodec, sealCodec, transactionCodec, type Infer } from '@psephos/core'

const { hex32, integer, list, record, tuple } = codec

export const CHUNK_TRANSACTIONS = 64

export const chunkCodec = list(transactionCodec, CHUNK_TRANSACTIONS)

/** What pruning leaves of a chunk: the receipts, by index in the block, of the calls that had an idempotency key. */
export const keptReceiptsCodec = list(tuple(integer, commitReceiptCodec), CHUNK_TRANSACTIONS)

export const storedBlockCodec = record({
  header: headerCodec,
  seal: sealCodec,
  /** The index of each chunk's first transaction. */
  chunkStarts: list(integer),
})
export type StoredBlock = Infer<typeof storedBlockCodec>

export const sealedCodec = record({ height: integer, head: hex32, throughUs: integer, seal: sealCodec })

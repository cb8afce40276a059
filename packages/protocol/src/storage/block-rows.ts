import { codec, commitReceiptCodec, hash, headerCodec, sealCodec, transactionCodec, type Infer } from '@psephos/core'

const { hex32, integer, list, record, tuple } = codec

export const CHUNK_TRANSACTIONS = 64
const CHECKSUM_LENGTH = 11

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

function checksumOf(key: string, value: string): string {
  return hash(`stored ${key} ${value}`).slice(0, CHECKSUM_LENGTH)
}

/** LevelDB does not check its own checksums when it reads, so the rows of blocks carry one. */
export function withChecksum(key: string, value: string): string {
  return checksumOf(key, value) + value
}

/** The value of a row of a block, unless it is missing or damaged. */
export function ifSound(key: string, stored: string | undefined): string | undefined {
  const value = stored?.slice(CHECKSUM_LENGTH)
  return value !== undefined && stored!.startsWith(checksumOf(key, value)) ? value : undefined
}

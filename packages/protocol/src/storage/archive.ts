import {
  argumentsLength,
  codec,
  decodeEnvelope,
  effectsLength,
  encodeEnvelope,
  Epochs,
  hashHeader,
  headerCodec,
  Recent,
  sealCodec,
  transactionCodec,
  transactionIdOf,
  type Genesis,
  type Hex,
  type Infer,
  type Seal,
  type SealedHeader,
  type Transaction,
  type Verifier,
  type Watermark,
} from '@psephos/core'
import { KEYS, markerKey } from './layout.js'
import type { Storage } from './storage.js'

const { hex32, integer, list, record } = codec

const CHUNK_TRANSACTIONS = 64
const CHUNK_LENGTH = 512 * 1024
const CACHED_CHUNK_LENGTH = 2 * 1024 * 1024

export const chunkCodec = list(transactionCodec, CHUNK_TRANSACTIONS)

const storedBlockCodec = record({
  header: headerCodec,
  seal: sealCodec,
  /** The index of each chunk's first transaction. */
  chunkStarts: list(integer),
})
export type StoredBlock = Infer<typeof storedBlockCodec>

const sealedCodec = record({ height: integer, head: hex32, throughUs: integer, seal: sealCodec })

/** Where a transaction is in the ledger. */
export interface Place {
  height: number
  index: number
}

/** The sealed ledger: blocks in chunks, each chunk an envelope, so a batch's signature is stored about once. */
export class Archive {
  readonly epochs: Epochs
  #sealed: Watermark & { seal: Seal }
  readonly #chunks = new Recent<string, { transactions: readonly Transaction[]; length: number }>(
    CACHED_CHUNK_LENGTH,
    (_, { length }) => length,
  )

  constructor(
    private readonly storage: Storage,
    genesis: Genesis,
    private readonly verifier: Verifier,
  ) {
    const stored = storage.get(KEYS.sealed)
    const { windowMs } = genesis.timing
    const startUs = Math.floor(genesis.timeMs / windowMs) * windowMs * 1000
    this.#sealed = stored
      ? decodeEnvelope(sealedCodec, stored)
      : { height: 0, head: verifier.network, throughUs: startUs, seal: [] }
    this.epochs = new Epochs(genesis, verifier)
    for (let height; (height = storage.get(KEYS.epochEnd(this.epochs.current.epoch)));) {
      this.#follow(this.block(Number(height))!)
    }
  }

  /** The latest seal, and what it proves. The seal is empty at the genesis. */
  get sealed(): Readonly<Watermark & { seal: Seal }> {
    return this.#sealed
  }

  block(height: number): StoredBlock | undefined {
    const stored = this.storage.get(KEYS.block(height))
    return stored === undefined ? undefined : decodeEnvelope(storedBlockCodec, stored)
  }

  encodedChunk(height: number, chunk: number): string | undefined {
    return this.storage.get(KEYS.chunk(height, chunk))
  }

  chunk(height: number, chunk: number): readonly Transaction[] | undefined {
    const key = KEYS.chunk(height, chunk)
    const cached = this.#chunks.get(key)
    if (cached) return cached.transactions
    const encoded = this.storage.get(key)
    if (encoded === undefined) return undefined
    const transactions = decodeEnvelope(chunkCodec, encoded)
    this.#chunks.set(key, { transactions, length: encoded.length })
    return transactions
  }

  placeOf(id: Hex): Place | undefined {
    const marker = this.storage.get(KEYS.state(markerKey(id)))
    if (marker === undefined) return undefined
    const [height, index] = marker.trim().split(' ').map(Number) as [number, number]
    return { height, index }
  }

  transactionAt({ height, index }: Place): Transaction | undefined {
    const starts = this.block(height)?.chunkStarts
    const chunk = starts?.findLastIndex((start) => start <= index)
    return chunk === undefined ? undefined : this.chunk(height, chunk)?.[index - starts![chunk]!]
  }

  append(block: SealedHeader, transactions: readonly Transaction[]): void {
    const { header, seal } = block
    const { height } = header
    const chunkStarts: number[] = []
    let length = 0
    transactions.forEach(({ attempt, effects }, index) => {
      if (index === 0 || index - chunkStarts.at(-1)! === CHUNK_TRANSACTIONS || length > CHUNK_LENGTH) {
        chunkStarts.push(index)
        length = 0
      }
      length += argumentsLength(attempt.intent.calls) + effectsLength(effects)
      // A state entry with an empty version: no commit vote ever reads a marker that exists.
      this.storage.set(KEYS.state(markerKey(transactionIdOf(this.verifier.network, attempt))), ` ${height} ${index}`)
    })
    chunkStarts.forEach((start, chunk) => {
      const encoded = encodeEnvelope(chunkCodec, transactions.slice(start, chunkStarts[chunk + 1]))
      this.storage.set(KEYS.chunk(height, chunk), encoded)
    })
    this.storage.set(KEYS.block(height), encodeEnvelope(storedBlockCodec, { header, seal, chunkStarts }))
    this.storage.set(KEYS.height(hashHeader(header)), String(height))
    if (header.nextMembers) {
      this.storage.set(KEYS.epochEnd(header.epoch), String(height))
      this.#follow(block)
    }
    this.advance({ height, head: hashHeader(header), throughUs: header.throughUs }, seal)
  }

  advance(watermark: Watermark, seal: Seal): void {
    this.#sealed = { ...watermark, seal }
    this.storage.set(KEYS.sealed, encodeEnvelope(sealedCodec, this.#sealed))
  }

  #follow({ header, seal }: SealedHeader): void {
    if (!this.epochs.follow({ header, seal })) throw new Error(`block ${header.height} does not end its epoch`)
  }
}

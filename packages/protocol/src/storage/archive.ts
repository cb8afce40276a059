import {
  certificateCodec,
  decodeEnvelope,
  encodeEnvelope,
  Epochs,
  hashHeader,
  isHome,
  isSpanning,
  Recent,
  receiptOf,
  runLength,
  transactionIdsOf,
  transactionsOf,
  votesIn,
  votesLength,
  type AttemptId,
  type Bundle,
  type Certificate,
  type CommitReceipt,
  type Genesis,
  type Hex,
  type Seal,
  type SealedHeader,
  type Transaction,
  type Verifier,
  type Watermark,
} from '@psephos/core'
import type { Logger } from '../host.js'
import {
  CHUNK_TRANSACTIONS,
  chunkCodec,
  keptReceiptsCodec,
  sealedCodec,
  storedBlockCodec,
  type StoredBlock,
} from './block-rows.js'
import { ifSound } from './checksums.js'
import { KEYS, markerKey, spanMarkerKey } from './layout.js'
import { restsOfKeys, type Storage } from './storage.js'

const CHUNK_LENGTH = 512 * 1024
const CACHED_CHUNK_LENGTH = 2 * 1024 * 1024
const REMEMBERED_DAMAGE = 1000

/** Where a transaction is in the ledger. */
export interface Place {
  height: number
  index: number
}

/** The sealed ledger: blocks in chunks, each chunk an envelope, so a batch's signature is stored about once. */
export class Archive {
  readonly epochs: Epochs
  /** A pass over the disk has found a block damaged or missing, and not which. */
  hasUnplacedDamage = false
  #sealed: Watermark & { seal: Seal }
  readonly #damaged = new Set<number>()
  readonly #chunks = new Recent<string, { transactions: readonly Transaction[]; length: number }>(
    CACHED_CHUNK_LENGTH,
    (_, { length }) => length,
  )

  constructor(
    private readonly storage: Storage,
    genesis: Genesis,
    private readonly verifier: Verifier,
    private readonly log: Logger,
  ) {
    const stored = storage.get(KEYS.sealed)
    const { windowMs } = genesis.timing
    const startUs = Math.floor(genesis.timeMs / windowMs) * windowMs * 1000
    this.#sealed = stored
      ? decodeEnvelope(sealedCodec, stored)
      : { height: 0, head: verifier.network, throughUs: startUs, seal: [] }
    this.epochs = new Epochs(genesis, verifier)
    for (let height; (height = storage.get(KEYS.epochEnd(this.epochs.current.epoch)));) {
      const change = this.header(Number(height))
      this.#follow(change ?? storage.refuse(`block ${height}, which changes the membership, is not as it was written`))
    }
  }

  /** The latest seal, and what it proves. The seal is empty at the genesis. */
  get sealed(): Readonly<Watermark & { seal: Seal }> {
    return this.#sealed
  }

  /** No block at or below it is served. Pruning raises it on the disk, before it removes anything. */
  get prunedHeight(): number {
    return Number(this.storage.get(KEYS.pruned) ?? 0)
  }

  /** The blocks that have been found damaged since the start, and not pruned since. An unplaced one is given as 0. */
  get damaged(): number[] {
    return [...(this.hasUnplacedDamage ? [0] : []), ...[...this.#damaged].filter((height) => this.#holds(height))]
  }

  /** Undefined if it is not sealed, is pruned, or is damaged. */
  block(height: number): StoredBlock | undefined {
    return this.#holds(height) ? (this.header(height) ?? this.#reportDamage(height)) : undefined
  }

  /** As `block`, but also for the headers that outlast pruning: the last that was pruned, and each epoch's last. */
  header(height: number): StoredBlock | undefined {
    const stored = this.#load(KEYS.block(height))
    return stored === undefined ? undefined : decodeEnvelope(storedBlockCodec, stored)
  }

  encodedChunk(height: number, chunk: number): string | undefined {
    if (!this.#holds(height)) return undefined
    const encoded = this.#load(KEYS.chunk(height, chunk))
    return encoded ?? (this.block(height)?.chunkStarts[chunk] === undefined ? undefined : this.#reportDamage(height))
  }

  chunk(height: number, chunk: number): readonly Transaction[] | undefined {
    const key = KEYS.chunk(height, chunk)
    const cached = this.#holds(height) && this.#chunks.get(key)
    if (cached) return cached.transactions
    const encoded = this.encodedChunk(height, chunk)
    if (encoded === undefined) return undefined
    const transactions = transactionsOf(this.verifier.network, decodeEnvelope(chunkCodec, encoded))
    this.#chunks.set(key, { transactions, length: encoded.length })
    return transactions
  }

  /** Of the block with this hash. */
  heightOf(hash: Hex): number | undefined {
    return hash === this.verifier.network ? 0 : Number(this.storage.get(KEYS.height(hash))) || undefined
  }

  /** The first hashes of blocks that begin with these digits. */
  hashesStarting(digits: string, limit: number): Promise<Hex[]> {
    return restsOfKeys(this.storage, KEYS.height(''), digits, limit)
  }

  placeOf(id: Hex): Place | undefined {
    return this.#placeIn(markerKey(id))
  }

  /** Of a spanning attempt that this shard was home of, if it committed. It outlasts pruning and snapshots. */
  placeOfSpanning(attempt: AttemptId): Place | undefined {
    return this.#placeIn(spanMarkerKey(attempt))
  }

  /** Of such an attempt. Pruning keeps it, and a snapshot brings none. */
  certificateOfSpanning(attempt: AttemptId, place: Place): Certificate | undefined {
    if (place.height > this.prunedHeight) return this.transactionAt(place)?.certificate
    const kept = this.#load(KEYS.keptCertificate(attempt))
    return kept === undefined ? undefined : decodeEnvelope(certificateCodec, kept)
  }

  #placeIn(key: string): Place | undefined {
    const marker = this.storage.get(KEYS.state(key))
    if (marker === undefined) return undefined
    const [height, index] = marker.trim().split(' ').map(Number) as [number, number]
    return { height, index }
  }

  transactionAt({ height, index }: Place): Transaction | undefined {
    const starts = this.block(height)?.chunkStarts
    const chunk = starts?.findLastIndex((start) => start <= index)
    return chunk === undefined ? undefined : this.chunk(height, chunk)?.[index - starts![chunk]!]
  }

  /** Pruning keeps the receipt of a call that had an idempotency key. A snapshot brings none. */
  receiptAt(place: Place): CommitReceipt | undefined {
    const { height, index } = place
    if (height > this.prunedHeight) {
      const transaction = this.transactionAt(place)
      return transaction && receiptOf(transaction)
    }
    const chunk = this.header(height)?.chunkStarts.findLastIndex((start) => start <= index) ?? -1
    const kept = chunk < 0 ? undefined : this.#load(KEYS.keptReceipts(height, chunk))
    return kept === undefined ? undefined : new Map(decodeEnvelope(keptReceiptsCodec, kept)).get(index)
  }

  append(block: SealedHeader, bundles: readonly Bundle[]): void {
    const { header, seal } = block
    const { height } = header
    const chunkStarts: number[] = []
    const chunks: Bundle[][] = []
    let [index, length] = [0, 0]
    for (const bundle of bundles) {
      if (index === 0 || index - chunkStarts.at(-1)! >= CHUNK_TRANSACTIONS || length > CHUNK_LENGTH) {
        chunkStarts.push(index)
        chunks.push([])
        length = 0
      }
      chunks.at(-1)!.push(bundle)
      length += runLength(bundle) + votesLength(votesIn(bundle.certificate))
      const { attempt } = bundle.certificate
      if (isSpanning(attempt) && isHome(attempt, this.verifier.network))
        this.storage.add(KEYS.state(spanMarkerKey(attempt)), ` ${height} ${index}`)
      // A state entry with an empty version: no commit vote ever reads a marker that exists.
      for (const id of transactionIdsOf(this.verifier.network, bundle.attempt))
        this.storage.add(KEYS.state(markerKey(id)), ` ${height} ${index++}`)
    }
    chunks.forEach((chunk, at) => this.storage.add(KEYS.chunk(height, at), encodeEnvelope(chunkCodec, chunk)))
    this.storage.add(KEYS.block(height), encodeEnvelope(storedBlockCodec, { header, seal, chunkStarts }))
    this.storage.add(KEYS.height(hashHeader(header)), String(height))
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

  /** No vote rests on an old block, so damage to one need not stop the replica. */
  #load(key: string): string | undefined {
    return ifSound(key, this.storage.unchecked(key))
  }

  #reportDamage(height: number): undefined {
    if (!this.#holds(height) || this.#damaged.has(height) || this.#damaged.size >= REMEMBERED_DAMAGE) return
    this.#damaged.add(height)
    this.log.warn(
      { code: 'BLOCK_DAMAGED', height },
      `BLOCK_DAMAGED: block ${height} on this disk is not as it was written`,
    )
  }

  #holds(height: number): boolean {
    return height > this.prunedHeight && height <= this.#sealed.height
  }

  #follow({ header, seal }: SealedHeader): void {
    if (!this.epochs.follow({ header, seal })) throw new Error(`block ${header.height} does not end its epoch`)
  }
}

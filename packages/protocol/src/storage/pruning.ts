import {
  certificateCodec,
  decodeEnvelope,
  encodeEnvelope,
  hashHeader,
  receiptOf,
  transactionsOf,
  type Certificate,
  type Hex,
} from '@psephos/core'
import type { Row } from '../execution/executor.js'
import type { DiskOperation } from '../host.js'
import { chunkCodec, keptReceiptsCodec } from './block-rows.js'
import { ChecksumTally, weightOf } from './checksums.js'
import { decodeHistoryRow } from './history.js'
import { HISTORY_RANGE, IDEMPOTENCY_PREFIX, KEYS, type KeyRange } from './layout.js'
import type { StoredLedger } from './stored-ledger.js'

/**
 * What to write to remove the blocks through a height, and the versions of keys that they replaced. It touches only
 * rows that a replica never writes again, so one may be running. Each batch must be fsynced before the next is asked
 * for: one that was lost from between later ones would look like damage.
 */
export class Pruning {
  readonly removed = { blocks: 0, versions: 0 }
  readonly #tally: ChecksumTally
  readonly #changes = new Map<string, string | undefined>()
  /** The latest version so far, up to the pruned height, of the key that history has reached. */
  #kept: { key: string; row: Row } | undefined

  constructor(
    private readonly ledger: StoredLedger,
    private readonly height: number,
  ) {
    this.#tally = new ChecksumTally(ledger.get(KEYS.pruningTally))
  }

  /** Where it frees space. */
  get ranges(): Required<KeyRange>[] {
    return [{ gte: KEYS.block(0), lt: KEYS.block(this.height + 1) }, HISTORY_RANGE]
  }

  /** After this batch the blocks are no longer served. */
  begin(): DiskOperation[] {
    this.#set(KEYS.pruned, String(this.height))
    return this.#batch()
  }

  /** Goes on from where an earlier run was cut short. Ends a batch whenever `isDue` says so. */
  *removeBlocks(isDue: () => boolean): Generator<DiskOperation[]> {
    const { ledger } = this
    for (let height = Number(ledger.get(KEYS.swept) ?? 0) + 1; height <= this.height; height++) {
      const block = ledger.header(height)
      let keepsHeader = height === this.height || Boolean(block?.header.nextMembers)
      for (
        let chunk = 0;
        block?.chunkStarts[chunk] !== undefined || ledger.stored(KEYS.chunk(height, chunk));
        chunk++
      ) {
        const key = KEYS.keptReceipts(height, chunk)
        const encoded = ledger.encodedChunk(height, chunk)
        const receipts = block && receiptsToKeep(ledger.network, encoded, block.chunkStarts[chunk]!)
        for (const certificate of certificatesToKeep(ledger.network, encoded))
          this.#set(KEYS.keptCertificate(certificate.attempt), encodeEnvelope(certificateCodec, certificate))
        if (receipts) this.#set(key, receipts)
        keepsHeader ||= Boolean(receipts ?? ledger.stored(key))
        this.#set(KEYS.chunk(height, chunk), undefined)
        if (!isDue()) continue
        this.#set(KEYS.swept, String(height - 1))
        yield this.#batch()
      }
      if (block) this.#set(KEYS.height(hashHeader(block.header)), undefined)
      if (!keepsHeader) this.#set(KEYS.block(height), undefined)
      this.removed.blocks++
    }
    this.#set(KEYS.swept, String(this.height))
    yield this.#batch()
  }

  /**
   * Of each key's versions up to the pruned height, only the last stays: later blocks build on it.
   * @param rows The next in `HISTORY_RANGE`, as they are stored.
   */
  removeVersions(rows: readonly Row[]): DiskOperation[] {
    for (const row of rows) {
      const { key, height, value } = decodeHistoryRow(row[0], this.ledger.get(...row)!)
      if (height > this.height) continue
      if (this.#kept?.key === key) this.#removeVersion(this.#kept.row)
      this.#kept = value === undefined ? undefined : { key, row }
      if (value === undefined) this.#removeVersion(row)
    }
    return this.#batch()
  }

  #removeVersion([key, stored]: Row): void {
    this.#set(key, undefined, stored)
    this.removed.versions++
  }

  /** At most once for a key in a batch. */
  #set(key: string, value: string | undefined, old = this.ledger.stored(key)): void {
    this.#tally.move(key, -weightOf(old))
    this.#changes.set(key, value && this.#tally.store(key, value)[1])
  }

  #batch(): DiskOperation[] {
    const batch = this.#changes.size > 0 ? [this.#tally.row(KEYS.pruningTally), ...this.#changes] : []
    this.#changes.clear()
    return batch
  }
}

/** A call that is repeated with its idempotency key is owed the first one's receipt, however long ago that was. */
function receiptsToKeep(network: Hex, chunk: string | undefined, firstIndex: number): string | undefined {
  if (!chunk?.includes(IDEMPOTENCY_PREFIX)) return undefined
  const kept = transactionsOf(network, decodeEnvelope(chunkCodec, chunk)).flatMap((transaction, at) =>
    transaction.intent.idempotency ? [[firstIndex + at, receiptOf(transaction)] as const] : [],
  )
  return kept.length > 0 ? encodeEnvelope(keptReceiptsCodec, kept) : undefined
}

/** A guest that has been cut off all this time may have no other copy of its own commit quorum. */
function certificatesToKeep(network: Hex, chunk: string | undefined): Certificate[] {
  if (!chunk?.includes(`.${network}:`)) return []
  const certificates = decodeEnvelope(chunkCodec, chunk).map(({ certificate }) => certificate)
  return certificates.filter(({ foreign, logged }) => foreign && logged.length > 0)
}

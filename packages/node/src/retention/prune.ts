import { setTimeout as sleep } from 'node:timers/promises'
import { decodeEnvelope, encodeEnvelope, hashHeader, receiptOf } from '@psephos/core'
import {
  chunkCodec,
  decodeHistoryRow,
  IDEMPOTENCY_PREFIX,
  keptReceiptsCodec,
  KEYS,
  prefixRange,
  storedBlockCodec,
  ChecksumTally,
  weightOf,
  type Row,
} from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { NodeError } from '../node-error.js'
import { BlockReader } from '../storage/block-reader.js'

/** The longest that pruning keeps a running replica from its work. */
const SLICE_MS = 5
const HISTORY_ROWS = 2048
const HEIGHT_DIGITS = 16

/** The blocks to remove: those below a height, or those older than a time. */
export type PruneRequest = { before: number } | { olderThanMs: number }

export interface PruneProgress {
  stage: 'blocks' | 'history' | 'compacting' | 'done'
  prunedHeight: number
  blocks: number
  versions: number
}

/** Pruning's writes, with the tally that counts them. */
class Changes {
  readonly #tally: ChecksumTally
  #rows = new Map<string, string | undefined>()

  constructor(
    private readonly db: ClassicLevel,
    readonly reader: BlockReader,
  ) {
    this.#tally = new ChecksumTally(reader.get(KEYS.pruningTally))
  }

  /** At most once for a key between two writes. */
  set(key: string, value: string | undefined, old = this.reader.stored(key)): void {
    this.#tally.move(key, -weightOf(old))
    this.#rows.set(key, value && this.#tally.store(key, value)[1])
  }

  /** A batch that is not fsynced can be lost from between later ones, which would look like damage. */
  async write(): Promise<void> {
    if (this.#rows.size === 0) return
    const batch = this.db.batch().put(...this.#tally.row(KEYS.pruningTally))
    for (const [key, stored] of this.#rows) {
      if (stored === undefined) batch.del(key)
      else batch.put(key, stored)
    }
    this.#rows = new Map()
    await batch.write({ sync: true })
  }
}

const busy = new WeakSet<ClassicLevel>()

/**
 * Removes old blocks, and the versions of keys that they replaced. It touches only rows that a replica never writes
 * again, so one may be running. If it is cut short, the next run finishes the work.
 */
export async function* prune(db: ClassicLevel, request: PruneRequest): AsyncGenerator<PruneProgress> {
  if (busy.has(db)) throw new NodeError('INVALID_ARGUMENT', 'this node is being pruned already')
  busy.add(db)
  try {
    const reader = new BlockReader(db)
    const prunedHeight = Math.max(lastHeightOf(reader, request), reader.heightAt(KEYS.pruned))
    const progress: PruneProgress = { stage: 'blocks', prunedHeight, blocks: 0, versions: 0 }
    if (prunedHeight > 0) {
      const changes = new Changes(db, reader)
      changes.set(KEYS.pruned, String(prunedHeight))
      await changes.write()
      yield* removeBlocks(changes, progress)
      yield* removeHistory(db, changes, progress)
      yield* compact(db, progress)
    }
    yield { ...progress, stage: 'done' }
  } finally {
    busy.delete(db)
  }
}

function lastHeightOf(reader: BlockReader, request: PruneRequest): number {
  let high = reader.sealed.height
  if ('before' in request) {
    if (request.before <= high + 1) return request.before - 1
    throw new NodeError('INVALID_ARGUMENT', `this node's last block is ${high}: give --before ${high + 1} or less`)
  }
  const limitUs = (Date.now() - request.olderThanMs) * 1000
  let low = reader.heightAt(KEYS.pruned)
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (reader.block(middle).header.throughUs < limitUs) low = middle
    else high = middle - 1
  }
  return low
}

async function* removeBlocks(changes: Changes, progress: PruneProgress): AsyncGenerator<PruneProgress> {
  const { reader } = changes
  let sliceEndMs = performance.now() + SLICE_MS
  for (let height = reader.heightAt(KEYS.swept) + 1; height <= progress.prunedHeight; height++) {
    const stored = reader.sound(KEYS.block(height))
    const block = stored === undefined ? undefined : decodeEnvelope(storedBlockCodec, stored)
    let keepsHeader = height === progress.prunedHeight || Boolean(block?.header.nextMembers)
    for (let chunk = 0; block?.chunkStarts[chunk] !== undefined || reader.stored(KEYS.chunk(height, chunk)); chunk++) {
      const key = KEYS.keptReceipts(height, chunk)
      const receipts = block && receiptsToKeep(reader.sound(KEYS.chunk(height, chunk)), block.chunkStarts[chunk]!)
      if (receipts) changes.set(key, receipts)
      keepsHeader ||= Boolean(receipts ?? reader.stored(key))
      changes.set(KEYS.chunk(height, chunk), undefined)
      if (performance.now() < sliceEndMs) continue
      changes.set(KEYS.swept, String(height - 1))
      await changes.write()
      yield progress
      sliceEndMs = performance.now() + SLICE_MS
    }
    if (block) changes.set(KEYS.height(hashHeader(block.header)), undefined)
    if (!keepsHeader) changes.set(KEYS.block(height), undefined)
    progress.blocks++
  }
  changes.set(KEYS.swept, String(progress.prunedHeight))
  await changes.write()
}

/** A call that is repeated with its idempotency key is owed the first one's receipt, however long ago that was. */
function receiptsToKeep(chunk: string | undefined, firstIndex: number): string | undefined {
  if (!chunk?.includes(IDEMPOTENCY_PREFIX)) return undefined
  const kept = decodeEnvelope(chunkCodec, chunk).flatMap((transaction, at) =>
    transaction.attempt.intent.idempotency ? [[firstIndex + at, receiptOf(transaction)] as const] : [],
  )
  return kept.length > 0 ? encodeEnvelope(keptReceiptsCodec, kept) : undefined
}

/** Of each key's versions up to the pruned height, only the last stays: later blocks build on it. */
async function* removeHistory(
  db: ClassicLevel,
  changes: Changes,
  progress: PruneProgress,
): AsyncGenerator<PruneProgress> {
  const { from, to } = prefixRange(KEYS.allHistory)
  const iterator = db.iterator({ gte: from, lt: to, fillCache: false, highWaterMarkBytes: 1024 * 1024 })
  let kept: Row | undefined
  try {
    for (let rows: Row[]; (rows = await iterator.nextv(HISTORY_ROWS)).length > 0;) {
      const removed: Row[] = []
      for (const row of rows) {
        const [key] = row
        const { value } = decodeHistoryRow(key, changes.reader.checked(...row))
        if (Number(key.slice(-HEIGHT_DIGITS)) > progress.prunedHeight) continue
        if (kept?.[0].slice(0, -HEIGHT_DIGITS) === key.slice(0, -HEIGHT_DIGITS)) removed.push(kept)
        kept = value === undefined ? undefined : row
        if (kept === undefined) removed.push(row)
      }
      for (const [key, stored] of removed) changes.set(key, undefined, stored)
      await changes.write()
      progress.versions += removed.length
      yield { ...progress, stage: 'history' }
    }
  } finally {
    await iterator.close()
  }
}

/** LevelDB gives space back only as it rewrites its files, which for old rows it would otherwise never do. */
async function* compact(db: ClassicLevel, progress: PruneProgress): AsyncGenerator<PruneProgress> {
  const { from, to } = prefixRange(KEYS.allHistory)
  const compacted = db
    .compactRange(KEYS.block(0), KEYS.block(progress.prunedHeight + 1))
    .then(() => db.compactRange(from, to))
    .then(() => true)
  while (!(await Promise.race([compacted, sleep(1000, false, { ref: false })])))
    yield { ...progress, stage: 'compacting' }
}

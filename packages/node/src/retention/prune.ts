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
  withChecksum,
  type Row,
} from '@psephos/protocol'
import type { BatchOperation, ClassicLevel } from 'classic-level'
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

type Operation = BatchOperation<ClassicLevel, string, string>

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
      await db.put(KEYS.pruned, String(prunedHeight), { sync: true })
      yield* removeBlocks(db, reader, progress)
      yield* removeHistory(db, progress)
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

async function* removeBlocks(
  db: ClassicLevel,
  reader: BlockReader,
  progress: PruneProgress,
): AsyncGenerator<PruneProgress> {
  let operations: Operation[] = []
  let sliceEndMs = performance.now() + SLICE_MS
  for (let height = reader.heightAt(KEYS.swept) + 1; height <= progress.prunedHeight; height++) {
    const stored = reader.sound(KEYS.block(height))
    const block = stored === undefined ? undefined : decodeEnvelope(storedBlockCodec, stored)
    let keepsHeader = height === progress.prunedHeight || Boolean(block?.header.nextMembers)
    for (let chunk = 0; block?.chunkStarts[chunk] !== undefined || reader.get(KEYS.chunk(height, chunk)); chunk++) {
      const key = KEYS.keptReceipts(height, chunk)
      const receipts = block && receiptsToKeep(reader.sound(KEYS.chunk(height, chunk)), block.chunkStarts[chunk]!)
      if (receipts) operations.push({ type: 'put', key, value: withChecksum(key, receipts) })
      keepsHeader ||= Boolean(receipts ?? reader.get(key))
      operations.push({ type: 'del', key: KEYS.chunk(height, chunk) })
      if (performance.now() < sliceEndMs) continue
      await db.batch([...operations, { type: 'put', key: KEYS.swept, value: String(height - 1) }])
      yield progress
      operations = []
      sliceEndMs = performance.now() + SLICE_MS
    }
    if (block) operations.push({ type: 'del', key: KEYS.height(hashHeader(block.header)) })
    if (!keepsHeader) operations.push({ type: 'del', key: KEYS.block(height) })
    progress.blocks++
  }
  await db.batch([...operations, { type: 'put', key: KEYS.swept, value: String(progress.prunedHeight) }])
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
async function* removeHistory(db: ClassicLevel, progress: PruneProgress): AsyncGenerator<PruneProgress> {
  const { from, to } = prefixRange(KEYS.allHistory)
  const iterator = db.iterator({ gte: from, lt: to, fillCache: false, highWaterMarkBytes: 1024 * 1024 })
  let kept: string | undefined
  try {
    for (let rows: Row[]; (rows = await iterator.nextv(HISTORY_ROWS)).length > 0;) {
      const removed: string[] = []
      for (const [key, stored] of rows) {
        if (Number(key.slice(-HEIGHT_DIGITS)) > progress.prunedHeight) continue
        if (kept?.slice(0, -HEIGHT_DIGITS) === key.slice(0, -HEIGHT_DIGITS)) removed.push(kept)
        kept = decodeHistoryRow(stored).value === undefined ? undefined : key
        if (kept === undefined) removed.push(key)
      }
      await db.batch(removed.map((key) => ({ type: 'del', key })))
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

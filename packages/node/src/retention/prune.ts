import { setTimeout as sleep } from 'node:timers/promises'
import { HISTORY_RANGE, Pruning, type DiskOperation, type StoredLedger } from '@psephos/protocol'
import type { ClassicLevel } from 'classic-level'
import { NodeError } from '../node-error.js'
import { addTo } from '../storage/level-disk.js'
import { blockDamaged, ledgerIn, pagesOf } from '../storage/rows.js'

/** The longest that pruning keeps a running replica from its work. */
const SLICE_MS = 5
const HISTORY_PAGE_BYTES = 1024 * 1024

/** The blocks to remove: those below a height, or those older than a time. */
export type PruneRequest = { before: number } | { olderThanMs: number }

type PruneStage = 'blocks' | 'history' | 'compacting' | 'done'

export interface PruneProgress {
  stage: PruneStage
  prunedHeight: number
  blocks: number
  versions: number
}

const busy = new WeakSet<ClassicLevel>()

/** Removes old blocks, beside a replica or with none. If it is cut short, the next run finishes the work. */
export async function* prune(db: ClassicLevel, request: PruneRequest): AsyncGenerator<PruneProgress> {
  if (busy.has(db)) throw new NodeError('INVALID_ARGUMENT', 'this node is being pruned already')
  busy.add(db)
  try {
    const ledger = ledgerIn(db)
    const prunedHeight = Math.max(lastHeightOf(ledger, request), ledger.prunedHeight)
    const pruning = new Pruning(ledger, prunedHeight)
    const progressAt = (stage: PruneStage): PruneProgress => ({ stage, prunedHeight, ...pruning.removed })
    if (prunedHeight > 0) for await (const stage of carryOut(db, pruning)) yield progressAt(stage)
    yield progressAt('done')
  } finally {
    busy.delete(db)
  }
}

function lastHeightOf(ledger: StoredLedger, request: PruneRequest): number {
  let high = ledger.sealedHeight
  if ('before' in request) {
    if (request.before <= high + 1) return request.before - 1
    throw new NodeError('INVALID_ARGUMENT', `this node's last block is ${high}: give --before ${high + 1} or less`)
  }
  const limitUs = (Date.now() - request.olderThanMs) * 1000
  let low = ledger.prunedHeight
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if ((ledger.header(middle) ?? blockDamaged(middle)).header.throughUs < limitUs) low = middle
    else high = middle - 1
  }
  return low
}

async function* carryOut(db: ClassicLevel, pruning: Pruning): AsyncGenerator<PruneStage> {
  const write = (operations: DiskOperation[]): Promise<void> => addTo(db.batch(), operations).write({ sync: true })
  await write(pruning.begin())
  let sliceEndMs = performance.now() + SLICE_MS
  for (const operations of pruning.removeBlocks(() => performance.now() >= sliceEndMs)) {
    await write(operations)
    yield 'blocks'
    sliceEndMs = performance.now() + SLICE_MS
  }
  for await (const rows of pagesOf(db, HISTORY_RANGE, HISTORY_PAGE_BYTES)) {
    await write(pruning.removeVersions(rows))
    yield 'history'
  }
  // LevelDB gives space back only as it rewrites its files, which for old rows it would otherwise never do.
  for (const { gte, lt } of pruning.ranges) {
    const compacted = db.compactRange(gte, lt).then(() => true)
    while (!(await Promise.race([compacted, sleep(1000, false, { ref: false })]))) yield 'compacting'
  }
}

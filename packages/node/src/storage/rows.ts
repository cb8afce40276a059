import { StoredLedger, VOTE_RANGES, type KeyRange, type Row } from '@psephos/protocol'
import type { ClassicLevel, Snapshot } from 'classic-level'
import { markDamaged } from '../damage/mark.js'
import { NodeError } from '../node-error.js'

export function ledgerIn(db: ClassicLevel, snapshot?: Snapshot): StoredLedger {
  return new StoredLedger(
    (key) => db.getSync(key, { snapshot }),
    (detail) => markDamaged(db.location, detail),
  )
}

export function blockDamaged(height: number): never {
  throw new NodeError('BLOCK_DAMAGED', `block ${height} on this node's disk is damaged: use another node, or a backup`)
}

export async function* pagesOf(db: ClassicLevel, range: KeyRange = {}, pageBytes = 256 * 1024): AsyncGenerator<Row[]> {
  const rows = db.iterator({ ...range, fillCache: false, highWaterMarkBytes: pageBytes })
  try {
    for (let page; (page = await rows.nextv(2000)).length > 0;) yield page
  } finally {
    await rows.close()
  }
}

export async function voteRowsOf(db: ClassicLevel): Promise<Row[]> {
  return (await Promise.all(VOTE_RANGES.map((range) => db.iterator(range).all()))).flat()
}

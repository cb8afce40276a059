import { setImmediate as nextTurn } from 'node:timers/promises'
import { encodeEnvelope, sealedHeaderCodec } from '@psephos/core'
import type { ClassicLevel } from 'classic-level'
import { NodeError } from '../node-error.js'
import { blockDamaged, ledgerIn } from '../storage/rows.js'

export interface HeightRange {
  /** By default the first block that the node still has. */
  from?: number | undefined
  until?: number | undefined
}

/** Envelopes as text, so that a running node need not decode its blocks to give them. */
export type StoredItem =
  { type: 'range'; from: number; until: number; changes: string[] } | { type: 'block' | 'chunk'; envelope: string }

/** The blocks in a range, from one snapshot of the database, after the changes of membership that precede them. */
export async function* storedBlocks(db: ClassicLevel, range: HeightRange): AsyncGenerator<StoredItem> {
  const snapshot = db.snapshot()
  try {
    const ledger = ledgerIn(db, snapshot)
    const first = ledger.prunedHeight + 1
    const last = ledger.sealedHeight
    const { from = first, until = last } = range
    if (from < first || until > last || from > until + 1) {
      const held = first > last ? 'no blocks' : `blocks ${first} to ${last}`
      throw new NodeError('INVALID_ARGUMENT', `this node holds ${held}, and not ${from} to ${until}`)
    }
    const changes: string[] = []
    for (let height; (height = ledger.epochEnd(changes.length)) && height < from;) {
      changes.push(encodeEnvelope(sealedHeaderCodec, ledger.header(height) ?? blockDamaged(height)))
    }
    yield { type: 'range', from, until, changes }
    for (let height = from; height <= until; height++) {
      const block = ledger.header(height) ?? blockDamaged(height)
      yield { type: 'block', envelope: encodeEnvelope(sealedHeaderCodec, block) }
      for (const chunk of block.chunkStarts.keys()) {
        yield { type: 'chunk', envelope: ledger.encodedChunk(height, chunk) ?? blockDamaged(height) }
        await nextTurn()
      }
    }
  } finally {
    await snapshot.close()
  }
}

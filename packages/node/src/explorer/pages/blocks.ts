import { encodeEnvelope, hashHeader, sealedHeaderCodec } from '@psephos/core'
import { EXPLORER_LIMITS } from '../limits.js'
import type { BlockDetail, BlockRow, Page } from '../shared/api.js'
import type { Source } from '../source.js'
import { rowOf } from './rows.js'

export function blocksPage({ ledger: { archive } }: Source, from = Infinity): Page<BlockRow> {
  const rows: BlockRow[] = []
  const above = from + EXPLORER_LIMITS.pageRows
  const previous = above < archive.sealed.height ? String(above) : ''
  const first = Math.min(from, archive.sealed.height)
  for (let height = first, { prunedHeight } = archive; height > prunedHeight; height--) {
    if (first - height === EXPLORER_LIMITS.pageRows) return { rows, previous, next: String(height) }
    const block = archive.block(height)
    // One that is damaged is not the end of the chain.
    if (!block) continue
    const { header, seal } = block
    const { epoch, throughUs, size, nextMembers } = header
    const changesMembers = nextMembers !== null
    rows.push({ height, hash: hashHeader(header), epoch, throughUs, size, signatures: seal.length, changesMembers })
  }
  return { rows, previous }
}

/** Its transactions come a stored chunk at a time. */
export function blockPage(source: Source, height: number, chunk = 0): BlockDetail | null {
  const { archive } = source.ledger
  const block = archive.block(height)
  if (!block) return null
  const { header, seal, chunkStarts } = block
  const rows = (archive.chunk(height, chunk) ?? []).map((transaction, at) =>
    rowOf(source, transaction, { height, index: chunkStarts[chunk]! + at }),
  )
  return {
    sealed: encodeEnvelope(sealedHeaderCodec, { header, seal }),
    transactions: {
      rows,
      previous: chunk > 1 ? String(chunk - 1) : '',
      next: chunk + 1 < chunkStarts.length ? String(chunk + 1) : undefined,
    },
  }
}

import { encodeEnvelope, hashHeader, type Epochs, type SealedHeader } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { sealedCodec, storedBlockCodec, withChecksum } from '../storage/block-rows.js'
import { KEYS } from '../storage/layout.js'
import { identityRow } from '../storage/open.js'
import type { AgreedPage } from './fetcher.js'

/** What a disk holds for a page of a snapshot. Each key's history begins with it. */
export function rowsOfPage({ rows, block }: AgreedPage): Row[] {
  const stored: Row[] = []
  for (const [key, entry] of rows) {
    stored.push([KEYS.state(key), entry])
    if (!key.startsWith('!')) stored.push([KEYS.history(key, block.header.height), entry.slice(entry.indexOf(' '))])
  }
  return stored
}

/** What makes a disk that has every page a ledger: one that has been pruned through `last`. */
export function rowsOfLedger(last: SealedHeader, epochs: Epochs): Row[] {
  const { height, throughUs } = last.header
  const blocks = [...epochs.changes.filter(({ header }) => header.height < height), last]
  return [
    ...blocks.flatMap(({ header, seal }): Row[] => {
      const key = KEYS.block(header.height)
      const row: Row = [key, withChecksum(key, encodeEnvelope(storedBlockCodec, { header, seal, chunkStarts: [] }))]
      return header.nextMembers ? [row, [KEYS.epochEnd(header.epoch), String(header.height)]] : [row]
    }),
    [KEYS.sealed, encodeEnvelope(sealedCodec, { height, head: hashHeader(last.header), throughUs, seal: last.seal })],
    [KEYS.pruned, String(height)],
    [KEYS.swept, String(height)],
    identityRow(epochs.verifier.network),
  ]
}

import { encodeEnvelope, hashHeader, type Epochs, type SealedHeader } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { sealedCodec, storedBlockCodec } from '../storage/block-rows.js'
import type { ChecksumTally } from '../storage/checksums.js'
import { KEYS } from '../storage/layout.js'
import { identityRow } from '../storage/identity.js'
import type { AgreedPage } from './fetcher.js'

/** What a disk holds for a page of a snapshot. Each key's history begins with it. They are added to `tally`. */
export function rowsOfPage({ rows, block }: AgreedPage, tally: ChecksumTally): Row[] {
  const stored: Row[] = []
  for (const [key, entry] of rows) {
    stored.push(tally.store(KEYS.state(key), entry))
    if (key.startsWith('!')) continue
    stored.push(tally.store(KEYS.history(key, block.header.height), entry.slice(entry.indexOf(' '))))
  }
  return stored
}

/** What makes a disk that has every page a ledger: one that has been pruned through `last`. */
export function rowsOfLedger(last: SealedHeader, epochs: Epochs, tally: ChecksumTally): Row[] {
  const { height, throughUs } = last.header
  const blocks = [...epochs.changes.filter(({ header }) => header.height < height), last]
  const rows: Row[] = [
    ...blocks.flatMap(({ header, seal }): Row[] => {
      const row: Row = [KEYS.block(header.height), encodeEnvelope(storedBlockCodec, { header, seal, chunkStarts: [] })]
      return header.nextMembers ? [row, [KEYS.epochEnd(header.epoch), String(header.height)]] : [row]
    }),
    [KEYS.sealed, encodeEnvelope(sealedCodec, { height, head: hashHeader(last.header), throughUs, seal: last.seal })],
    [KEYS.pruned, String(height)],
    [KEYS.swept, String(height)],
  ]
  return [...rows.map((row) => tally.store(...row)), tally.row(), identityRow(epochs.verifier.network)]
}

import { encodeEnvelope, hashHeader, type Epochs, type SealedHeader } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import type { Disk, DiskOperation } from '../host.js'
import { sealedCodec, storedBlockCodec } from '../storage/block-rows.js'
import { ChecksumTally, ifSound, withChecksum } from '../storage/checksums.js'
import { KEYS } from '../storage/layout.js'
import { identityRow } from '../storage/identity.js'
import type { AgreedPage } from './fetcher.js'

/** How far a snapshot has got. It is stored with each page, in the draft: the database that is being filled. */
export interface DraftProgress {
  throughUs: number
  /** The next page's first key. */
  from: string
  keys: number
  /** Of the rows so far. */
  tally: string
}

export function isDraftWhole(draft: Disk): boolean {
  return draft.get(KEYS.tally) !== undefined
}

export function progressOf(draft: Disk): DraftProgress | null {
  return JSON.parse(ifSound(KEYS.snapshot, draft.get(KEYS.snapshot)) ?? 'null') as DraftProgress | null
}

/** What to write for the next page. Undefined if it is the last, and the pages do not add up to the state. */
export function addPage(
  before: DraftProgress,
  page: AgreedPage,
  epochs: Epochs,
): { progress: DraftProgress; operations: DiskOperation[] } | undefined {
  const tally = new ChecksumTally(before.tally)
  const rows = rowsOfPage(page, tally)
  if (page.isLast && tally.sums.state !== page.stateHash) return undefined
  const keys = before.keys + page.rows.length
  const progress = { ...before, from: `${page.rows.at(-1)?.[0]}\0`, keys, tally: tally.toString() }
  const ending: DiskOperation[] = page.isLast
    ? [...rowsOfLedger(page.block, epochs, tally), [KEYS.snapshot, undefined]]
    : [[KEYS.snapshot, withChecksum(KEYS.snapshot, JSON.stringify(progress))]]
  return { progress, operations: [...rows, ...ending] }
}

/** What a disk holds for a page of a snapshot. Each key's history begins with it. They are added to `tally`. */
function rowsOfPage({ rows, block }: AgreedPage, tally: ChecksumTally): Row[] {
  const stored: Row[] = []
  for (const [key, entry] of rows) {
    stored.push(tally.store(KEYS.state(key), entry))
    if (key.startsWith('!')) continue
    stored.push(tally.store(KEYS.history(key, block.header.height), entry.slice(entry.indexOf(' '))))
  }
  return stored
}

/** What makes a disk that has every page a ledger: one that has been pruned through `last`. */
function rowsOfLedger(last: SealedHeader, epochs: Epochs, tally: ChecksumTally): Row[] {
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

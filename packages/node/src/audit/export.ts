import { createHash } from 'node:crypto'
import { decodeEnvelope, Epochs, sealedHeaderCodec, transactionsOf, Verifier, type Header } from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import { chunkCodec } from '@psephos/protocol'
import { stringify } from 'csv-stringify/sync'
import { runJob } from '../admin/jobs.js'
import { readFolder, type Folder } from '../folder/folder.js'
import { writeNewFile } from '../folder/new-file.js'
import { AUDIT_FORMAT, blockRecord, transactionRecord, type TransactionRecord } from './records.js'
import type { HeightRange, StoredItem } from './stored-blocks.js'

export interface ExportSummary {
  from: number
  until: number
  /** The last block written so far. */
  height: number
  transactions: number
}

export interface ExportOptions extends HeightRange {
  format: 'jsonl' | 'csv'
  progress(summary: ExportSummary): void
}

type Piece = StoredItem & { header?: Header; records?: TransactionRecord[] }

const COLUMNS = 'height index call time id caller contract method args outcome result path votedFor dissent'.split(' ')

/** Writes a node's blocks to a new file, whether the node is running or not. */
export async function exportLedger(dir: string, path: string, options: ExportOptions): Promise<ExportSummary> {
  const folder = await readFolder(dir)
  const summary = { from: 1, until: 0, height: 0, transactions: 0 }
  const pieces = piecesOf(folder, options, summary)
  await writeNewFile(path, options.format === 'csv' ? csvOf(pieces) : jsonLinesOf(folder, pieces))
  return summary
}

async function* piecesOf(
  { dir, genesis, network }: Folder,
  options: ExportOptions,
  summary: ExportSummary,
): AsyncGenerator<Piece> {
  const epochs = new Epochs(genesis, new Verifier(network, verifySignature))
  let committee = epochs.current
  let index = 0
  for await (const item of runJob(dir, 'storedBlocks', { from: options.from, until: options.until })) {
    if (item.type === 'range') {
      for (const change of item.changes) epochs.follow(decodeEnvelope(sealedHeaderCodec, change))
      Object.assign(summary, { from: item.from, until: item.until })
      yield item
    } else if (item.type === 'block') {
      const block = decodeEnvelope(sealedHeaderCodec, item.envelope)
      committee = epochs.current
      epochs.follow(block)
      summary.height = block.header.height
      index = 0
      yield { ...item, header: block.header }
    } else {
      const records = transactionsOf(network, decodeEnvelope(chunkCodec, item.envelope)).map((transaction) =>
        transactionRecord(summary.height, index++, transaction, committee),
      )
      summary.transactions += records.length
      options.progress(summary)
      yield { ...item, records }
    }
  }
}

async function* jsonLinesOf({ genesis, state }: Folder, pieces: AsyncIterable<Piece>): AsyncGenerator<string> {
  const hash = createHash('sha256')
  const lines = (...values: unknown[]): string => {
    const text = values.map((value) => `${JSON.stringify(value)}\n`).join('')
    hash.update(text)
    return text
  }
  for await (const piece of pieces) {
    if (piece.type === 'range') {
      const { from, until, changes } = piece
      yield lines({ ...AUDIT_FORMAT, from, until, genesis, state, changes })
    } else if (piece.header) yield lines({ type: 'seal', envelope: piece.envelope }, blockRecord(piece.header))
    else yield lines({ type: 'evidence', envelope: piece.envelope }, ...piece.records!)
  }
  yield `${JSON.stringify({ type: 'end', sha256: hash.digest('hex') })}\n`
}

/** A row for each call. The mark at the start makes a spreadsheet read it as UTF-8. */
async function* csvOf(pieces: AsyncIterable<Piece>): AsyncGenerator<string> {
  const options = { escape_formulas: true, record_delimiter: 'windows', quoted_string: true } as const
  yield stringify([COLUMNS], { ...options, bom: true })
  for await (const { records } of pieces) if (records) yield stringify(records.flatMap(rowsOf), options)
}

function rowsOf({
  height,
  index,
  time,
  id,
  caller,
  calls,
  outcome,
  path,
  votedFor,
  dissent,
}: TransactionRecord): unknown[][] {
  const { type, results, ...details } = outcome
  const objections = dissent.map(({ member, reason }) => `${member}: ${reason}`).join('; ')
  return calls.map(({ contract, method, args }, call) => [
    ...[height, index, call, time, id, caller, contract, method, JSON.stringify(args)],
    ...[type, JSON.stringify(results ? results[call] : details), path, votedFor.join(' '), objections],
  ])
}

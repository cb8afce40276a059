import { LEDGER, type Hex } from '@psephos/core'
import type { AttemptRecord, Place, Rejection } from '@psephos/protocol'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Page, TransactionRow } from '../shared/api.js'
import type { Source } from '../source.js'
import { rowOf, rowOfTrace } from './rows.js'
import { traceOf, traceOfRejection } from './trace.js'

const { pageRows, searchedBlocks, searchedLength } = EXPLORER_LIMITS

export function cursorOf({ height, index }: Place): string {
  return `${height}.${index}`
}

export function placeOf(cursor: string | undefined): Place | undefined {
  const [height, index] = cursor?.split('.').map(Number) ?? []
  return height === undefined ? undefined : { height, index: index ?? 0 }
}

/** The transactions of the attempts above the seal, each with its place in its attempt, the latest window first. */
export function* unsealed({
  ledger: { attempts },
}: Source): Generator<[id: Hex, record: AttemptRecord, index: number]> {
  for (const record of attempts.all()) {
    const ids = record.contents?.ids ?? []
    for (let index = ids.length - 1; index >= 0; index--) yield [ids[index]!, record, index]
  }
}

/** Latest first, each with its number. */
export function* rejections({ ledger: { evidence } }: Source, from = Infinity): Generator<Rejection> {
  const last = Math.min(from, evidence.rejectionCount - 1)
  for (let sequence = last, rejection; (rejection = evidence.rejectionAt(sequence)); sequence--) yield rejection
}

/** The cursor of the page above one that begins here. */
function cursorAbove({ ledger: { archive } }: Source, { height, index }: Place): string {
  let ahead = index + pageRows
  for (let block; (block = archive.block(height)); height++) {
    if (ahead < block.header.size) return cursorOf({ height, index: ahead })
    ahead -= block.header.size
  }
  return ''
}

/** No index lists a caller's transactions, so a page of them looks only so far back, at chunks that name the caller. */
export async function sealedPage(source: Source, from?: Place, caller?: string): Promise<Page<TransactionRow>> {
  const { archive } = source.ledger
  const page: Page<TransactionRow> = { rows: [], previous: from && !caller ? cursorAbove(source, from) : undefined }
  const lowest = Math.min(from?.height ?? Infinity, archive.sealed.height) - searchedBlocks
  let length = 0
  function namesCaller(height: number, chunk: number): boolean | 'stop' {
    if (height <= lowest || length > searchedLength) {
      const { header, chunkStarts } = archive.block(height)!
      page.next = cursorOf({ height, index: (chunkStarts[chunk + 1] ?? header.size) - 1 })
      return 'stop'
    }
    const text = archive.encodedChunk(height, chunk) ?? ''
    length += text.length
    return text.includes(caller!)
  }
  for await (const [transaction, place] of source.backwards(from, caller === undefined ? undefined : namesCaller)) {
    if (caller !== undefined && transaction.effects.caller !== caller) continue
    if (page.rows.length === pageRows) return { ...page, next: cursorOf(place) }
    page.rows.push(rowOf(source, transaction, place))
  }
  return page
}

export function rejectedPage(source: Source, from = Infinity): Page<TransactionRow> {
  const rows: TransactionRow[] = []
  const previous = from + pageRows < source.ledger.evidence.rejectionCount - 1 ? String(from + pageRows) : ''
  let examined = 0
  for (const rejection of rejections(source, from)) {
    if (examined++ === pageRows) return { rows, previous, next: String(rejection.sequence) }
    // An attempt can abort with an objection among its votes, and the next one commit.
    if (!source.hasCommitted(rejection.id)) rows.push(rowOfTrace(source, traceOfRejection(source, rejection)))
  }
  return { rows, previous }
}

/** One caller's part of the feed. */
interface Own {
  caller: string
  rejected: TransactionRow[]
}

/** The latest transactions in every state. At peak load those above the seal fill it, and the disk is not read. */
export async function feed(source: Source, activity: Activity, own?: Own): Promise<TransactionRow[]> {
  const { ledger } = source
  const rows = new Map<Hex, TransactionRow>()
  const holders = new Map<Hex | undefined, string | undefined>()
  function isWanted(key: Hex | undefined): boolean {
    if (own && !holders.has(key)) holders.set(key, source.holderOf(key))
    return holders.get(key) === own?.caller
  }
  const add = (row: TransactionRow): void => {
    // Nodes race to enact a proposal, and all but one lose.
    const isLostRace = row.title === `${LEDGER}.enact` && row.state === 'rejected'
    if (!rows.has(row.id) && !isLostRace) rows.set(row.id, row)
  }
  for (const [id, record, index] of unsealed(source)) {
    if (!isWanted(record.contents!.attempt.intents[index]!.intent.caller)) continue
    const found = ledger.find(id)
    add(found ? rowOf(source, found.transaction, found.place) : rowOfTrace(source, traceOf(source, record, index)))
    if (rows.size === pageRows) break
  }
  if (rows.size < pageRows) {
    for (const id of activity.lastDiscarded()) {
      const trace = activity.discarded(id)
      if (trace && isWanted(trace.callerKey) && !source.hasCommitted(id)) add(rowOfTrace(source, trace))
    }
    for (const row of own?.rejected ?? rejectedPage(source).rows) add(row)
    for (const row of (await sealedPage(source, undefined, own?.caller)).rows) rows.set(row.id, row)
  }
  return [...rows.values()].sort((a, b) => b.timeUs - a.timeUs).slice(0, pageRows)
}

import { LEDGER, type Hex } from '@psephos/core'
import type { AttemptRecord, Place, Rejection } from '@psephos/protocol'
import type { Activity } from '../activity.js'
import { EXPLORER_LIMITS } from '../limits.js'
import type { Page, TransactionRow } from '../shared/api.js'
import type { Source } from '../source.js'
import { rowOf, rowOfTrace } from './rows.js'
import { traceOf, traceOfRejection } from './trace.js'

const { pageRows, recentTransactions } = EXPLORER_LIMITS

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

/** No index lists a caller's transactions, so a page of them looks only so far back. */
export async function sealedPage(source: Source, from?: Place, caller?: string): Promise<Page<TransactionRow>> {
  const rows: TransactionRow[] = []
  let examined = 0
  for await (const [transaction, place] of source.backwards(from)) {
    if (rows.length === pageRows || examined++ === recentTransactions) return { rows, next: cursorOf(place) }
    if (caller === undefined || transaction.effects.caller === caller) rows.push(rowOf(source, transaction, place))
  }
  return { rows }
}

export function rejectedPage(source: Source, from?: number): Page<TransactionRow> {
  const rows: TransactionRow[] = []
  let examined = 0
  for (const rejection of rejections(source, from)) {
    if (examined++ === pageRows) return { rows, next: String(rejection.sequence) }
    // An attempt can abort with an objection among its votes, and the next one commit.
    if (!source.hasCommitted(rejection.id)) rows.push(rowOfTrace(source, traceOfRejection(source, rejection)))
  }
  return { rows }
}

/** The latest transactions in every state. At peak load those above the seal fill it, and the disk is not read. */
export async function feed(source: Source, activity: Activity): Promise<TransactionRow[]> {
  const { ledger } = source
  const rows = new Map<Hex, TransactionRow>()
  const add = (row: TransactionRow): void => {
    // Nodes race to enact a proposal, and all but one lose.
    const isLostRace = row.title === `${LEDGER}.enact` && row.state === 'rejected'
    if (!rows.has(row.id) && !isLostRace) rows.set(row.id, row)
  }
  for (const [id, record, index] of unsealed(source)) {
    const found = ledger.find(id)
    add(found ? rowOf(source, found.transaction, found.place) : rowOfTrace(source, traceOf(source, record, index)))
    if (rows.size === pageRows) break
  }
  if (rows.size < pageRows) {
    for (const id of activity.lastDiscarded()) {
      const trace = activity.discarded(id)
      if (trace && !source.hasCommitted(id)) add(rowOfTrace(source, trace))
    }
    rejectedPage(source).rows.forEach(add)
    for (const row of (await sealedPage(source)).rows) rows.set(row.id, row)
  }
  return [...rows.values()].sort((a, b) => b.timeUs - a.timeUs).slice(0, pageRows)
}

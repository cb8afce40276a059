import { argumentsLength, isOverseer, mayReadEvent, mayReadRow, parseStateKey, type TableManifest } from '@psephos/core'
import { Inadmissible } from '../execution/executor.js'
import { actorOf } from './actor.js'
import { bodiesIn, type TransactionBody } from './bodies.js'
import type { Reading, Service } from './reading.js'
import type { FEED, FeedEntry, FeedPage, HEADER, Position } from '../wire/topics.js'

/** A page ends once it has looked at this many transactions, or holds this much text. */
const PAGE_TRANSACTIONS = 2048
const PAGE_LENGTH = 512 * 1024
/** What a block costs to open, counted in transactions. */
const BLOCK_COST = 4

type Question = Parameters<Service<typeof FEED>>[1]
type Parts = Partial<Pick<FeedEntry, 'events' | 'writes' | 'request'>>
type Select = (transaction: TransactionBody) => Parts | undefined

/** Gathers entries up to the size of a page. Where it ends depends on the ledger alone, so members agree. */
export class PageWriter {
  readonly entries: FeedEntry[] = []
  examined = 0
  #length = 0

  constructor(private readonly reading: Reading) {}

  get isFull(): boolean {
    return this.examined >= PAGE_TRANSACTIONS || this.#length >= PAGE_LENGTH
  }

  /** With no transaction, a row of the genesis. */
  add({ height, index }: Position, transaction: TransactionBody | undefined, parts: Parts): void {
    const { events = [], writes = [], request = null } = parts
    const { caller: reader, genesis } = this.reading
    const caller = transaction && (request ? transaction.effects.caller : actorOf(transaction))
    this.entries.push({
      height,
      index,
      id: transaction?.id ?? null,
      timeUs: transaction ? transaction.timeUs : genesis.timeMs * 1000,
      caller: caller !== undefined && (caller === reader.id || isOverseer(reader)) ? caller : null,
      events,
      writes,
      request,
    })
    for (const [, { data }] of events) this.#length += 100 + data.length
    for (const [, key, , value] of writes) this.#length += key.length + value.length
    if (request) this.#length += argumentsLength(request.calls) + JSON.stringify(request.outcome).length
  }
}

/** The table, if the caller may read at least some of it. */
export function readableTable(reading: Reading, contract: string, name: string): TableManifest {
  const table = reading.tableOf(contract, name)
  if (table.read === 'owner' || mayReadRow(reading.caller, table)) return table
  throw new Inadmissible('unauthorized', `${reading.caller.id} may not read ${contract}.${name}`)
}

function selectEvents({ caller }: Reading, { contract, name }: Question): Select {
  return ({ effects }) => {
    const events = [...effects.events.entries()].filter(
      ([, event]) =>
        (contract ?? event.contract) === event.contract &&
        (name ?? event.name) === event.name &&
        mayReadEvent(caller, event),
    )
    return events.length > 0 ? { events } : undefined
  }
}

function rowFilter(reading: Reading, { contract, name }: Question): (stateKey: string) => boolean {
  const { caller } = reading
  const named = contract !== null && name !== null
  if (!named) reading.requireOverseer('follow changes without naming a contract and a table')
  const table = named && !isOverseer(caller) ? readableTable(reading, contract, name) : undefined
  const prefix = contract === null ? '' : `${contract}/${name === null ? '' : `${name}/`}`
  return (stateKey) => {
    const row = stateKey.startsWith(prefix) ? parseStateKey(stateKey) : undefined
    return row !== undefined && (!table || mayReadRow(caller, table, row.key))
  }
}

function writesOf({ effects }: TransactionBody, wanted: (key: string) => boolean): FeedEntry['writes'] {
  return effects.writes.flatMap((write, number) => (wanted(write[0]) ? [[number, ...write] as const] : []))
}

function selector(reading: Reading, question: Question): Select {
  if (question.kind === 'events') return selectEvents(reading, question)
  if (question.kind === 'transactions') reading.requireOverseer('read blocks')
  const wanted = rowFilter(reading, question)
  return (transaction) => {
    const writes = writesOf(transaction, wanted)
    if (question.kind === 'changes') return writes.length > 0 ? { writes } : undefined
    const { events, outcome } = transaction.effects
    return { writes, events: [...events.entries()], request: { calls: transaction.intent.calls, outcome } }
  }
}

function genesisPage(reading: Reading, question: Question): FeedPage {
  const page = new PageWriter(reading)
  const rows = question.kind === 'changes' ? reading.genesisState : []
  const wanted = rows.length > 0 ? rowFilter(reading, question) : () => false
  for (let { index } = question.from; index < rows.length; index++, page.examined++) {
    if (page.isFull) return { entries: page.entries, next: { height: 0, index } }
    const [key, value] = rows[index]!
    if (wanted(key)) page.add({ height: 0, index }, undefined, { writes: [[0, key, 'put', value]] })
  }
  return { entries: page.entries, next: { height: 1, index: 0 } }
}

export const feed: Service<typeof FEED> = async (reading, question) => {
  const { from, until, contract } = question
  await reading.takeTurn(until)
  // A misspelt name would otherwise look like a quiet contract.
  if (contract !== null) reading.manifestOf(contract)
  const select = selector(reading, question)
  if (from.height === 0) return genesisPage(reading, question)
  const page = new PageWriter(reading)
  let { height, index } = from
  for (; height <= until; height++, index = 0, page.examined += BLOCK_COST) {
    const { header, chunkStarts } = reading.block(height)
    while (index < header.size) {
      const chunk = chunkStarts.findLastIndex((start) => start <= index)
      for (const transaction of bodiesIn(reading, height, chunk).slice(index - chunkStarts[chunk]!)) {
        if (page.isFull) return { entries: page.entries, next: { height, index } }
        const parts = select(transaction)
        if (parts) page.add({ height, index }, transaction, parts)
        page.examined++
        index++
      }
      await reading.pause()
    }
  }
  return { entries: page.entries, next: { height, index } }
}

export const header: Service<typeof HEADER> = async (reading, { height }) => {
  reading.requireOverseer('read blocks')
  if (height === 0) throw new Inadmissible('invalid', 'blocks begin at height 1: height 0 is the genesis', 'height')
  await reading.takeTurn(height)
  return reading.block(height).header
}

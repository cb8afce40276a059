import type { Key, Page, ScanOptions } from '@psephos/contract'
import { decodeKey, decodeValue, encodeKey, encodeValue, own, type Manifest } from '@psephos/core/values'
import { mustHold, type Isolation } from '@psephos/protocol'
import { faithfully } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { hasCode, invalidArgument } from '../error.js'
import { fetchOptions, overlay, type Written } from './overlay.js'
import { askAt, askSnapshot, ROWS_AT_ONCE, type Ask, type Moment } from './reads.js'

const EVERY_KEY = ''

export interface TableName {
  contract: string
  table: string
}

/** With a manifest, a read fails unless the contract still has that code. */
export type TableRef = TableName & { manifest?: Manifest & { code: string } }

interface TableDraft {
  name: TableName
  /** By encoded key. An answer is kept as text, so that changing a value that was read changes no record of it. */
  read: Map<string, Promise<string>>
  written: Written
  /** For a snapshot: the first parts of the keys that its scans may have shown, encoded, or `EVERY_KEY`. */
  scanned: Set<string>
  /** What `_ledger.get` gives for a row that is not there. */
  absent?: bigint
}

export interface Observations {
  reads: object[]
  ranges: object[]
}

/** One run of an interactive transaction in one shard: what it has read, and what it means to write. */
export class Draft {
  readonly ask: Ask
  readonly #tables = new Map<string, TableDraft>()
  /** By what was asked. */
  readonly #ranges = new Map<string, Promise<string>>()
  readonly #manifests = new Map<string, Promise<Manifest>>()
  #ended = false

  constructor(
    readonly caller: Caller,
    readonly wait: Wait,
    readonly isolation: Isolation,
    private readonly moment: Moment = {},
  ) {
    const ask = isolation === 'snapshot' ? askSnapshot(caller, wait, moment) : askAt(caller, wait)
    this.ask = (method, args) => ((moment.hasAsked = true), ask(method, args))
  }

  get isTouched(): boolean {
    return this.#tables.size > 0
  }

  async get(ref: TableRef, key: Key): Promise<unknown> {
    const { name, read, written, absent } = this.#table(ref)
    const encoded = this.#checked(ref, () => encodeKey(key))
    if (written.has(encoded)) return valueOf(written.get(encoded))
    if (!read.has(encoded)) observe(read, encoded, this.ask('get', { ...name, key }).then(encodeValue))
    return orElse(decodeValue(await read.get(encoded)!), absent)
  }

  /** As `get`, of up to `ROWS_AT_ONCE` keys in one request. A counter that was never added to is undefined. */
  async rows(ref: TableRef, keys: readonly Key[]): Promise<unknown[]> {
    const table = this.#table(ref)
    const encoded = this.#checked(ref, () => keys.map(encodeKey))
    if (ref.manifest && own(ref.manifest.tables, ref.table)?.kind === 'counter') table.absent = 0n
    this.#fetch(
      table,
      encoded.filter((key) => !table.written.has(key)),
      ref.manifest?.code,
    )
    if (keys.length === 0) await this.ask('rows', { ...table.name, keys, code: ref.manifest?.code })
    const texts = encoded.map((key) => (table.written.has(key) ? table.written.get(key) : table.read.get(key)))
    return (await Promise.all(texts)).map(valueOf)
  }

  async scan(ref: TableRef, options: ScanOptions<unknown>, index?: string): Promise<Page<unknown>> {
    const { name, written, scanned } = this.#table(ref)
    const mine: Written = this.#checked(ref, () => new Map(written))
    const asked = { ...name, index, options: fetchOptions(options, mine, index !== undefined) }
    const fetch = (): Promise<unknown> => this.ask('scan', { ...asked, code: ref.manifest?.code })
    let fetched: Page<unknown>
    // A snapshot's ranges are never checked, so a long scan is not kept.
    if (this.isolation === 'snapshot') {
      fetched = (await fetch()) as Page<unknown>
      const { prefix } = options
      scanned.add(index === undefined && Array.isArray(prefix) && prefix.length > 0 ? firstPartOf(prefix) : EVERY_KEY)
    } else {
      const id = this.#checked(ref, () => encodeValue(asked))
      if (!this.#ranges.has(id)) observe(this.#ranges, id, fetch().then(encodeValue))
      fetched = decodeValue(await this.#ranges.get(id)!) as Page<unknown>
    }
    if (mine.size === 0) return fetched
    if (index === undefined) return overlay(fetched, options, mine, undefined)
    const { tables } = ref.manifest ?? (await this.#manifestOf(ref.contract))
    return overlay(fetched, options, mine, tables[ref.table]!.indexes[index])
  }

  /** With no value, it deletes. */
  write(ref: TableRef, key: Key, value: unknown): void {
    const { written } = this.#table(ref)
    this.#checked(ref, () => written.set(encodeKey(key), value === undefined ? undefined : encodeValue(value)))
  }

  /** Takes no more steps, and gives the writes of `_ledger.commit`. */
  end(): object[] {
    this.#ended = true
    return [...this.#tables.values()].flatMap(({ name, written }) =>
      [...written].map(([key, text]) => ({ ...name, key: decodeKey(key), value: valueOf(text) })),
    )
  }

  /** What must be unchanged for it to commit. A read that failed told the application nothing, and is left out. */
  async observations(): Promise<Observations> {
    const tables = [...this.#tables.values()]
    if (this.isolation === 'snapshot' && this.moment.hasAsked)
      await Promise.all(tables.map((table) => this.#readWritten(table)))
    const [reads, ranges]: [object[], object[]] = [[], []]
    for (const { name, read, written, absent } of tables) {
      for (const [key, answer] of mustHold(this.isolation, [...read], ([key]) => written.has(key))) {
        const text = await answer.catch(() => undefined)
        if (text !== undefined) reads.push({ ...name, key: decodeKey(key), value: orElse(decodeValue(text), absent) })
      }
    }
    for (const [asked, answer] of this.#ranges) {
      const text = await answer.catch(() => undefined)
      if (text !== undefined) ranges.push({ ...(decodeValue(asked) as object), page: decodeValue(text) })
    }
    return { reads, ranges }
  }

  /** Each row that it writes, as the snapshot has it, unless the caller may not read that row, and no scan has shown it. */
  async #readWritten(table: TableDraft, keys = [...table.written.keys()]): Promise<void> {
    try {
      this.#fetch(table, keys)
      const answers = keys.map((key) => table.read.get(key))
      // Or a key would be taken for unreadable when its request, still under way, is refused for another key in it.
      await Promise.allSettled(answers)
      await Promise.all(answers)
    } catch (error) {
      if (!hasCode(error, 'UNAUTHORIZED')) throw error
      if (keys.length > 1) await Promise.all(keys.map((key) => this.#readWritten(table, [key])))
      // It has lost the right since it scanned, and what it writes may rest on the row.
      else if (table.scanned.has(EVERY_KEY) || table.scanned.has(firstPartOf(decodeKey(keys[0]!)))) throw error
    }
  }

  #fetch({ name, read }: TableDraft, encoded: readonly string[], code?: string): void {
    const wanted = [...new Set(encoded)].filter((key) => !read.has(key))
    for (let start = 0; start < wanted.length; start += ROWS_AT_ONCE) {
      const keys = wanted.slice(start, start + ROWS_AT_ONCE)
      const values = this.ask('rows', { ...name, keys: keys.map(decodeKey), code }) as Promise<unknown[]>
      keys.forEach((key, at) =>
        observe(
          read,
          key,
          values.then((all) => encodeValue(all[at])),
        ),
      )
    }
  }

  #table({ contract, table }: TableName): TableDraft {
    const id = JSON.stringify([contract, table])
    if (!this.#tables.has(id))
      this.#tables.set(id, { name: { contract, table }, read: new Map(), written: new Map(), scanned: new Set() })
    return this.#tables.get(id)!
  }

  #checked<T>({ contract, table }: TableName, step: () => T): T {
    if (this.#ended) throw invalidArgument('', 'this transaction has ended: await every step inside its function')
    return faithfully(`${contract}.${table}`, step)
  }

  #manifestOf(name: string): Promise<Manifest> {
    if (!this.#manifests.has(name)) this.#manifests.set(name, this.ask('manifest', { name }) as Promise<Manifest>)
    return this.#manifests.get(name)!
  }
}

/** An answer that fails is forgotten, so that it can be asked for again. */
function observe(answers: Map<string, Promise<string>>, id: string, answer: Promise<string>): void {
  answers.set(id, answer)
  answer.catch(() => answers.delete(id))
}

function firstPartOf(key: Key): string {
  return encodeKey(Array.isArray(key) ? key[0] : key)
}

function valueOf(text: string | undefined): unknown {
  return text === undefined ? undefined : decodeValue(text)
}

/** Unlike `??`, it keeps a null, which a row may be. */
function orElse(value: unknown, absent: unknown): unknown {
  return value === undefined ? absent : value
}

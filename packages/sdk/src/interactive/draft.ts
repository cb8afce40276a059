import type { AnyContract, Key, Page, ScanOptions, Store, Table } from '@psephos/contract'
import { decodeKey, decodeValue, encodeKey, encodeValue, LEDGER, type Manifest } from '@psephos/core/values'
import { query } from '../calls/query.js'
import { encodeCall, faithfully } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { invalidArgument } from '../error.js'
import { manifestOf } from '../past/filters.js'
import { fetchOptions, overlay, type Written } from './overlay.js'

export interface TransactionTable<V = unknown, K = Key> {
  get(key: K): Promise<V | undefined>
  has(key: K): Promise<boolean>
  scan(options?: ScanOptions<K>): Promise<Page<V, K>>
  by(index: string): { scan(options?: ScanOptions<string>): Promise<Page<V, K, string>> }
  /** Kept here until the transaction commits. Its own reads see it. */
  put(key: K, value: V): void
  delete(key: K): void
}

type TableOf<S> = S extends Store<Table<infer V, infer K, never>> ? TransactionTable<V, K> : TransactionTable

type TablesOf<C extends AnyContract> = { readonly [N in keyof C['state']]: TableOf<C['state'][N]> }

export interface Transaction {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- by its name alone, a table's rows are unchecked
  table<V = any, K = Key>(contract: string, table: string): TransactionTable<V, K>
  /** A contract's tables with their types: `tx.tables<typeof board>('board').notes`. */
  tables<C extends AnyContract>(contract: string): TablesOf<C>
}

interface TableName {
  contract: string
  table: string
}

/** One run of an interactive transaction: what it has read, and what it means to write. */
export class Draft implements Transaction {
  /** By what was asked. Each answer is kept as text, so that changing a value that was read changes no record of it. */
  readonly #observed = new Map<string, { kind: 'get' | 'scan'; asked: string; answer: Promise<string> }>()
  readonly #written = new Map<string, TableName & { rows: Written }>()
  readonly #manifests = new Map<string, Promise<Manifest>>()
  #ended = false

  constructor(
    private readonly caller: Caller,
    private readonly wait: Wait,
  ) {}

  tables<C extends AnyContract>(contract: string): TablesOf<C> {
    return new Proxy({}, { get: (_, table) => this.table(contract, String(table)) }) as never
  }

  table<V, K>(contract: string, table: string): TransactionTable<V, K> {
    const name = { contract, table }
    const id = JSON.stringify(name)
    const rows = this.#written.get(id)?.rows ?? new Map()
    this.#written.set(id, { ...name, rows })
    const checked = <T>(step: () => T): T => {
      if (this.#ended) throw invalidArgument('', 'this transaction has ended: await every step inside its function')
      return faithfully(`${contract}.${table}`, step)
    }
    const write = (key: K, value: V | undefined): void =>
      void checked(() => rows.set(encodeKey(key), value === undefined ? undefined : encodeValue(value)))
    const get = async (key: K): Promise<V | undefined> => {
      const encoded = checked(() => encodeKey(key))
      const text = rows.has(encoded) ? rows.get(encoded) : await this.#observe('get', { ...name, key })
      return text === undefined ? undefined : (decodeValue(text) as V)
    }
    const scan = async <P>(options: ScanOptions<unknown>, index?: string): Promise<P> => {
      const own: Written = checked(() => new Map(rows))
      const asked = { ...name, index, options: fetchOptions(options, own, index !== undefined) }
      const fetched = decodeValue(await this.#observe('scan', asked)) as Page<unknown>
      if (own.size === 0) return fetched as P
      const order = index === undefined ? undefined : (await this.#manifestOf(contract)).tables[table]!.indexes[index]
      return overlay(fetched, options, own, order) as P
    }
    return {
      get,
      has: async (key) => (await get(key)) !== undefined,
      scan: (options = {}) => scan(options),
      by: (index) => ({ scan: (options = {}) => scan(options, index) }),
      put(key, value) {
        if (value === undefined) throw invalidArgument('value', 'undefined cannot be stored: use delete')
        write(key, value)
      },
      delete: (key) => write(key, undefined),
    }
  }

  /** The arguments of `_ledger.commit`. A read that failed told the application nothing, and is left out. */
  async end(): Promise<{ reads: object[]; ranges: object[]; writes: object[] }> {
    this.#ended = true
    const [reads, ranges]: [object[], object[]] = [[], []]
    for (const { kind, asked, answer } of this.#observed.values()) {
      const text = await answer.catch(() => undefined)
      if (text === undefined) continue
      const where = decodeValue(asked) as object
      if (kind === 'get') reads.push({ ...where, value: decodeValue(text) })
      else ranges.push({ ...where, page: decodeValue(text) })
    }
    const writes = [...this.#written.values()].flatMap(({ rows, ...name }) =>
      [...rows].map(([key, text]) => ({ ...name, key: decodeKey(key), value: text && decodeValue(text) })),
    )
    return { reads, ranges, writes }
  }

  #manifestOf(name: string): Promise<Manifest> {
    if (!this.#manifests.has(name)) this.#manifests.set(name, manifestOf(this.caller, name, this.wait))
    return this.#manifests.get(name)!
  }

  #observe(kind: 'get' | 'scan', args: object): Promise<string> {
    const call = encodeCall({ contract: LEDGER, method: kind, args })
    let observed = this.#observed.get(kind + call.args)
    if (!observed) {
      observed = { kind, asked: call.args, answer: query(this.caller, call, this.wait).then(encodeValue) }
      this.#observed.set(kind + call.args, observed)
    }
    return observed.answer
  }
}

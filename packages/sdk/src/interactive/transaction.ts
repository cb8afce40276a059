import type { AnyContract, Key, Page, ScanOptions, Store, Table } from '@psephos/contract'
import type { Caller } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import { invalidArgument } from '../error.js'
import { loadSql } from '../sql/load.js'
import type { SqlLimits, SqlParameters, SqlResult, SqlRow } from '../sql/types.js'
import type { Drafts } from './drafts.js'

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
  /** One `select`, `insert`, `update` or `delete`. It sees the transaction's own writes. */
  sql<Row = SqlRow>(text: string, parameters?: SqlParameters, options?: SqlLimits): Promise<SqlResult<Row>>
  /** The same transaction, in a linked shard. */
  shard(name: string): Transaction
}

/** What the application's function is given. */
export function transactionOn(drafts: Drafts, caller: Caller): Transaction {
  const draft = drafts.of(caller)
  const table = <V, K>(contract: string, table: string): TransactionTable<V, K> => {
    const name = { contract, table }
    const get = (key: K): Promise<V | undefined> => draft.get(name, key as Key) as Promise<V | undefined>
    return {
      get,
      has: async (key) => (await get(key)) !== undefined,
      scan: (options = {}) => draft.scan(name, options) as never,
      by: (index) => ({ scan: (options = {}) => draft.scan(name, options, index) as never }),
      put(key, value) {
        if (value === undefined) throw invalidArgument('value', 'undefined cannot be stored: use delete')
        draft.write(name, key as Key, value)
      },
      delete: (key) => draft.write(name, key as Key, undefined),
    }
  }
  return {
    table,
    tables: (contract) => new Proxy({}, { get: (_, name) => table(contract, String(name)) }) as never,
    sql: (text, parameters = [], options = {}) =>
      drafts.track(loadSql().then((sql) => sql.runInTransaction(drafts, caller, text, parameters, options))) as never,
    shard: (name) => transactionOn(drafts, shardOf(caller, name)),
  }
}

import type { Audience, Key, TableManifest } from '@psephos/core/values'
import { descriptorOf, mapValues, t, type Schema } from './schema.js'

export interface ScanOptions<Cursor = Key> {
  /** Keys that start with this string, or tuples that start with these parts. In an index, a string is one whole part. */
  prefix?: Key
  /** The lowest key, included. */
  from?: Key
  /** The highest key, not included. */
  to?: Key
  /** The `next` of the page before. */
  after?: Cursor
  /** At most 1,000. With no limit, a scan that would return more than that fails. */
  limit?: number
  reverse?: boolean
}

export interface Page<V, K = Key, Cursor = K> {
  rows: { key: K; value: V }[]
  /** Present if there are more rows: pass it as `after`. */
  next?: Cursor
}

export interface TableReader<V = unknown, K = Key, Index = string> {
  get(key: K): V | undefined
  has(key: K): boolean
  scan(options?: ScanOptions<K>): Page<V, K>
  /** The rows in the order of an index. `prefix`, `from` and `to` are values of its fields. */
  by(index: Index): { scan(options?: ScanOptions<string>): Page<V, K, string> }
}

export interface Table<V = unknown, K = Key, Index = string> extends TableReader<V, K, Index> {
  put(key: K, value: V): void
  delete(key: K): void
}

export interface CounterReader<K = Key> {
  /** Zero if nothing was added. Unlike `add`, this is a read, and conflicts as reads do. */
  get(key: K): bigint
  scan(options?: ScanOptions<K>): Page<bigint, K>
}

export interface Counter<K = Key> extends CounterReader<K> {
  add(key: K, amount: bigint | number): void
}

export interface SetReader<K = Key> {
  has(key: K): boolean
  scan(options?: ScanOptions<K>): Page<true, K>
}

export interface KeySet<K = Key> extends SetReader<K> {
  add(key: K): void
  delete(key: K): void
}

/** One entry of a contract's `state`. The type parameters are what methods and queries get for it. */
export interface Store<Writer = unknown, Reader = unknown, Open = boolean> {
  readonly manifest: TableManifest
  readonly upgrade?: unknown
  readonly '~types'?: { writer: Writer; reader: Reader; open: Open }
}

export type State = Readonly<Record<string, Store>>
export type Writers<S> = { readonly [N in keyof S]: S[N] extends Store<infer W> ? W : never }
export type Readers<S> = { readonly [N in keyof S]: S[N] extends Store<unknown, infer R> ? R : never }

interface StoreOptions<K> {
  /** Checks and types the keys. By default any key will do. */
  key?: Schema<K>
  /** Who may read it directly, besides nodes, officers and auditors. An `owner`'s id is the key or its first part. */
  read?: Audience | 'owner'
}

type Frozen<T> = T extends Uint8Array ? T : T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T

type Indexable = string | number | bigint | boolean

/** `address.city` names a field of an object that is itself a field. */
type FieldName<V, Above extends unknown[] = []> = Above['length'] extends 8
  ? never
  : {
      [N in keyof V & string]: NonNullable<V[N]> extends Indexable | readonly unknown[] | Uint8Array
        ? N
        : N | `${N}.${FieldName<NonNullable<V[N]>, [...Above, N]>}`
    }[keyof V & string]

type FieldNames<V> = FieldName<V> | readonly FieldName<V>[]

interface TableOptions<V, K, Index extends string, Open = boolean, Old = unknown, New = V> extends StoreOptions<K> {
  /**
   * Gives a stored row its new shape when the contract's `version` rises, for a table of any size. `fromVersion` is the
   * version that is being replaced.
   */
  upgrade?: (row: Old, fromVersion: number, key: NoInfer<K>) => New
  /** The schema of the rows that `upgrade` takes, which gives them their type. It must cover the deployed one. */
  previous?: Schema<Old>
  /** For each index, the field or fields that it sorts by. A row that lacks one of them is not in that index. */
  indexes?: Record<Index, FieldNames<V> | { on: FieldNames<V>; unique?: boolean }>
  /** Admits interactive transactions, once a policy governs the contract. Everyone may then read it, unless `read` says. */
  open?: Open
}

function store<W, R, Open>(
  kind: TableManifest['kind'],
  value: Schema,
  {
    key = t.unknown(),
    indexes = {},
    open = false,
    read,
    upgrade,
    previous,
    ...others
  }: TableOptions<Record<string, Indexable>, unknown, string>,
): Store<W, R, Open> {
  if ((upgrade ?? previous) && typeof upgrade !== 'function')
    throw new TypeError('expected upgrade: (row, fromVersion) => newRow')
  const manifest: TableManifest = {
    // Every replica refuses a misspelt option, by name.
    ...others,
    kind,
    key: descriptorOf(key),
    value: descriptorOf(value),
    indexes: mapValues(indexes, (index) => {
      const { on, ...options } = typeof index === 'object' && 'on' in index ? index : { on: index }
      return { unique: false, ...options, on: [on].flat() }
    }),
    read: read ?? (open ? 'everyone' : []),
    open,
    upgrade: upgrade && { previous: previous && descriptorOf(previous), takesVersion: upgrade.length > 1 },
  }
  return { manifest, upgrade }
}

/** Rows of one type, by key. */
export function table<
  V,
  K extends Key = Key,
  Index extends string = never,
  Open extends boolean = false,
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- with no `previous`, nothing is known of an old row
  Old = any,
  // Or the `'EUR'` in what `upgrade` returns would be widened to a string, which no enum takes.
  const New extends Frozen<V> = Frozen<V>,
>(
  value: Schema<V>,
  options: TableOptions<NoInfer<V>, K, Index, Open, Old, New> = {},
): Store<Table<V, NoInfer<K>, NoInfer<Index>>, TableReader<V, NoInfer<K>, NoInfer<Index>>, NoInfer<Open>> {
  return store('table', value, options as never)
}

/** Bigint totals by key. Concurrent adds never conflict. */
export function counter<K extends Key = Key>(
  options: StoreOptions<K> = {},
): Store<Counter<NoInfer<K>>, CounterReader<NoInfer<K>>, false> {
  return store('counter', t.bigint(), options)
}

/** Keys with no values. Concurrent adds never conflict. */
export function set<K extends Key = Key>(
  options: StoreOptions<K> = {},
): Store<KeySet<NoInfer<K>>, SetReader<NoInfer<K>>, false> {
  return store('set', t.boolean(), options)
}

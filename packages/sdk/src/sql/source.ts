import type { Key, Page, ScanOptions } from '@psephos/contract'
import type { TableRef } from '../interactive/draft.js'
import type { Ask } from '../interactive/reads.js'

/** Where a statement gets its rows: a snapshot, or a transaction. Members have vouched for all that it gives. */
export interface Source {
  ask: Ask
  rows(table: TableRef, keys: readonly Key[]): Promise<unknown[]>
  scan(table: TableRef, options: ScanOptions<unknown>, index?: string): Promise<Page<unknown>>
}

export function sourceOn(ask: Ask): Source {
  const named = ({ contract, table, manifest }: TableRef): object => ({ contract, table, code: manifest?.code })
  return {
    ask,
    rows: (table, keys) => ask('rows', { ...named(table), keys }) as Promise<unknown[]>,
    scan: (table, options, index) => ask('scan', { ...named(table), index, options }) as Promise<Page<unknown>>,
  }
}

/** Interactive transactions: a client reads tables directly, and commits its writes if what it read still holds. */
import { encodeValue, INTERACTIVE, mayReadRow, UNDEFINED_TEXT, type Key } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import type { CallScope } from '../calls/scope.js'
import { tableNamed, type Table } from '../code/catalog.js'
import { clip, refusal } from '../failed.js'
import { govern } from '../policy/hooks.js'
import { deleteRow, putRow, rowKey } from '../state/rows.js'
import { scanPage } from '../state/scan.js'
import { getRow, type Store } from '../state/shapes.js'

interface TableName {
  contract: string
  table: string
}

export interface RowName extends TableName {
  key: Key
}

export interface Scan extends TableName {
  index?: string
  options?: { prefix?: Key }
}

export interface Observations {
  reads?: (RowName & { value?: unknown })[]
  ranges?: (Scan & { page: unknown })[]
}

type Reader = Pick<CallScope, 'catalog' | 'caller'> & Store

function requireReadable({ caller }: Reader, table: Table, key?: Key): Table {
  if (mayReadRow(caller, table, key)) return table
  throw new Inadmissible('unauthorized', `${caller.id} may not read that from ${table.contract}.${table.name}`)
}

function readable(scope: Reader, { contract, table }: TableName, key?: Key): Table {
  return requireReadable(scope, tableNamed(scope.catalog.named(contract, scope.state), table), key)
}

export function readRow(scope: Reader, row: RowName): string {
  const table = readable(scope, row, row.key)
  return getRow(scope, table, rowKey(table, row.key)) ?? (table.kind === 'counter' ? encodeValue(0n) : UNDEFINED_TEXT)
}

/** Many rows of one table, as an array. Unlike `readRow`, it tells a counter that is absent from one at zero. */
export function readRows(scope: Reader, { keys, ...name }: TableName & { keys: Key[] }): string {
  const table = tableNamed(scope.catalog.named(name.contract, scope.state), name.table)
  const texts = keys.map((key) => {
    requireReadable(scope, table, key)
    return getRow(scope, table, rowKey(table, key)) ?? UNDEFINED_TEXT
  })
  return `[${texts.join(',')}]`
}

/**
 * A client that remembers a contract's schemas names their code. The check comes last, so that a failure never stands
 * in for the read rules' refusal.
 */
export function underCode<Args extends TableName>(read: (scope: Reader, args: Args) => string) {
  return (scope: Reader, args: Args & { code?: string }): string => {
    const text = read(scope, args)
    if (args.code === undefined || args.code === scope.catalog.named(args.contract, scope.state).record.code)
      return text
    throw refusal('CODE_CHANGED', `${args.contract} has been upgraded`)
  }
}

export function readPage(scope: Reader, scan: Scan): string {
  const { index, options = {} } = scan
  // Only a tuple prefix keeps a scan to one owner's rows: the string `bob@a` is also a prefix of `bob@ab`.
  const owned = index === undefined && Array.isArray(options.prefix) ? options.prefix : undefined
  return scanPage(scope, readable(scope, scan, owned), index, options)[0]
}

/** Describes the first thing read that has since changed. */
export function findStale(scope: Reader, { reads = [], ranges = [] }: Observations): string | undefined {
  const row = reads.find((read) => readRow(scope, read) !== encodeValue(read.value))
  if (row) return `${row.contract}.${row.table} ${clip(encodeValue(row.key), 200)}`
  const range = ranges.find((scan) => readPage(scope, scan) !== encodeValue(scan.page))
  return range && `a range of ${range.contract}.${range.table}`
}

interface Commit extends Observations {
  writes: (RowName & { value?: unknown })[]
  /** Its reads are checked with no overseer's rights. Execution never sees a grant, so one with a list demands this. */
  ordinary?: boolean
}

/** A write with no value deletes. Each contract's policies see its writes as one call. */
export function commit(scope: CallScope, args: Commit): string {
  const stale = findStale(args.ordinary ? { ...scope, caller: { ...scope.caller, contracts: [] } } : scope, args)
  if (stale !== undefined) throw new Inadmissible('stale', `${stale} has changed since it was read`, stale)
  const byContract = new Map<string, typeof args.writes>()
  for (const write of args.writes) {
    if (!byContract.has(write.contract)) byContract.set(write.contract, [])
    byContract.get(write.contract)!.push(write)
  }
  for (const [contract, writes] of byContract) {
    const deployed = scope.catalog.named(contract, scope.state)
    govern(scope, deployed, { method: INTERACTIVE, args: '{}', via: undefined }, () => {
      for (const { table: name, key, value } of writes) {
        const table = tableNamed(deployed, name)
        if (!table.open || deployed.record.policies.length === 0) {
          const needs = table.open ? `a policy that governs ${contract}` : '{ open: true }'
          throw new Inadmissible('unauthorized', `${contract}.${name} cannot be written directly without ${needs}`)
        }
        if (value === undefined) deleteRow(scope, table, key)
        else putRow(scope, table, key, value)
      }
    })
  }
  return UNDEFINED_TEXT
}

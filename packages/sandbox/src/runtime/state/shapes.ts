/**
 * The rows of a table that has an `upgrade`. Each upgrade turns a mark on or off, so a row whose mark is not its table's
 * is yet to be rewritten, and is upgraded whenever it is read. The mark is a space after the value text, which every
 * reader of JSON passes over.
 */
import { decodeKey, encodeValue } from '@psephos/core'
import type { Table, TableUpgrade } from '../code/catalog.js'
import { clip, Failed } from '../failed.js'
import type { ChangeLog } from './changes.js'
import type { MeteredState } from './metered.js'

const MARK = ' '

export interface Store {
  readonly state: MeteredState
  readonly changes: ChangeLog
  /** The row's new text, or why it can have none. */
  upgradeRow(upgrade: TableUpgrade, stateKey: string, text: string): string | Failed
}

export function shownKey({ prefix }: Table, stateKey: string): string {
  return clip(encodeValue(decodeKey(stateKey.slice(prefix.length))), 100)
}

export function toStored({ shape }: Table, text: string): string {
  return shape?.isMarked ? text + MARK : text
}

export function isRewritten({ shape }: Table, stored: string): boolean {
  return !shape?.rewriting || stored.endsWith(MARK) === shape.isMarked
}

/** A row as every reader sees it. */
export function fromStored(store: Store, table: Table, stateKey: string, stored: string): string {
  if (!table.shape) return stored
  const text = stored.trimEnd()
  const row = isRewritten(table, stored) ? text : store.upgradeRow(table.shape.rewriting!, stateKey, text)
  if (row instanceof Failed) throw row
  return row
}

export function getRow(store: Store, table: Table, stateKey: string): string | undefined {
  const stored = store.state.get(stateKey)
  return stored && fromStored(store, table, stateKey, stored)
}

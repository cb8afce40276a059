import type { Hex } from '@psephos/core'
import type { Position } from '@psephos/protocol'
import { invalidArgument } from '../error.js'

export type StreamKind = 'events' | 'changes'

/** A transaction, and the number of the last of its items that has been seen. */
export interface Bookmark extends Position {
  item: number
}

const CURSOR = /^(events|changes)1-([0-9a-f]{12})-(\d{1,15})-(\d{1,9})-(\d{1,9})$/

/** It names its format, its kind of stream and its network, so that it cannot skip items of another. */
export function cursorOf(network: Hex, kind: StreamKind, { height, index }: Position, item: number): string {
  return `${kind}1-${network.slice(0, 12)}-${height}-${index}-${item}`
}

export function parseCursor(network: Hex | undefined, kind: StreamKind, cursor: string): Bookmark {
  const [, itsKind, itsNetwork, height, index, item] = CURSOR.exec(cursor) ?? []
  if (itsKind === undefined) throw invalidArgument('from', "expected a height as a number, an item's cursor, or 'now'")
  if (itsKind !== kind) throw invalidArgument('from', `this cursor is from a stream of ${itsKind}, not of ${kind}`)
  if (network && !network.startsWith(itsNetwork!)) throw invalidArgument('from', 'this cursor is from another network')
  return { height: Number(height), index: Number(index), item: Number(item) }
}

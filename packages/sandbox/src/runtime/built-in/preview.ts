import { decodeKey, encodeValue } from '@psephos/core'
import type { CallScope } from '../calls/scope.js'
import type { Table } from '../code/catalog.js'
import { fromStored } from '../state/shapes.js'

const PREVIEW_ENTRIES = 100
const PREVIEW_LENGTH = 32 * 1024

/** What the calls of a scope did, for the people who must approve them, cut short where it would be too long. */
export function previewOf(scope: CallScope): object {
  const { events, changes, state } = scope
  const before = (table: Table, stateKey: string): string | undefined => {
    const stored = state.before(stateKey)
    return stored && fromStored(scope, table, stateKey, stored)
  }
  let lengthLeft = PREVIEW_LENGTH
  const fits = (entry: object) => (lengthLeft -= encodeValue(entry).length) >= 0
  const net = changes.between(0, changes.length)
  const shownEvents = events
    .slice(0, PREVIEW_ENTRIES)
    .map(({ to, ...event }) => ({ ...event, to: to ?? undefined }))
    .filter(fits)
  const writes = net
    .slice(0, PREVIEW_ENTRIES)
    .map(({ last: { table, stateKey, kind, value, added } }) => ({
      contract: table.contract,
      table: table.name,
      key: encodeValue(decodeKey(stateKey.slice(table.prefix.length))),
      ...(kind === 'add' ? { added } : { before: before(table, stateKey), after: value }),
    }))
    .filter(fits)
  return { events: shownEvents, writes, truncated: shownEvents.length + writes.length < events.length + net.length }
}

import { decodeKey, encodeValue } from '@psephos/core'
import type { CallScope } from '../calls/scope.js'

const PREVIEW_ENTRIES = 100
const PREVIEW_LENGTH = 32 * 1024

/** What the calls of a scope did, for the people who must approve them, cut short where it would be too long. */
export function previewOf({ events, changes, state }: CallScope): object {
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
      ...(kind === 'add' ? { added } : { before: state.before(stateKey), after: value }),
    }))
    .filter(fits)
  return { events: shownEvents, writes, truncated: shownEvents.length + writes.length < events.length + net.length }
}

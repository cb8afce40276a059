/** Shows a transaction its own unsent writes in a page that members gave. */
import type { Page, ScanOptions } from '@psephos/contract'
import { cursorOf, entryOf, indexEntryOf } from '@psephos/core'
import { decodeKey, decodeValue, encodeKey, keyRangeOf, type IndexManifest } from '@psephos/core/values'

/** Value text by encoded key; undefined for a delete. */
export type Written = Map<string, string | undefined>

const LARGEST_PAGE = 1000

/** Asks for a row more for each that the transaction may have moved away, so that the page still comes out full. */
export function fetchOptions(options: ScanOptions<unknown>, written: Written, isIndex: boolean): ScanOptions<unknown> {
  const { limit } = options
  if (limit === undefined || !(limit >= 1 && limit < LARGEST_PAGE)) return options
  const moved = [...written.values()].filter((text) => isIndex || text === undefined).length
  return { ...options, limit: Math.min(limit + moved, LARGEST_PAGE) }
}

/** A row's place is the text by which it sorts: its encoded key, or its entry in the `index` that is scanned. */
export function overlay(
  fetched: Page<unknown>,
  options: ScanOptions<unknown>,
  written: Written,
  index: IndexManifest | undefined,
): Page<unknown> {
  const { after, reverse, limit = Infinity } = options
  const placeOf = (key: string, value: unknown): string | undefined => (index ? indexEntryOf(index, key, value) : key)
  const [last, end] = [after, fetched.next].map((at) => (at === undefined ? at : index ? entryOf(at) : encodeKey(at)))
  const [from, to] = keyRangeOf(options, last, index !== undefined)
  const isCovered = (place: string): boolean =>
    place >= from && place < to && (end === undefined || (reverse ? place >= end : place <= end))

  const values = new Map(fetched.rows.map(({ key, value }) => [encodeKey(key), value]))
  for (const [key, text] of written) {
    if (text === undefined) values.delete(key)
    else values.set(key, decodeValue(text))
  }
  const placed = [...values]
    .flatMap(([key, value]) => {
      const place = placeOf(key, value)
      return place !== undefined && isCovered(place) ? [{ place, row: { key: decodeKey(key), value } }] : []
    })
    .sort((a, b) => (a.place < b.place ? -1 : 1))
  if (reverse) placed.reverse()

  const rows = placed.slice(0, limit).map(({ row }) => row)
  const cut = placed.length > limit ? placed[limit - 1]! : undefined
  const next = cut ? (index ? cursorOf(cut.place) : cut.row.key) : fetched.next
  return next === undefined ? { rows } : { rows, next }
}

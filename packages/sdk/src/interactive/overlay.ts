/** Shows a transaction its own unsent writes in a page that members gave. */
import type { Page, ScanOptions } from '@psephos/contract'
import { decodeKey, decodeValue, encodeKey, keyRangeOf } from '@psephos/core/values'

/** Value text by encoded key; undefined for a delete. */
export type Written = Map<string, string | undefined>

const LARGEST_PAGE = 1000

/** Asks for a row more for each that the transaction has deleted, so that the page still comes out full. */
export function fetchOptions(options: ScanOptions<unknown>, written: Written): ScanOptions<unknown> {
  const { limit } = options
  if (limit === undefined || !(limit >= 1 && limit < LARGEST_PAGE)) return options
  const deleted = [...written.values()].filter((text) => text === undefined).length
  return { ...options, limit: Math.min(limit + deleted, LARGEST_PAGE) }
}

export function overlay(fetched: Page<unknown>, options: ScanOptions<unknown>, written: Written): Page<unknown> {
  if (written.size === 0) return fetched
  const { after, reverse, limit = Infinity } = options
  const [from, to] = keyRangeOf(options, after === undefined ? undefined : encodeKey(after), false)
  const end = fetched.next === undefined ? undefined : encodeKey(fetched.next)
  const values = new Map(fetched.rows.map(({ key, value }) => [encodeKey(key), value]))
  for (const [key, text] of written) {
    if (key < from || key >= to || (end !== undefined && (reverse ? key < end : key > end))) continue
    if (text === undefined) values.delete(key)
    else values.set(key, decodeValue(text))
  }
  const keys = [...values.keys()].sort()
  if (reverse) keys.reverse()
  const rows = keys.slice(0, limit).map((key) => ({ key: decodeKey(key), value: values.get(key) }))
  const next = keys.length > limit ? rows.at(-1)!.key : fetched.next
  return next === undefined ? { rows } : { rows, next }
}

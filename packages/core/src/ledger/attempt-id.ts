import { hash } from '../crypto/hash.js'
import { matching } from '../encoding/codec.js'

/**
 * An attempt's timestamp in 16 digits, then its hash. So ids sort in the order that attempts serialize in, and any
 * statement about an attempt carries its time.
 */
export type AttemptId = string

export const attemptIdCodec = matching('an attempt id', /^[0-8]\d{15}[\w-]{43}$/)

/** `intents` is what `hashTransactionIds` gives: for one intent, its id. */
export function attemptIdOf(intents: string, epoch: number, timeUs: number): AttemptId {
  return sortable(timeUs) + hash(`attempt ${intents} ${epoch} ${timeUs}`)
}

export function timeOf(attempt: AttemptId): number {
  return Number(attempt.slice(0, 16))
}

/** A whole number as text that sorts as numbers do. */
export function sortable(value: number): string {
  return String(value).padStart(16, '0')
}

/** Sorts after every attempt up to `timeUs`, and before every later one. */
export function idAfter(timeUs: number): AttemptId {
  return `${sortable(timeUs)}~`
}

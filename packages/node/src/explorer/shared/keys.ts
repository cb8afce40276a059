import { encodeKey, type Key } from '@psephos/core/values'

/** The keys that typed text may stand for: itself, a number, a bigint, a boolean, or a tuple written as JSON. */
export function keysFrom(typed: string): Key[] {
  const keys: Key[] = typed.isWellFormed() ? [typed] : []
  if (/^-?\d{1,1000}$/.test(typed)) keys.push(BigInt(typed))
  try {
    const parsed = JSON.parse(typed) as Key
    encodeKey(parsed)
    keys.push(parsed)
  } catch {
    // Then it is plain text.
  }
  return keys
}

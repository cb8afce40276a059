import { hash, type AttemptId, type Hash, type Write } from '@psephos/core'

/** A key's value and version. Null stands for an absent key, which has no version. */
export type Entry = { readonly value: string; readonly version: Hash } | null

export function versionOf(attempt: AttemptId, digest: Hash): Hash {
  return hash(`version ${attempt}${digest}`)
}

/** `before` is only called for an add. */
export function applyWrite([, operation, value]: Write, version: Hash, before: () => Entry): Entry {
  if (operation === 'delete') return null
  if (operation === 'put') return { value, version }
  // Equal sums do not show equal histories: two replicas can each miss a different +5. So adds chain their versions.
  const previous = before()
  return { value: addTo(previous?.value, BigInt(value)), version: hash(`added ${previous?.version ?? ''}${version}`) }
}

/** Adds to a bigint in value text. Anything else counts as zero, as a certified write must always apply. */
export function addTo(value: string | undefined, amount: bigint): string {
  const digits = /^\{"\$n":"(-?\d+)"\}$/.exec(value ?? '')?.[1] ?? '0'
  return `{"$n":"${BigInt(digits) + amount}"}`
}

/** What comes up to and including a key's second slash. */
export function tableOf(key: string): string {
  return key.slice(0, key.indexOf('/', key.indexOf('/') + 1) + 1)
}

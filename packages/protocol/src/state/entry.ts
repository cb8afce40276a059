import { hash, type AttemptId, type Hash, type Write } from '@psephos/core'

/** A key's value and version. Null stands for an absent key, which has no version. */
export type Entry = { readonly value: string; readonly version: Hash } | null

export type SealedRow = readonly [key: string, entry: NonNullable<Entry>]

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

/** As `applyWrite`, of the value alone. */
export function valueAfter(write: Write | undefined, before: () => string | undefined): string | undefined {
  if (!write) return before()
  const [, operation, value] = write
  return operation === 'add' ? addTo(before(), BigInt(value)) : operation === 'put' ? value : undefined
}

/** The one write that has the effect of two. */
export function combine(earlier: Write | undefined, later: Write): Write {
  const [key, operation, amount] = later
  if (!earlier || operation !== 'add') return later
  if (earlier[1] === 'add') return [key, 'add', String(BigInt(earlier[2]) + BigInt(amount))]
  return [key, 'put', addTo(earlier[2], BigInt(amount))]
}

/** What an attempt's intents, one after another, do to each key. */
export function netWrites(all: readonly { writes: readonly Write[] }[]): readonly Write[] {
  if (all.length === 1) return all[0]!.writes
  const net = new Map<string, Write>()
  for (const { writes } of all)
    for (const write of writes) net.set(write[0], write[1] === 'add' ? combine(net.get(write[0]), write) : write)
  return [...net.values()]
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

/** The first key after all of the table's. */
export function endOf(table: string): string {
  return `${table.slice(0, -1)}0`
}

import { hash, LIMITS, timeOf, type AttemptId, type Effects, type Write } from '@psephos/core'
import { Inadmissible, type Range, type Row, type StateWriter } from '../execution/executor.js'
import { EPOCH_KEY } from '../storage/layout.js'
import { addTo, type Entry } from './entry.js'
import type { Marks } from './marks.js'
import type { SealedRow } from './sealed-state.js'
import { Prefetches } from './prefetch.js'
import { Suspension } from './suspension.js'
import type { Versions, Writer } from './versions.js'

/** Beyond the limit that contracts meet as an outcome, for hooks and the host's own scans. */
const MAX_PREFETCHES = 2 * LIMITS.scans

/** The undecided writers that a run builds on, instead of waiting for them. */
export interface Assumptions {
  allows(writer: Writer): boolean
  /** With a key on which each was met. */
  readonly made: Map<Writer, string>
}

/** One run of an attempt or query on the state at its timestamp. It records what was read, and buffers writes. */
export class Workspace implements StateWriter {
  readonly #reads = new Map<string, Entry>()
  readonly #guards: string[] = []
  readonly #ranges: Effects['ranges'][number][] = []
  readonly #writes = new Map<string, Write>()

  constructor(
    private readonly versions: Versions,
    private readonly id: AttemptId,
    private readonly prefetches = new Prefetches(versions.sealed),
    /** False for a workspace of committed state alone, which never waits. */
    private readonly holds = true,
    private readonly assumptions?: Assumptions,
  ) {}

  get(key: string): string | undefined {
    return this.#withOwnWrite(key, () => this.before(key))
  }

  before(key: string): string | undefined {
    let entry = this.#reads.get(key)
    if (entry === undefined) this.#reads.set(key, (entry = this.#resolve(key, true)))
    return entry?.value
  }

  content(key: string): string | undefined {
    return this.#withOwnWrite(key, () => this.#resolve(key)?.value)
  }

  /** A read that every commit vote agrees on by rule (no marker, the same epoch), so the digest need not repeat it. */
  guard(key: string, mayBeSealed = true): Entry {
    this.#guards.push(key)
    return mayBeSealed || this.versions.has(key) ? this.#resolve(key) : null
  }

  /** A committed change of membership below this timestamp ends the epoch for it, sealed or not. */
  isEpochOver(): boolean {
    return this.guard(EPOCH_KEY)?.version !== this.versions.sealed.get(EPOCH_KEY)?.version
  }

  scan(range: Range): Row[] {
    const { from, to, limit, reverse } = range
    if (limit < 1 || from >= to) return []
    const unsealed = new Set(this.versions.keysIn(from, to))
    for (const key of this.#writes.keys()) if (key >= from && key < to) unsealed.add(key)
    // With a sealed row to spare for each that may be deleted, the limit is met before the prefetched rows run out.
    let spare = 0
    for (const key of unsealed) if (this.versions.mayDelete(key) || this.#writes.get(key)?.[1] === 'delete') spare++
    const sealed = new Map(this.#prefetched({ ...range, limit: limit + spare }))
    const keys = [...new Set([...sealed.keys(), ...unsealed])].sort()

    const rows: Row[] = []
    const versions: string[] = []
    for (const key of reverse ? keys.reverse() : keys) {
      const entry = unsealed.has(key) ? this.#resolve(key, true) : sealed.get(key)
      if (entry) versions.push(key, entry.version)
      const value = this.#withOwnWrite(key, () => entry?.value)
      if (value !== undefined && rows.push([key, value]) === limit) break
    }
    // A full page says nothing about the keys beyond its last.
    const last = rows.length === limit ? rows.at(-1)![0] : undefined
    const covered =
      last === undefined ? ([from, to] as const) : reverse ? ([last, to] as const) : ([from, `${last}\0`] as const)
    this.#ranges.push([...covered, hash(`range ${JSON.stringify(versions)}`)])
    return rows
  }

  put(key: string, value: string): void {
    this.#writes.set(key, [key, 'put', value])
  }

  delete(key: string): void {
    this.#writes.set(key, [key, 'delete', ''])
  }

  add(key: string, amount: bigint): void {
    const [, operation, value] = this.#writes.get(key) ?? [key, 'add', '0']
    this.#writes.set(
      key,
      operation === 'add' ? [key, 'add', String(BigInt(value) + amount)] : [key, 'put', addTo(value, amount)],
    )
  }

  writes(): Write[] {
    return [...this.#writes.values()]
  }

  rollback(): void {
    this.#writes.clear()
  }

  basis(): Pick<Effects, 'reads' | 'ranges'> {
    const reads = [...this.#reads.keys()].map((key) => [key, this.#reads.get(key)?.version ?? ''] as const)
    return { reads, ranges: this.#ranges }
  }

  hasRead(key: string): boolean {
    return (
      this.#reads.has(key) || this.#guards.includes(key) || this.#ranges.some(([from, to]) => key >= from && key < to)
    )
  }

  leaveMarks(marks: Marks): void {
    const timeUs = timeOf(this.id)
    for (const key of this.#guards) marks.markKey(key, timeUs)
    for (const key of this.#reads.keys()) marks.markKey(key, timeUs)
    for (const [from, to] of this.#ranges) marks.markRange(from, to, timeUs)
  }

  #withOwnWrite(key: string, before: () => string | undefined): string | undefined {
    const write = this.#writes.get(key)
    if (!write) return before()
    const [, operation, value] = write
    return operation === 'add' ? addTo(before(), BigInt(value)) : operation === 'put' ? value : undefined
  }

  #resolve(key: string, inDigest = false): Entry {
    const { holds, assumptions } = this
    return this.versions.read(key, this.id, (by, [, operation]) => {
      if (!holds) return assumptions?.made.has(by) ?? false
      // An assumption must show in the digest, as a version. A delete leaves none.
      if (!inDigest || operation === 'delete' || !(assumptions?.made.has(by) || assumptions?.allows(by))) {
        throw new Suspension({ heldOn: key, by })
      }
      assumptions.made.set(by, key)
      return true
    })
  }

  #prefetched(wanted: Range): SealedRow[] {
    const found = this.prefetches.find(wanted)
    if (Array.isArray(found)) return found
    if (this.#ranges.length >= MAX_PREFETCHES) {
      throw new Inadmissible('limit', `more than ${MAX_PREFETCHES} scans in one request`)
    }
    throw new Suspension({ prefetch: found })
  }
}

import { hash, LIMITS, timeOf, type AttemptId, type Effects, type Write } from '@psephos/core'
import { Inadmissible, type Range, type Row, type StateReader, type StateWriter } from '../execution/executor.js'
import { EPOCH_KEY } from '../storage/layout.js'
import { combine, valueAfter, type Entry, type SealedRow } from './entry.js'
import type { Marks } from './marks.js'
import { Prefetches } from './prefetch.js'
import { Suspension } from './suspension.js'
import type { Versions, Writer } from './versions.js'

/** Beyond the limit that contracts meet as an outcome, for hooks and the host's own scans. */
const MAX_PREFETCHES = 2 * LIMITS.scans

type Basis = { [Part in 'reads' | 'ranges']: Effects[Part][number][] }

/** The undecided writers that a run builds on, instead of waiting for them. */
export interface Assumptions {
  allows(writer: Writer): boolean
  /** With a key on which each was met. */
  readonly made: Map<Writer, string>
}

/**
 * One run of an attempt or query on the state at its timestamp. It records what was read, and buffers writes. An
 * attempt's intents use it one after another, each seeing the writes of those before it.
 */
export class Workspace implements StateWriter {
  /** What was read from outside the attempt. */
  readonly #reads = new Map<string, Entry>()
  readonly #guards = new Set<string>()
  readonly #ranges: Effects['ranges'][number][] = []
  /** The part of that which the present intent has added. */
  #basis: Basis = { reads: [], ranges: [] }
  #writes = new Map<string, Write>()
  #earlierWrites = new Map<string, Write>()

  constructor(
    private readonly versions: Versions,
    private readonly id: AttemptId,
    private readonly prefetches = new Prefetches(versions.sealed),
    /** False for a workspace of committed state alone, which never waits. */
    private readonly holds = true,
    private readonly assumptions?: Assumptions,
  ) {}

  /** The state before the present intent, as far as it has committed or is assumed. Reading it leaves no trace here. */
  committed(): StateReader {
    const workspace = new Workspace(this.versions, this.id, this.prefetches, false, this.assumptions)
    workspace.#earlierWrites = this.#earlierWrites
    return workspace
  }

  /** Goes on to the next intent, which sees whatever this one has not rolled back. */
  nextIntent(): void {
    for (const [key, write] of this.#writes)
      this.#earlierWrites.set(key, write[1] === 'add' ? combine(this.#earlierWrites.get(key), write) : write)
    this.#writes = new Map()
    this.#basis = { reads: [], ranges: [] }
  }

  get(key: string): string | undefined {
    const write = this.#writes.get(key)
    return write ? valueAfter(write, () => this.before(key)) : this.before(key)
  }

  before(key: string): string | undefined {
    const write = this.#earlierWrites.get(key)
    return write ? valueAfter(write, () => this.#read(key)) : this.#read(key)
  }

  content(key: string): string | undefined {
    return valueAfter(this.#ownWrite(key), () => this.#resolve(key)?.value)
  }

  /** A read that every commit vote agrees on by rule (no marker, the same epoch), so the digest need not repeat it. */
  guard(key: string, mayBeSealed = true): string | undefined {
    this.#guards.add(key)
    return mayBeSealed || this.versions.has(key) ? this.content(key) : undefined
  }

  /** A committed change of membership below this timestamp ends the epoch for it, sealed or not. */
  isEpochOver(): boolean {
    this.#guards.add(EPOCH_KEY)
    return this.#resolve(EPOCH_KEY)?.version !== this.versions.sealed.get(EPOCH_KEY)?.version
  }

  scan(range: Range): Row[] {
    const { from, to, limit, reverse } = range
    if (limit < 1 || from >= to) return []
    const unsealed = new Set(this.versions.keysIn(from, to))
    for (const writes of [this.#earlierWrites, this.#writes])
      for (const key of writes.keys()) if (key >= from && key < to) unsealed.add(key)
    // With a sealed row to spare for each that may be deleted, the limit is met before the prefetched rows run out.
    let spare = 0
    for (const key of unsealed) if (this.versions.mayDelete(key) || this.#ownWrite(key)?.[1] === 'delete') spare++
    const sealed = new Map(this.#prefetched({ ...range, limit: limit + spare }))
    const keys = [...new Set([...sealed.keys(), ...unsealed])].sort()

    const rows: Row[] = []
    const versions: string[] = []
    for (const key of reverse ? keys.reverse() : keys) {
      const entry = unsealed.has(key) ? this.#resolve(key, true) : sealed.get(key)
      if (entry) versions.push(key, entry.version)
      const value = valueAfter(this.#ownWrite(key), () => entry?.value)
      if (value !== undefined && rows.push([key, value]) === limit) break
    }
    // A full page says nothing about the keys beyond its last.
    const last = rows.length === limit ? rows.at(-1)![0] : undefined
    const covered =
      last === undefined ? ([from, to] as const) : reverse ? ([last, to] as const) : ([from, `${last}\0`] as const)
    const scanned = [...covered, hash(`range ${JSON.stringify(versions)}`)] as const
    this.#ranges.push(scanned)
    this.#basis.ranges.push(scanned)
    return rows
  }

  put(key: string, value: string): void {
    this.#writes.set(key, [key, 'put', value])
  }

  delete(key: string): void {
    this.#writes.set(key, [key, 'delete', ''])
  }

  add(key: string, amount: bigint): void {
    this.#writes.set(key, combine(this.#writes.get(key), [key, 'add', String(amount)]))
  }

  writes(): Write[] {
    return [...this.#writes.values()]
  }

  rollback(): void {
    this.#writes.clear()
  }

  basis(): Basis {
    return this.#basis
  }

  hasRead(key: string): boolean {
    return this.#reads.has(key) || this.#guards.has(key) || this.#ranges.some(([from, to]) => key >= from && key < to)
  }

  leaveMarks(marks: Marks): void {
    const timeUs = timeOf(this.id)
    marks.markKeys([...this.#guards, ...this.#reads.keys()], timeUs)
    for (const [from, to] of this.#ranges) marks.markRange(from, to, timeUs)
  }

  #ownWrite(key: string): Write | undefined {
    const [earlier, write] = [this.#earlierWrites.get(key), this.#writes.get(key)]
    return write ? combine(earlier, write) : earlier
  }

  #read(key: string): string | undefined {
    let entry = this.#reads.get(key)
    if (entry !== undefined) return entry?.value
    this.#reads.set(key, (entry = this.#resolve(key, true)))
    this.#basis.reads.push([key, entry?.version ?? ''])
    return entry?.value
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
    if (this.#basis.ranges.length >= MAX_PREFETCHES) {
      throw new Inadmissible('limit', `more than ${MAX_PREFETCHES} scans in one request`)
    }
    throw new Suspension({ prefetch: found })
  }
}

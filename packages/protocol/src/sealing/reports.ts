import {
  hash,
  idAfter,
  LIMITS,
  mayBeOf,
  namesOfCandidate,
  type AttemptId,
  type Hash,
  type Hex,
  type StatementOf,
} from '@psephos/core'
import type { Context } from '../context.js'

/** Windows remembered for one member. A correct member's reports stay far below it. */
const MAX_WINDOWS = 1024
/** The characters, in all the lists fetched from one member, past which only its latest list is kept. */
const MAX_FETCHED_LENGTH = 6_000_000

export function hashList(attempts: readonly AttemptId[]): Hash {
  return hash(`list ${attempts.join('')}`)
}

/** What one member's reports, joined up, say about (from, through]. */
interface Coverage {
  fromUs: number
  throughUs: number
  windows: Map<number, Hash>
}

/** Candidates that only liars may have named, which more reports could rule out. */
export interface Doubt {
  attempts: AttemptId[]
  /** The members whose reports are here without their lists. */
  lacking: Hex[]
}

export type Resolution =
  /** Nothing can ever commit up to this time. */
  | { type: 'empty'; throughUs: number }
  /** Whatever can ever commit in this window, the next that is not empty, is among these. */
  | { type: 'candidates'; windowUs: number; attempts: AttemptId[]; doubt?: Doubt | undefined }
  /** These members' lists would settle it. */
  | { type: 'lists'; windowUs: number; from: Hex[] }

/** The close reports of one epoch, and the candidates that follow from them (docs/protocol.md, "Sealing"). */
export class Reports {
  readonly #coverage = new Map<Hex, Coverage>()
  readonly #ownLists = new Map<Hash, readonly AttemptId[]>()
  /** By member, then by hash. */
  readonly #fetched = new Map<Hex, Map<Hash, readonly AttemptId[]>>()
  /** Whether anything has come since `resolve` last ran. */
  changed = false

  constructor(private readonly needs: Context) {}

  get #spanUs(): number {
    return this.needs.timing.windowMs * 1000
  }

  beginEpoch(): void {
    for (const known of [this.#coverage, this.#ownLists, this.#fetched]) known.clear()
    this.changed = false
  }

  add(member: Hex, { fromUs, throughUs, windows }: StatementOf<'report'>): void {
    const isOnGrid = (timeUs: number): boolean => timeUs % this.#spanUs === 0
    const isInside = ([windowUs]: readonly [number, Hash]): boolean =>
      isOnGrid(windowUs) && windowUs > fromUs && windowUs <= throughUs
    if (!isOnGrid(fromUs) || !isOnGrid(throughUs) || !windows.every(isInside)) return
    let coverage = this.#coverage.get(member)
    if (coverage && throughUs < coverage.fromUs) return
    // Earlier reports are kept, as a member that seals first stops reporting on what we have yet to resolve.
    if (!coverage || fromUs > coverage.throughUs || coverage.windows.size > MAX_WINDOWS) {
      this.#coverage.set(member, (coverage = { fromUs, throughUs, windows: new Map() }))
    }
    for (const windowUs of coverage.windows.keys())
      if (windowUs > fromUs && windowUs <= throughUs) coverage.windows.delete(windowUs)
    for (const [windowUs, list] of windows) coverage.windows.set(windowUs, list)
    coverage.fromUs = Math.min(coverage.fromUs, fromUs)
    coverage.throughUs = Math.max(coverage.throughUs, throughUs)
    this.changed = true
  }

  addOwnList(attempts: readonly AttemptId[], name: Hash): void {
    this.#ownLists.set(name, attempts)
    this.changed = true
  }

  addList(member: Hex, attempts: readonly AttemptId[]): void {
    const lists = this.#fetched.get(member) ?? new Map<Hash, readonly AttemptId[]>()
    const kept = [attempts, ...lists.values()].flat().reduce((length, id) => length + id.length, 0)
    if (kept > MAX_FETCHED_LENGTH || lists.size > LIMITS.reportWindows) lists.clear()
    this.#fetched.set(member, lists.set(hashList(attempts), attempts))
    this.changed = true
  }

  /** Whether some member reports attempts in a window after this time. */
  hasAttemptsAfter(timeUs: number): boolean {
    return [...this.#coverage.values()].some(({ windows }) => [...windows.keys()].some((windowUs) => windowUs > timeUs))
  }

  /** What n-t reports show of the time just after `resolvedUs`. */
  resolve(resolvedUs: number): Resolution | undefined {
    const { quorums } = this.needs.peers.committee
    const { live } = quorums
    const usable = [...this.#coverage].filter(
      ([, { fromUs, throughUs }]) => fromUs <= resolvedUs && throughUs > resolvedUs,
    )
    const horizonUs = usable.map(([, { throughUs }]) => throughUs).sort((a, b) => b - a)[live - 1]
    if (horizonUs === undefined) return undefined
    const reported = usable
      .flatMap(([, { windows }]) => [...windows.keys()])
      .filter((at) => at > resolvedUs && at <= horizonUs)
    const neededAt = (at: number): number =>
      namesOfCandidate(quorums, usable.filter(([, { throughUs }]) => throughUs >= at).length)
    const [windowUs] = frequent(reported, neededAt).sort((a, b) => a - b)
    if (windowUs === undefined) return { type: 'empty', throughUs: horizonUs }
    if (windowUs - this.#spanUs > resolvedUs) return { type: 'empty', throughUs: windowUs - this.#spanUs }

    const lists: (readonly AttemptId[])[] = []
    const lacking: Hex[] = []
    for (const [member, { windows }] of usable) {
      const name = windows.get(windowUs)
      const list = name === undefined ? [] : (this.#ownLists.get(name) ?? this.#fetched.get(member)?.get(name))
      if (list) lists.push(list)
      else lacking.push(member)
    }
    if (lists.length < live) return { type: 'lists', windowUs, from: lacking }
    const needed = namesOfCandidate(quorums, lists.length)
    const attempts = this.#namedIn(lists, windowUs, needed)
    const real = needed < quorums.oneCorrect && new Set(this.#namedIn(lists, windowUs, quorums.oneCorrect))
    const doubtful = real ? attempts.filter((id) => !real.has(id)) : []
    const doubt = doubtful.length > 0 ? { attempts: doubtful, lacking } : undefined
    return { type: 'candidates', windowUs, attempts, doubt }
  }

  forget(throughUs: number): void {
    for (const coverage of this.#coverage.values()) {
      for (const windowUs of coverage.windows.keys()) if (windowUs <= throughUs) coverage.windows.delete(windowUs)
    }
    const named = this.#named()
    for (const lists of [this.#ownLists, ...this.#fetched.values()])
      for (const name of lists.keys()) if (!named.has(name)) lists.delete(name)
  }

  /** Where n-t lists are the same, they rule out whatever else is named. */
  #namedIn(lists: (readonly AttemptId[])[], windowUs: number, atLeast: number): AttemptId[] {
    const {
      epoch,
      quorums: { live },
    } = this.needs.peers.committee
    const usual = lists.find((list) => lists.filter((other) => other === list).length >= live)
    const named =
      usual ??
      frequent(
        lists.flatMap((list) => [...new Set(list)]),
        () => atLeast,
      )
    const [after, last] = [idAfter(windowUs - this.#spanUs), idAfter(windowUs)]
    return named.filter((id) => id > after && id < last && mayBeOf(id, this.needs.verifier.network, epoch)).sort()
  }

  #named(): Set<Hash> {
    return new Set([...this.#coverage.values()].flatMap(({ windows }) => [...windows.values()]))
  }
}

function frequent<T>(values: readonly T[], neededFor: (value: T) => number): T[] {
  const counts = new Map<T, number>()
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1)
  return [...counts].flatMap(([value, count]) => (count >= neededFor(value) ? [value] : []))
}

import { timeOf, type AttemptId, Transaction, type Hex } from '@psephos/core'
import type { Room, Usage } from '../admission/room.js'
import type { Context } from '../context.js'
import { netWrites, versionOf } from '../state/entry.js'
import type { Scheduler } from '../state/scheduler.js'
import { LATEST, type Versions, type Writer } from '../state/versions.js'
import type { Archive } from '../storage/archive.js'
import { markerKey } from '../storage/layout.js'
import { NAMED, type Contents, type Executed, type Installed, type Life } from './life.js'
import { AttemptRecord } from './record.js'

interface Needs extends Pick<Context, 'clock' | 'timing' | 'verifier'> {
  archive: Pick<Archive, 'sealed'>
  versions: Pick<Versions, 'add' | 'remove' | 'writersOf'>
  scheduler: Pick<Scheduler, 'release'>
  room: Pick<Room, 'forSender'>
}

/** The attempts above the seal, by id and by window. It keeps their tasks and versions in step with their lives. */
export class Attempts {
  readonly #byId = new Map<AttemptId, AttemptRecord>()
  readonly #byWindow = new Map<number, Set<AttemptRecord>>()

  constructor(private readonly needs: Needs) {}

  get size(): number {
    return this.#byId.size
  }

  /** At or below the seal a replica has forgotten what it said, and so says nothing more. */
  isSealed(id: AttemptId): boolean {
    return timeOf(id) <= this.needs.archive.sealed.throughUs
  }

  get(id: AttemptId): AttemptRecord | undefined {
    return this.#byId.get(id)
  }

  ensure(id: AttemptId, usage: Usage): AttemptRecord {
    let record = this.#byId.get(id)
    if (record) return record
    this.#byId.set(id, (record = new AttemptRecord(id, usage)))
    usage.add(1, 0)
    const windowUs = this.#windowOf(record)
    this.#byWindow.set(windowUs, (this.#byWindow.get(windowUs) ?? new Set<AttemptRecord>()).add(record))
    return record
  }

  /** For an attempt that a message names. Undefined if it is new, and the sender has no room left. */
  ensureFor(sender: Hex | undefined, id: AttemptId): AttemptRecord | undefined {
    const known = this.#byId.get(id)
    const usage = known ? undefined : this.needs.room.forSender(sender)
    return usage ? this.ensure(id, usage) : known
  }

  /** Those that may decide what a reader of the key sees, latest first. */
  writersOf(key: string, reader = LATEST): AttemptRecord[] {
    return this.needs.versions.writersOf(key, reader).map((writer) => this.#byId.get(writer.id)!)
  }

  committed(id: Hex): Transaction | undefined {
    const record = this.writersOf(markerKey(id)).find(({ life }) => life.stage === 'committed')
    return record && new Transaction(this.needs.verifier.network, record.bundle!, record.contents!.ids.indexOf(id))
  }

  /** The ends of the windows that hold any attempt, up to a time, in order. */
  windowsThrough(throughUs: number): number[] {
    return [...this.#byWindow.keys()].filter((windowUs) => windowUs <= throughUs).sort((a, b) => a - b)
  }

  inWindow(windowUs: number): AttemptRecord[] {
    return [...(this.#byWindow.get(windowUs) ?? [])]
  }

  /** The latest window first. */
  *all(): Generator<AttemptRecord> {
    for (const windowUs of this.windowsThrough(Infinity).reverse()) yield* this.inWindow(windowUs).reverse()
  }

  /** Adds to what it counts for, and with `usage`, has it all count against that. */
  charge(record: AttemptRecord, length: number, usage = record.usage): void {
    record.usage.add(-1, -record.length)
    record.usage = usage
    usage.add(1, (record.length += length))
  }

  /** Its writes, and its markers, ready for a stage that holds them. */
  install(id: AttemptId, contents: Contents, executed: Executed): Installed {
    const writes = netWrites(executed.effects).concat(
      contents.ids.map((one) => [markerKey(one), 'put', 'true'] as const),
    )
    const writer = { id, version: versionOf(id, executed.vote.digest), writes, committed: false }
    return { contents, executed, writer, sinceUs: this.needs.clock.monotonicUs() }
  }

  /** `next` comes from a transition of life.ts. */
  enter(record: AttemptRecord, next: Life): void {
    const { life, own } = record
    const isOwnPart = life.stage === 'certified' && !('certificate' in next)
    record.life = isOwnPart ? { ...life, own: next } : next
    this.#follow(record, own, record.own)
  }

  /** Its life stays as it was, for whoever is told of its end. */
  forget(record: AttemptRecord): void {
    this.#follow(record, record.own, NAMED)
    record.usage.add(-1, -record.length)
    this.#byId.delete(record.id)
    const windowUs = this.#windowOf(record)
    const window = this.#byWindow.get(windowUs)!
    window.delete(record)
    if (window.size === 0) this.#byWindow.delete(windowUs)
  }

  #follow(record: AttemptRecord, from: Life, to: Life): void {
    const { versions, scheduler } = this.needs
    if (from.stage === 'queued' && to.stage !== 'queued') {
      from.task.ended = true
      record.heldOn ??= from.task.heldOn
    }
    const [before, after] = [writesIn(from), writesIn(to)]
    if (before === after) return
    if (before) versions.remove(before)
    if (before) scheduler.release(record.id)
    if (after) versions.add(after)
  }

  #windowOf({ timeUs }: AttemptRecord): number {
    const spanUs = this.needs.timing.windowMs * 1000
    return timeUs + ((spanUs - (timeUs % spanUs)) % spanUs)
  }
}

function writesIn(life: Life): Writer | undefined {
  return life.stage === 'queued' ? life.reservation : 'writer' in life ? life.writer : undefined
}

import {
  timeOf,
  type Attempt,
  type AttemptId,
  type Certificate,
  type Effects,
  type Hash,
  type Hex,
  type Opening,
  type StatementOf,
  type Transaction,
  type Vote,
} from '@psephos/core'
import type { Usage } from '../admission/room.js'
import type { Link } from '../host.js'
import type { Logged } from '../recovery/decision-log.js'
import type { Parts } from '../replica/parts.js'
import { versionOf } from '../state/entry.js'
import type { Task } from '../state/scheduler.js'
import type { Writer } from '../state/tail.js'
import { markerKey } from '../storage/layout.js'

/** A driver may see its outcome. A helper finishes another's attempt, and sees only votes. */
export type Role = 'driver' | 'helper'

export interface Executed {
  effects: Effects
  opening: Opening
  digest: Hash
}

/** All that a replica knows of one attempt above the seal. */
export class AttemptRecord {
  readonly timeUs: number
  contents: { attempt: Attempt; transactionId: Hex } | undefined
  /** While it waits to be executed. */
  task: Task | undefined
  /** The key on which it waited for an undecided write, if any: held, or with a conditional vote. */
  heldOn: string | undefined
  /** Who has asked, and has had no vote yet. */
  waiting: [Link, Role][] = []
  /** What this replica executed, or once the attempt has committed, the certified effects. */
  executed: Executed | undefined
  /** Cast once and for ever. */
  vote: StatementOf<'commit' | 'abort'> | undefined
  signedVote: Vote | undefined
  /** The digest that it has told other members it will vote for. */
  promised: Hash | undefined
  /** Its writes, while they are in the tail. */
  writer: Writer | undefined
  preparedAtUs = 0
  logged: Logged | undefined
  certificate: Certificate | undefined
  /** While it has keys reserved: gives them up. */
  unreserve: (() => void) | undefined
  /** What it counts for against the cap on memory. */
  length = 0

  constructor(
    readonly id: AttemptId,
    /** Whose room it takes. */
    public usage: Usage,
  ) {
    this.timeUs = timeOf(id)
  }

  /** Once it has committed and its certified effects are here. */
  get transaction(): Transaction | undefined {
    if (!this.writer?.committed || !this.certificate) return undefined
    return { attempt: this.contents!.attempt, effects: this.executed!.effects, certificate: this.certificate }
  }

  endReservation(): void {
    this.unreserve?.()
    this.unreserve = undefined
  }

  endTask(): void {
    this.endReservation()
    if (this.task) this.task.ended = true
    this.heldOn ??= this.task?.heldOn
    this.task = undefined
  }
}

/** The attempts above the seal, by id and by window. */
export class Attempts {
  readonly #byId = new Map<AttemptId, AttemptRecord>()
  readonly #byWindow = new Map<number, Set<AttemptRecord>>()

  constructor(private readonly parts: Parts) {}

  get size(): number {
    return this.#byId.size
  }

  /** At or below the seal a replica has forgotten what it said, and so says nothing more. */
  isSealed(id: AttemptId): boolean {
    return timeOf(id) <= this.parts.archive.sealed.throughUs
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
    const window = this.#byWindow.get(windowUs)
    if (window) window.add(record)
    else this.#byWindow.set(windowUs, new Set([record]))
    return record
  }

  /** For an attempt that a message names. Undefined if it is new, and the sender has no room left. */
  ensureFor(sender: Hex | undefined, id: AttemptId): AttemptRecord | undefined {
    const known = this.#byId.get(id)
    const usage = known ? undefined : this.parts.room.forSender(sender)
    return usage ? this.ensure(id, usage) : known
  }

  /** The prepared or committed attempts of a transaction, latest first. */
  ofTransaction(id: Hex): AttemptRecord[] {
    return this.parts.tail.writersOf(markerKey(id), '~').map((writer) => this.#byId.get(writer.id)!)
  }

  /** The ends of the windows that hold any attempt, up to a time, in order. */
  windowsThrough(throughUs: number): number[] {
    return [...this.#byWindow.keys()].filter((windowUs) => windowUs <= throughUs).sort((a, b) => a - b)
  }

  inWindow(windowUs: number): AttemptRecord[] {
    return [...(this.#byWindow.get(windowUs) ?? [])]
  }

  move(record: AttemptRecord, usage: Usage): void {
    record.usage.add(-1, -record.length)
    record.usage = usage
    usage.add(1, record.length)
  }

  charge(record: AttemptRecord, length: number): void {
    record.length += length
    record.usage.add(0, length)
  }

  /** Puts its executed writes, and its marker, in the tail. */
  prepare(record: AttemptRecord): Writer {
    const { effects, digest } = record.executed!
    const writes = [...effects.writes, [markerKey(record.contents!.transactionId), 'put', 'true'] as const]
    record.writer = { id: record.id, version: versionOf(record.id, digest), writes, committed: false }
    record.preparedAtUs = this.parts.clock.monotonicUs()
    this.parts.tail.add(record.writer)
    return record.writer
  }

  unprepare(record: AttemptRecord): void {
    if (record.writer) this.parts.tail.remove(record.writer)
    record.writer = undefined
    this.parts.scheduler.release(record.id)
  }

  forget(record: AttemptRecord): void {
    this.parts.conditions.end(record)
    record.endTask()
    this.unprepare(record)
    record.usage.add(-1, -record.length)
    this.#byId.delete(record.id)
    const windowUs = this.#windowOf(record)
    const window = this.#byWindow.get(windowUs)!
    window.delete(record)
    if (window.size === 0) this.#byWindow.delete(windowUs)
  }

  #windowOf({ timeUs }: AttemptRecord): number {
    const spanUs = this.parts.timing.windowMs * 1000
    return timeUs + ((spanUs - (timeUs % spanUs)) % spanUs)
  }
}

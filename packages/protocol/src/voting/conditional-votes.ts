import { idAfter, isStrict, Recent, type AttemptId, type Hash, type Hex, type Bundle } from '@psephos/core'
import type { Context } from '../context.js'
import type { Marks } from '../state/marks.js'
import type { Scheduler } from '../state/scheduler.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Readiness } from './readiness.js'
import type { Attempts } from './attempts.js'
import type { Writer } from '../state/versions.js'
import type { Workspace } from '../state/workspace.js'
import type { VotingEvent } from './events.js'
import type { AttemptRecord } from './record.js'

/** A chain that must resolve link by link, as when a member falls silent, holds up sealing for as long as it is. */
const MAX_PENDING = 128
const REMEMBERED_PROMISES = 8192
/** After a chain has stalled, attempts are held instead for this many takeover timeouts. */
const COOLDOWN_TAKEOVERS = 8

/** An attempt, and the digest that it must commit with. */
export type Condition = readonly [AttemptId, Hash]

interface Pending {
  /** By dependent, as a restart can bring back votes that await one attempt with different digests. */
  unmet: Map<AttemptId, Hash>
  /** What it read. Undefined after a restart, when the restart's own floor guards it. */
  workspace: Workspace | undefined
}

interface Needs extends Context {
  marks: Marks
  scheduler: Pick<Scheduler, 'holdsAttempt' | 'release'>
  time: Pick<ReplicaTime, 'heardFrom'>
  readiness: Pick<Readiness, 'maySign'>
  attempts: Pick<Attempts, 'get'>
  emit(event: VotingEvent): void
}

/**
 * Conditional votes (docs/protocol.md, "Hot keys"). An attempt that ran on top of prepared writes is bound to a plain
 * commit vote should those commit as prepared. If one does not, the digest can never be certified, so the vote is
 * withdrawn and the attempt runs again.
 */
export class ConditionalVotes {
  /** Oldest first. */
  readonly #pending = new Map<AttemptRecord, Pending>()
  readonly #awaited = new Map<AttemptId, Set<AttemptRecord>>()
  /** The digest that each other member has said it will vote for. */
  readonly #promises = new Recent<AttemptId, Map<Hex, Hash>>(REMEMBERED_PROMISES)
  /** The digest that this replica has told them it will vote for. */
  readonly #promised = new WeakMap<AttemptRecord, Hash>()
  #coolUntilUs = 0

  constructor(private readonly needs: Needs) {}

  /** Whether an attempt may run on top of this undecided writer, rather than wait for it. */
  mayAssume({ id }: Writer): boolean {
    const { attempts, scheduler, clock, timing, time, peers } = this.needs
    if (!peers.committee.quorums.hasFastPath) return false
    const { certificate, executed } = attempts.get(id)!
    // To pass an attempt that is already held would abort it.
    if (
      certificate ||
      !executed ||
      isStrict(executed.vote) ||
      scheduler.holdsAttempt(id) ||
      this.#pending.size >= MAX_PENDING
    )
      return false
    const nowUs = clock.monotonicUs()
    const [oldest] = this.#pending.keys()
    const takeoverUs = timing.takeoverMs * 1000
    if (oldest && nowUs - oldest.at('conditional').sinceUs > 2 * takeoverUs)
      this.#coolUntilUs = nowUs + COOLDOWN_TAKEOVERS * takeoverUs
    // A chain only resolves at once with every member's word.
    const isVoting = (other: Hex): boolean =>
      other === peers.key || (!!this.needs.peers.linkTo(other) && time.heardFrom(other)?.voting === true)
    return nowUs >= this.#coolUntilUs && peers.committee.members.every((member) => isVoting(member.key))
  }

  /** Whether a later attempt with a conditional vote has read this key. Such reads leave no mark until the vote is plain. */
  isReadAfter(key: string, writer: AttemptId): boolean {
    for (const [{ id }, { workspace }] of this.#pending) if (id > writer && workspace?.hasRead(key)) return true
    return false
  }

  /** The attempt is prepared, and its conditions are in the journal. */
  add(record: AttemptRecord, conditions: readonly Condition[], workspace?: Workspace): void {
    this.#pending.set(record, { unmet: new Map(conditions), workspace })
    for (const [id] of conditions) {
      this.#awaited.set(id, (this.#awaited.get(id) ?? new Set<AttemptRecord>()).add(record))
      this.needs.emit({ type: 'awaited', attempt: id })
    }
    if (!workspace) return
    this.#promise(record)
    for (const [id] of conditions) this.#promise(this.needs.attempts.get(id)!)
  }

  /** This replica has cast a plain commit vote. It tells the others only if one of them is building on the attempt. */
  voted(record: AttemptRecord): void {
    if (!this.#promises.get(record.id)) return
    this.#promise(record)
    this.#assure(record)
  }

  hear(member: Hex, id: AttemptId, digest: Hash): void {
    // With no fast path, an abort can be justified whatever all n have promised.
    if (!this.needs.peers.committee.quorums.hasFastPath) return
    const promises = this.#promises.get(id) ?? new Map<Hex, Hash>()
    if (promises.size === 0) this.#promises.set(id, promises)
    promises.set(member, digest)
    const record = this.needs.attempts.get(id)
    if (record?.cast?.vote.type === 'commit') this.voted(record)
  }

  /** The attempt will commit with this digest, or with none will not commit as it was prepared here. */
  resolve(id: AttemptId, digest: Hash | null): void {
    const dependents = this.#awaited.get(id)
    if (!dependents) return
    this.#awaited.delete(id)
    for (const record of dependents) {
      const pending = this.#pending.get(record)
      const awaited = pending?.unmet.get(id)
      if (!pending?.unmet.delete(id)) continue
      if (digest !== awaited) this.#withdraw(record)
      else if (pending.unmet.size === 0) {
        this.end(record)
        this.needs.emit({ type: 'conditionsMet', record })
      }
    }
  }

  /** Whatever is awaited up to this time is in this block, or dropped. */
  sealed(throughUs: number, bundles: readonly Bundle[]): void {
    const due = [...this.#awaited.keys()].filter((id) => id < idAfter(throughUs))
    if (due.length === 0) return
    const digests = new Map(bundles.map(({ certificate }) => [certificate.attempt, certificate.digest]))
    for (const id of due) this.resolve(id, digests.get(id) ?? null)
  }

  /** Its conditions no longer matter: they are met, or it is decided or forgotten. */
  end(record: AttemptRecord): void {
    if (this.#pending.size === 0) return
    this.#pending.get(record)?.workspace?.leaveMarks(this.needs.marks)
    this.#pending.delete(record)
  }

  #withdraw(record: AttemptRecord): void {
    this.#pending.delete(record)
    this.needs.emit({ type: 'conditionFailed', record })
    this.resolve(record.id, null)
  }

  #promise(record: AttemptRecord): void {
    const { readiness, peers } = this.needs
    const { executed } = record
    const promised = this.#promised.get(record)
    if (
      !executed ||
      promised === executed.vote.digest ||
      isStrict(executed.vote) ||
      record.certificate ||
      !readiness.maySign
    )
      return
    this.#promised.set(record, executed.vote.digest)
    const message = { type: 'promise', attempt: record.id, digest: executed.vote.digest } as const
    for (const member of peers.committee.members)
      if (member.key !== peers.key) this.needs.peers.sendTo(member.key, message)
  }

  /**
   * Equal digests were read from the same writers, so if our conditions are met, so are everyone's. Every correct
   * replica is then bound to vote commit, and no abort can ever be justified.
   */
  #assure(record: AttemptRecord): void {
    const { scheduler, counters, peers } = this.needs
    const { id, writer } = record
    const vote = record.cast?.vote
    const promises = this.#promises.get(id)!
    if (vote?.type !== 'commit' || isStrict(vote) || !writer || writer.committed || record.certificate) return
    if (
      !peers.committee.members.every((member) => member.key === peers.key || promises.get(member.key) === vote.digest)
    )
      return
    counters.assured += record.size
    writer.committed = true
    scheduler.release(id)
    this.resolve(id, vote.digest)
  }
}

import { Recent, timeOf, type Attempt, type AttemptId, type Hex, type Write } from '@psephos/core'
import type { Principal } from '../execution/executor.js'
import type { Context } from '../context.js'
import type { CommittedState } from '../state/committed-state.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Attempts } from './attempts.js'
import type { Task } from '../state/scheduler.js'
import type { Writer, Versions } from '../state/versions.js'
import type { Contents } from './life.js'
import type { AttemptRecord } from './record.js'

const REMEMBERED_KEYS_LENGTH = 4 * 1024 * 1024
/** The longest that a member is barred from a key. */
const BAR_TAKEOVERS = 16

interface Needs extends Context {
  versions: Pick<Versions, 'blockerOf'>
  state: Pick<CommittedState, 'identify'>
  time: Pick<ReplicaTime, 'nowUs'>
  attempts: Pick<Attempts, 'get'>
}

/** Keeps readers from starving a writer, and writers from starving governance (docs/protocol.md, "Priority"). */
export class Priority {
  /** By transaction, the keys that it was about to write when a later reader overtook it. */
  readonly #overtaken = new Recent<Hex, readonly string[]>(REMEMBERED_KEYS_LENGTH, (id, keys) =>
    keys.reduce((length, key) => length + key.length, id.length),
  )
  /** By member and key: the transaction that the member's callers must let through first. */
  readonly #bars = new Map<string, { transactionId: Hex; untilUs: number }>()

  constructor(private readonly needs: Needs) {}

  overtaken(transactionId: Hex, writes: readonly Write[]): void {
    this.#overtaken.set(
      transactionId,
      writes.map(([key]) => key),
    )
  }

  /** For the retry of an overtaken transaction: later readers of its keys wait until it has run. */
  reservationFor(id: AttemptId, { attempt, ids }: Contents): Writer | undefined {
    let reserved: Set<string> | undefined
    ids.forEach((transactionId, index) => {
      const keys = this.#overtaken.get(transactionId)
      const caller = keys && this.#callerOf(attempt, index)
      if (caller)
        for (const key of keys) if (!this.isBarred(caller, key, transactionId)) (reserved ??= new Set()).add(key)
    })
    // No reader builds on a delete, so each waits for it.
    return reserved && { id, version: '', writes: [...reserved].map((key) => [key, 'delete', '']), committed: false }
  }

  /** For an officer's or a node's intent. If it is kept waiting, whoever stalls it is barred from that key. */
  guard(record: AttemptRecord, task: Task, index: number): void {
    const { attempts, versions, clock, time, timing } = this.needs
    clock.after(timing.takeoverMs, () => {
      if (task.ended) return
      this.guard(record, task, index)
      const blocker = task.heldOn && versions.blockerOf(task.heldOn, record.id)
      if (!blocker || timeOf(blocker.id) >= (time.nowUs() ?? 0) - timing.takeoverMs * 1000) return
      const { contents, executed } = attempts.get(blocker.id)!
      const writer = executed?.effects.findIndex(({ writes }) => writes.some(([key]) => key === task.heldOn)) ?? 0
      const staller = this.#callerOf(contents!.attempt, Math.max(writer, 0))
      const caller = this.#callerOf(record.contents!.attempt, index)
      if (!staller || !caller) return
      const nowUs = clock.monotonicUs()
      for (const [name, { untilUs }] of this.#bars) if (untilUs <= nowUs) this.#bars.delete(name)
      const name = `${staller.member} ${task.heldOn}`
      // A member's own callers may not take a bar over, and so lift it by committing.
      if (this.#bars.has(name) && caller.member === staller.member) return
      this.#bars.set(name, {
        transactionId: record.contents!.ids[index]!,
        untilUs: nowUs + BAR_TAKEOVERS * timing.takeoverMs * 1000,
      })
    })
  }

  isBarred({ member }: Principal, key: string, transactionId: Hex): boolean {
    const bar = this.#bars.size > 0 ? this.#bars.get(`${member} ${key}`) : undefined
    return bar !== undefined && bar.transactionId !== transactionId && this.needs.clock.monotonicUs() < bar.untilUs
  }

  committed(ids: readonly Hex[]): void {
    for (const [name, { transactionId }] of this.#bars) if (ids.includes(transactionId)) this.#bars.delete(name)
  }

  #callerOf({ intents }: Attempt, index: number): Principal | undefined {
    return this.needs.state.identify(intents[index]!.intent.caller)
  }
}

import { Recent, timeOf, type AttemptId, type Hex, type Write } from '@psephos/core'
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
  reservationFor(id: AttemptId, { attempt, transactionId }: Contents): Writer | undefined {
    const keys = this.#overtaken.get(transactionId)
    const caller = keys && this.needs.state.identify(attempt.intent.caller)
    if (!caller) return undefined
    // No reader builds on a delete, so each waits for it.
    const writes = keys.flatMap((key): Write[] =>
      this.isBarred(caller, key, transactionId) ? [] : [[key, 'delete', '']],
    )
    return { id, version: '', writes, committed: false }
  }

  /** For an officer's or a node's attempt. If it is kept waiting, whoever stalls it is barred from that key. */
  guard(record: AttemptRecord, task: Task, caller: Principal): void {
    const { attempts, versions, state, clock, time, timing } = this.needs
    clock.after(timing.takeoverMs, () => {
      if (task.ended) return
      this.guard(record, task, caller)
      const blocker = task.heldOn && versions.blockerOf(task.heldOn, record.id)
      const isStalled = blocker && timeOf(blocker.id) < (time.nowUs() ?? 0) - timing.takeoverMs * 1000
      const staller = isStalled && state.identify(attempts.get(blocker.id)!.contents!.attempt.intent.caller)
      if (!staller) return
      const nowUs = clock.monotonicUs()
      for (const [name, { untilUs }] of this.#bars) if (untilUs <= nowUs) this.#bars.delete(name)
      const name = `${staller.member} ${task.heldOn}`
      // A member's own callers may not take a bar over, and so lift it by committing.
      if (this.#bars.has(name) && caller.member === staller.member) return
      const { transactionId } = record.contents!
      this.#bars.set(name, { transactionId, untilUs: nowUs + BAR_TAKEOVERS * timing.takeoverMs * 1000 })
    })
  }

  isBarred({ member }: Principal, key: string, transactionId: Hex): boolean {
    const bar = this.#bars.size > 0 ? this.#bars.get(`${member} ${key}`) : undefined
    return bar !== undefined && bar.transactionId !== transactionId && this.needs.clock.monotonicUs() < bar.untilUs
  }

  committed(transactionId: Hex): void {
    for (const [name, bar] of this.#bars) if (bar.transactionId === transactionId) this.#bars.delete(name)
  }
}

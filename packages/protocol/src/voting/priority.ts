import { Recent, timeOf, type Hex, type Write } from '@psephos/core'
import type { Standing } from '../execution/executor.js'
import type { Parts } from '../replica/parts.js'
import type { Writer } from '../state/tail.js'
import { View } from '../state/view.js'
import type { AttemptRecord } from './attempts.js'

const REMEMBERED_KEYS_LENGTH = 4 * 1024 * 1024
/** The longest that a member is barred from a key. */
const BAR_TAKEOVERS = 16

/** Keeps readers from starving a writer, and writers from starving governance (docs/protocol.md, "Priority"). */
export class Priority {
  /** By transaction, the keys that it was about to write when a later reader overtook it. */
  readonly #overtaken = new Recent<Hex, readonly string[]>(REMEMBERED_KEYS_LENGTH, (id, keys) =>
    keys.reduce((length, key) => length + key.length, id.length),
  )
  /** By member and key: the transaction that the member's callers must let through first. */
  readonly #bars = new Map<string, { transactionId: Hex; untilUs: number }>()

  constructor(private readonly parts: Parts) {}

  overtaken(transactionId: Hex, writes: readonly Write[]): void {
    this.#overtaken.set(
      transactionId,
      writes.map(([key]) => key),
    )
  }

  /** For the retry of an overtaken transaction: later readers of its keys wait until it has run. Gives the undoing. */
  reserve(record: AttemptRecord): (() => void) | undefined {
    const { tail, scheduler } = this.parts
    const { transactionId } = record.contents!
    const keys = this.#overtaken.get(transactionId)
    const caller = keys && this.#callerOf(record)
    if (!caller) return undefined
    // No reader builds on a delete, so each waits for it.
    const writes = keys.flatMap((key): Write[] =>
      this.isBarred(caller, key, transactionId) ? [] : [[key, 'delete', '']],
    )
    const reservation: Writer = { id: record.id, version: '', writes, committed: false }
    tail.add(reservation)
    return () => {
      tail.remove(reservation)
      scheduler.release(record.id)
    }
  }

  /** For an officer's or a node's attempt. If it is kept waiting, whoever stalls it is barred from that key. */
  guard(record: AttemptRecord, caller: Standing): void {
    const { attempts, tail, clock, time, timing } = this.parts
    clock.after(timing.takeoverMs, () => {
      if (!record.task) return
      this.guard(record, caller)
      const { heldOn } = record.task
      const blocker = heldOn && tail.blockerOf(heldOn, record.id)
      const isStalled = blocker && timeOf(blocker.id) < (time.nowUs() ?? 0) - timing.takeoverMs * 1000
      const staller = isStalled && this.#callerOf(attempts.get(blocker.id)!)
      if (!staller) return
      const nowUs = clock.monotonicUs()
      for (const [name, { untilUs }] of this.#bars) if (untilUs <= nowUs) this.#bars.delete(name)
      const name = `${staller.member} ${heldOn}`
      // A member's own callers may not take a bar over, and so lift it by committing.
      if (this.#bars.has(name) && caller.member === staller.member) return
      const { transactionId } = record.contents!
      this.#bars.set(name, { transactionId, untilUs: nowUs + BAR_TAKEOVERS * timing.takeoverMs * 1000 })
    })
  }

  isBarred({ member }: Standing, key: string, transactionId: Hex): boolean {
    const bar = this.#bars.size > 0 ? this.#bars.get(`${member} ${key}`) : undefined
    return bar !== undefined && bar.transactionId !== transactionId && this.parts.clock.monotonicUs() < bar.untilUs
  }

  committed(transactionId: Hex): void {
    for (const [name, bar] of this.#bars) if (bar.transactionId === transactionId) this.#bars.delete(name)
  }

  #callerOf({ contents }: AttemptRecord): Standing | undefined {
    const { executor, tail, committee } = this.parts
    return contents && executor.standing(contents.attempt.intent.caller, new View(tail, '~', [], false), committee)
  }
}

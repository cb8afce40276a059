import type { AttemptId } from '@psephos/core'
import type { Cancel } from '../host.js'
import type { Parts } from '../replica/parts.js'
import { Finisher, type FinisherHost } from './finisher.js'
import { turnOf } from './turns.js'

/** Finishes the attempts that hold this replica up: those that others wait on, and those that a seal needs. */
export class Recovery {
  readonly #finishers = new Map<AttemptId, Finisher>()
  readonly #watches = new Map<AttemptId, Cancel>()
  readonly #host: FinisherHost

  constructor(private readonly parts: Parts) {
    this.#host = {
      clock: parts.clock,
      verifier: parts.verifier,
      send: (member, message) => parts.send(parts.linkTo(member), message),
      responsivenessOf: (member) => (parts.linkTo(member) ? 'prompt' : 'down'),
      onEquivocation: (proof) => parts.decisions.accuse(proof),
    }
  }

  finisherOf(id: AttemptId): Finisher | undefined {
    return this.#finishers.get(id)
  }

  /** Something waits on this prepared attempt. Its own driver gets until the takeover timeout. */
  watch(id: AttemptId): void {
    const { attempts, clock, timing, scheduler } = this.parts

    if (this.#watches.has(id) || this.#finishers.has(id)) return
    const record = attempts.get(id)!
    const preparedMsAgo = record.unreserve ? 0 : (clock.monotonicUs() - record.preparedAtUs) / 1000
    const takeOver = (): void => {
      if (record.unreserve) {
        this.#watches.delete(id)
        return record.endReservation()
      }
      for (const { id: attempt } of scheduler.heldBy(id)) {
        for (const [link, role] of attempts.get(attempt)?.waiting ?? []) {
          if (role === 'driver') this.parts.send(link, { type: 'held', attempt, by: id })
        }
      }
      this.finish(id, timing.takeoverMs / 2)
    }
    this.#watches.set(id, clock.after(Math.max(0, timing.takeoverMs - preparedMsAgo), takeOver))
  }

  /** Members take turns to begin, so that as a rule one does the work and tells the rest. */
  finish(id: AttemptId, turnMs: number): void {
    const { committee, timing, key } = this.parts
    const connected = committee.members.filter((member) => this.parts.linkTo(member.key))
    this.#beginAfter(id, Math.min(turnOf(key, id, connected, timing), committee.quorums.oneCorrect) * turnMs)
  }

  /** The attempt is decided, or sealed past. */
  end(id: AttemptId): void {
    if (this.#watches.size + this.#finishers.size === 0) return
    this.#watches.get(id)?.()
    this.#watches.delete(id)
    this.#finishers.get(id)?.stop()
    this.#finishers.delete(id)
  }

  endThrough(last: AttemptId): void {
    for (const id of [...this.#watches.keys(), ...this.#finishers.keys()]) if (id <= last) this.end(id)
  }

  stop(): void {
    this.endThrough('~')
  }

  #beginAfter(id: AttemptId, delayMs: number): void {
    this.#watches.get(id)?.()
    this.#watches.set(
      id,
      this.parts.clock.after(delayMs, () => this.#begin(id)),
    )
  }

  #begin(id: AttemptId): void {
    const { attempts, committee, clock, closer, timing, counters, decisions } = this.parts
    this.#watches.delete(id)
    const record = attempts.get(id)
    if (record?.certificate || this.#finishers.has(id)) return
    // Someone else is well into its fallback. Later views last longer than this wait, so no one can draw it out.
    const { statement, enteredViewUs = 0 } = record?.logged ?? {}
    const waitMs = statement?.current ? timing.takeoverMs - (clock.monotonicUs() - enteredViewUs) / 1000 : 0
    if (waitMs > 0) return this.#beginAfter(id, waitMs)
    counters.recoveries++
    const contents = record && record.timeUs > closer.closedUs ? (record.contents?.attempt ?? null) : null
    const finisher = new Finisher(this.#host, {
      attempt: id,
      committee,
      request: { type: 'finish', attempt: id, contents },
      resendMs: timing.takeoverMs,
      patienceMs: timing.takeoverMs / 5,
      done: (certificate) => {
        attempts.ensure(id, this.parts.room.own)
        decisions.learn(this.parts.key, certificate)
        this.parts.broadcast({ type: 'decided', certificate })
      },
    })
    this.#finishers.set(id, finisher)
  }
}

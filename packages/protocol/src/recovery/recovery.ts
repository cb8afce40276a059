import { certificateFor, isHome, spanOf, type AttemptId, type Certificate } from '@psephos/core'
import type { Cancel } from '../host.js'
import type { Context } from '../context.js'
import type { Promises } from '../storage/promises.js'
import type { Scheduler } from '../state/scheduler.js'
import type { Room } from '../admission/room.js'
import type { Attempts } from '../voting/attempts.js'
import type { Equivocations } from '../voting/equivocations.js'
import type { Decisions } from '../voting/decisions.js'
import type { DecisionLog } from './decision-log.js'
import { LATEST } from '../state/versions.js'
import { queue } from '../voting/life.js'
import { Finisher, type FinisherHost } from './finisher.js'
import { turnOf } from './leaders.js'

interface Needs extends Context {
  promises: Pick<Promises, 'closedUs'>
  scheduler: Pick<Scheduler, 'heldBy'>
  room: Pick<Room, 'own'>
  attempts: Pick<Attempts, 'get' | 'enter' | 'ensure'>
  equivocations: Pick<Equivocations, 'accuse'>
  decisions: Pick<Decisions, 'learn'>
  decisionLog: Pick<DecisionLog, 'loggedOf'>
}

/** Finishes the attempts that hold this replica up: those that others wait on, and those that a seal needs. */
export class Recovery {
  readonly #finishers = new Map<AttemptId, Finisher>()
  readonly #watches = new Map<AttemptId, Cancel>()
  readonly #host: FinisherHost

  constructor(private readonly needs: Needs) {
    this.#host = {
      clock: needs.clock,
      verifier: needs.verifier,
      send: (member, message) => needs.peers.sendTo(member, message),
      responsivenessOf: (member) => (needs.peers.linkTo(member) ? 'prompt' : 'down'),
      onEquivocation: (proof) => needs.equivocations.accuse(proof),
    }
  }

  finisherOf(id: AttemptId): Finisher | undefined {
    return this.#finishers.get(id)
  }

  /** Something waits on this attempt's writes. Its own driver, or its reservation, gets until the takeover timeout. */
  watch(id: AttemptId): void {
    const { attempts, clock, timing, scheduler } = this.needs
    if (this.#watches.has(id) || this.#finishers.has(id)) return
    const record = attempts.get(id)!
    const preparedMsAgo = 'sinceUs' in record.own ? (clock.monotonicUs() - record.own.sinceUs) / 1000 : 0
    const takeOver = (): void => {
      const { own } = record
      if (own.stage === 'queued' && own.reservation) {
        this.#watches.delete(id)
        return attempts.enter(record, queue(own, own.contents, own.task))
      }
      for (const { id: attempt } of scheduler.heldBy(id)) {
        for (const [link, role] of attempts.get(attempt)?.waiting ?? []) {
          if (role === 'driver') this.needs.peers.send(link, { type: 'held', attempt, by: id })
        }
      }
      this.finish(id, timing.takeoverMs / 2)
    }
    this.#watches.set(id, clock.after(Math.max(0, timing.takeoverMs - preparedMsAgo), takeOver))
  }

  /** Members take turns to begin, so that as a rule one does the work and tells the rest. */
  finish(id: AttemptId, turnMs: number): void {
    const { timing, peers } = this.needs
    const connected = peers.committee.members.filter((member) => this.needs.peers.linkTo(member.key))
    this.#beginAfter(
      id,
      Math.min(turnOf(peers.key, id, connected, timing), peers.committee.quorums.oneCorrect) * turnMs,
    )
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
    this.endThrough(LATEST)
  }

  #beginAfter(id: AttemptId, delayMs: number): void {
    this.#watches.get(id)?.()
    this.#watches.set(
      id,
      this.needs.clock.after(delayMs, () => this.#begin(id)),
    )
  }

  #begin(id: AttemptId): void {
    const { attempts, clock, promises, timing, counters, decisions, decisionLog, peers } = this.needs
    this.#watches.delete(id)
    const record = attempts.get(id)
    if (record?.certificate || this.#finishers.has(id)) return
    // Someone else is well into its fallback. Later views last longer than this wait, so no one can draw it out.
    const { statement, enteredViewUs = 0 } = decisionLog.loggedOf(id) ?? {}
    const waitMs = statement?.current ? timing.takeoverMs - (clock.monotonicUs() - enteredViewUs) / 1000 : 0
    if (waitMs > 0) return this.#beginAfter(id, waitMs)
    counters.recoveries++
    const contents = record && record.timeUs > promises.closedUs ? (record.contents?.attempt ?? null) : null
    const finisher = new Finisher(this.#host, {
      attempt: id,
      committee: peers.committee,
      request: { type: 'finish', attempt: id, contents },
      reachOf: () => ({
        ask: (member) => peers.sendTo(member, { type: 'finish', attempt: id, contents: null }),
        responsivenessOf: this.#host.responsivenessOf,
      }),
      resendMs: timing.takeoverMs,
      patienceMs: timing.takeoverMs / 5,
      done: (certificate) => {
        attempts.ensure(id, this.needs.room.own)
        decisions.learn(this.needs.peers.key, certificate)
        this.needs.peers.broadcast({ type: 'decided', certificate })
        this.#tellGuests(certificate)
      },
    })
    this.#finishers.set(id, finisher)
  }

  #tellGuests(decided: Certificate): void {
    const { peers, verifier } = this.needs
    if (!isHome(decided.attempt, verifier.network)) return
    for (const { network } of spanOf(decided.attempt).slice(1)) {
      const message = { type: 'decided', certificate: certificateFor(network, decided) } as const
      for (const { key } of verifier.shards.get(network)?.current.members ?? []) peers.sendTo(key, message)
    }
  }
}

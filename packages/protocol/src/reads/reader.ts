import {
  callCodec,
  decode,
  encode,
  hash,
  hashHex,
  idAfter,
  LIMITS,
  Malformed,
  outcomeCodec,
  type Hash,
  type Hex,
} from '@psephos/core'
import { Inadmissible, type Standing } from '../execution/executor.js'
import type { Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import type { Task } from '../state/scheduler.js'
import { View } from '../state/view.js'
import { isEpochOver, notEnrolled } from '../voting/execute.js'
import { hashAnswer, hashRead, type Answer, type MessageOf } from '../wire/messages.js'

const RETRY_AFTER_MS = 100

export interface ServiceRequest {
  body: string
  caller: Standing
  key: Hex
  /** The timestamp that the client gave every member. */
  timeUs: number
  /** The replica's parts, for reading only. */
  parts: Parts
}

/**
 * A kind of read other than a query. The caller is enrolled; what more it needs is the service's to check. It replies
 * exactly once, at once or later, or throws `Inadmissible` or `Malformed`.
 */
export type ReadService = (request: ServiceRequest, reply: (answer: Answer) => void) => void

type Ask = MessageOf<'ask'> & { id: Hash; link: Link }

/** Answers signed reads. A query is an attempt's first two steps, with no fsync (docs/protocol.md, "Reads"). */
export class Reader {
  #pending = 0

  constructor(
    private readonly parts: Parts,
    private readonly services: Readonly<Record<string, ReadService>>,
  ) {}

  ask(link: Link, message: MessageOf<'ask'>): void {
    const { verifier, committee, readiness, time, clock, timing, capacity, refuse } = this.parts
    const { read, byCaller, epoch, timeUs } = message
    const id = hashRead(verifier.network, read)
    if (byCaller.statement.id !== id || !verifier.isSignedBy(byCaller, read.caller)) {
      return refuse(link, id, 'signature', 'not signed by its caller, for this network')
    }
    const nowUs = time.nowUs() ?? clock.nowUs()
    if (read.deadlineUs < nowUs || read.deadlineUs > nowUs + 2 * LIMITS.deadlineMs * 1000) {
      return refuse(link, id, 'stale', 'its deadline has passed, or is too distant')
    }
    if (epoch !== committee.epoch) return refuse(link, id, 'stale', `this is epoch ${committee.epoch}`)
    if (this.#pending >= capacity.pendingReads) return refuse(link, id, 'overloaded', 'too many reads', RETRY_AFTER_MS)
    const isQuery = read.topic === 'query'
    if (readiness.isLost || (isQuery && (!readiness.maySign || readiness.isBehind))) {
      return refuse(link, id, 'not-ready', readiness.obstacle!, RETRY_AFTER_MS)
    }
    const earlyMs = (timeUs - nowUs) / 1000
    if (earlyMs > timing.aheadMs)
      return refuse(link, id, 'ahead', "the timestamp is ahead of this node's time", earlyMs)

    const { gate } = this.parts
    const fullness = this.#pending / capacity.pendingReads
    const admission = gate.admit({
      link,
      kind: 'reads',
      key: read.caller,
      timeUs: nowUs,
      length: read.body.length,
      fullness,
    })
    if (admission.type === 'refuse') return refuse(link, id, admission.why, admission.detail, admission.retryAfterMs)

    this.#pending++
    const ask = { ...message, id, link }
    if (!isQuery) return this.#serve(ask)
    const shed = (): void => {
      this.#pending--
      refuse(link, id, 'overloaded', 'other callers are waiting for their share', RETRY_AFTER_MS)
    }
    const task: Task = {
      id: idAfter(timeUs),
      prefetches: [],
      heldOn: undefined,
      ended: false,
      run: gate.metered(admission.account, earlyMs * 1000, () => this.#query(ask, task), shed),
    }
    // Marks in the future would abort writers that are on time.
    if (earlyMs > 1) clock.after(earlyMs, () => this.parts.scheduler.add(task))
    else this.parts.scheduler.add(task)
  }

  #query(ask: Ask, task: Task): void {
    const { tail, archive, executor, committee, marks, promises, counters, timing } = this.parts
    const { read, timeUs, id } = ask
    const view = new View(tail, task.id, task.prefetches)
    if (timeUs <= archive.sealed.throughUs || ask.epoch !== committee.epoch || isEpochOver(this.parts, view)) {
      this.#pending--
      return this.parts.refuse(ask.link, id, 'stale', 'its time is sealed, or its epoch is over')
    }
    this.#guarded(ask, () => {
      const request = {
        id: hashHex(id),
        caller: read.caller,
        calls: [decode(callCodec, read.body)],
        timeMs: Math.floor(timeUs / 1000),
        committee,
      }
      const outcome = executor.query(request, this.#standing(read.caller, view), view)
      view.leaveMarks(marks)
      // The lease runs ahead, so that few queries wait for an fsync. After a restart, commit votes wait for it to pass.
      if (timeUs > promises.current.leaseUs) promises.make({ leaseUs: timeUs + timing.windowMs * 1000 })
      counters.queries++
      const basis = hash(`basis ${id}${JSON.stringify(view.basis())}`)
      this.#reply(ask, { type: 'body', body: encode(outcomeCodec, outcome), basis })
    })
  }

  #serve(ask: Ask): void {
    const { parts } = this
    const { topic, body, caller: key } = ask.read
    this.#guarded(ask, () => {
      const caller = this.#standing(key, new View(parts.tail, '~', [], false))
      const service = Object.hasOwn(this.services, topic) ? this.services[topic]! : undefined
      if (!service) throw new Inadmissible('invalid', `this node serves no read named "${topic}"`)
      service({ body, caller, key, timeUs: ask.timeUs, parts }, (answer) => parts.later(() => this.#reply(ask, answer)))
    })
  }

  #standing(key: Hex, view: View): Standing {
    const caller = this.parts.executor.standing(key, view, this.parts.committee)
    if (!caller) throw new Inadmissible('unauthorized', notEnrolled(key))
    return caller
  }

  #guarded(ask: Ask, action: () => void): void {
    try {
      action()
    } catch (thrown) {
      const error = thrown instanceof Malformed ? new Inadmissible('invalid', thrown.message) : thrown
      if (!(error instanceof Inadmissible)) throw error
      this.#reply(ask, { type: 'error', code: error.code, message: error.message, path: error.path ?? '' })
    }
  }

  #reply({ link, id, timeUs }: Ask, answer: Answer): void {
    this.#pending--
    const byMember = this.parts.sign({ type: 'answer', read: id, timeUs, hash: hashAnswer(answer) })
    this.parts.send(link, { type: 'answer', answer, byMember })
  }
}

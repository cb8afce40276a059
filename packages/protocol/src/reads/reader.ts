import {
  callCodec,
  decode,
  encode,
  hash,
  hashHex,
  idAfter,
  isGrantInForce,
  isOverseer,
  LIMITS,
  Malformed,
  outcomeCodec,
  type Hash,
  type Hex,
} from '@psephos/core'
import { Inadmissible, type Principal, type Executor } from '../execution/executor.js'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import type { Versions } from '../state/versions.js'
import type { Marks } from '../state/marks.js'
import type { CommittedState } from '../state/committed-state.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Gate } from '../admission/gate.js'
import type { Readiness } from '../voting/readiness.js'
import { Prefetches } from '../state/prefetch.js'
import type { Task, Scheduler } from '../state/scheduler.js'
import { Workspace } from '../state/workspace.js'
import { notEnrolled } from '../voting/execute.js'
import { hashAnswer, hashRead, RETRY_AFTER_MS, type Answer, type MessageOf } from '../wire/messages.js'
import { isAskedByCaller, UNGRANTED } from '../wire/granted-reads.js'
import type { LedgerReader } from './ledger-reader.js'

export interface ServiceRequest {
  body: string
  caller: Principal
  key: Hex
  /** The timestamp that the client gave every member. */
  timeUs: number
  ledger: LedgerReader
}

/**
 * A kind of read other than a query. The caller is enrolled; what more it needs is the service's to check. It replies
 * exactly once, at once or later, or throws `Inadmissible` or `Malformed`.
 */
export type ReadService = (request: ServiceRequest, reply: (answer: Answer) => void) => void

type Ask = MessageOf<'ask'> & { id: Hash; link: Link; isOverseerLimited?: boolean }

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  promises: Pick<Promises, 'current' | 'make'>
  versions: Versions
  marks: Marks
  scheduler: Pick<Scheduler, 'add'>
  state: Pick<CommittedState, 'identify'>
  time: Pick<ReplicaTime, 'nowUs'>
  executor: Pick<Executor, 'query'>
  gate: Pick<Gate, 'admit' | 'metered'>
  readiness: Pick<Readiness, 'isLost' | 'maySign' | 'isBehind' | 'obstacle'>
  ledger: LedgerReader
}

/** Answers signed reads. A query is an attempt's first two steps, with no fsync (docs/protocol.md, "Reads"). */
export class Reader {
  #pending = 0

  constructor(
    private readonly needs: Needs,
    private readonly services: Readonly<Record<string, ReadService>>,
  ) {}

  ask(link: Link, message: MessageOf<'ask'>): void {
    const { verifier, readiness, time, clock, timing, capacity, peers } = this.needs
    const { read, grant, epoch, timeUs } = message
    const id = hashRead(verifier.network, read)
    if (!isAskedByCaller(message, id, verifier)) {
      return peers.refuse(link, id, 'signature', 'not signed or granted by its caller, for this network')
    }
    const nowUs = time.nowUs() ?? clock.nowUs()
    if (read.deadlineUs < nowUs || read.deadlineUs > nowUs + 2 * LIMITS.deadlineMs * 1000) {
      return peers.refuse(link, id, 'stale', 'its deadline has passed, or is too distant')
    }
    // The timestamp is the driver's choice, and a service answers from the present whatever it says.
    if (grant && !(isGrantInForce(grant.statement, timeUs) && isGrantInForce(grant.statement, nowUs))) {
      return peers.refuse(link, id, 'stale', 'its grant is not in force')
    }
    if (epoch !== peers.committee.epoch)
      return peers.refuse(link, id, 'stale', `this is epoch ${peers.committee.epoch}`)
    if (this.#pending >= capacity.pendingReads)
      return peers.refuse(link, id, 'overloaded', 'too many reads', RETRY_AFTER_MS)
    const isQuery = read.topic === 'query'
    if (readiness.isLost || (isQuery && (!readiness.maySign || readiness.isBehind))) {
      return peers.refuse(link, id, 'not-ready', readiness.obstacle!, RETRY_AFTER_MS)
    }
    const earlyMs = (timeUs - nowUs) / 1000
    if (earlyMs > timing.aheadMs)
      return peers.refuse(link, id, 'ahead', "the timestamp is ahead of this node's time", earlyMs)

    const { gate } = this.needs
    const fullness = this.#pending / capacity.pendingReads
    const admission = gate.admit({
      link,
      kind: 'reads',
      key: read.caller,
      timeUs: nowUs,
      length: read.body.length,
      fullness,
    })
    if (admission.type === 'refuse')
      return peers.refuse(link, id, admission.why, admission.detail, admission.retryAfterMs)

    this.#pending++
    const ask = { ...message, id, link }
    if (!isQuery) return this.#serve(ask)
    const shed = (): void => {
      this.#pending--
      peers.refuse(link, id, 'overloaded', 'other callers are waiting for their share', RETRY_AFTER_MS)
    }
    const task: Task<Prefetches> = {
      id: idAfter(timeUs),
      prefetches: new Prefetches(this.needs.versions.sealed),
      run: gate.metered(
        admission.account ? [admission.account] : [],
        earlyMs * 1000,
        () => this.#query(ask, task),
        shed,
      ),
    }
    // Marks in the future would abort writers that are on time.
    if (earlyMs > 1) clock.after(earlyMs, () => this.needs.scheduler.add(task))
    else this.needs.scheduler.add(task)
  }

  #query(ask: Ask, task: Task<Prefetches>): void {
    const { versions, archive, executor, marks, promises, counters, timing, peers } = this.needs
    const { read, timeUs, id } = ask
    const workspace = new Workspace(versions, task.id, task.prefetches)
    if (timeUs <= archive.sealed.throughUs || ask.epoch !== peers.committee.epoch || workspace.isEpochOver()) {
      this.#pending--
      return this.needs.peers.refuse(ask.link, id, 'stale', 'its time is sealed, or its epoch is over')
    }
    this.#guarded(ask, () => {
      const request = {
        id: hashHex(id),
        caller: read.caller,
        calls: [decode(callCodec, read.body)],
        timeMs: Math.floor(timeUs / 1000),
        committee: peers.committee,
      }
      const outcome = executor.query(request, this.#identify(ask, workspace), workspace)
      workspace.leaveMarks(marks)
      // The lease runs ahead, so that few queries wait for an fsync. After a restart, commit votes wait for it to pass.
      if (timeUs > promises.current.leaseUs) promises.make({ leaseUs: timeUs + timing.windowMs * 1000 })
      counters.queries++
      const basis = hash(`basis ${id}${JSON.stringify(workspace.basis())}`)
      this.#reply(ask, { type: 'body', body: encode(outcomeCodec, outcome), basis })
    })
  }

  #serve(ask: Ask): void {
    const { ledger, clock } = this.needs
    const { topic, body, caller: key } = ask.read
    this.#guarded(ask, () => {
      const caller = this.#identify(ask)
      const service = Object.hasOwn(this.services, topic) ? this.services[topic]! : undefined
      if (!service) throw new Inadmissible('invalid', `this node serves no read named "${topic}"`)
      service({ body, caller, key, timeUs: ask.timeUs, ledger }, (answer) =>
        clock.defer(() => this.#reply(ask, answer)),
      )
    })
  }

  #identify(ask: Ask, workspace?: Workspace): Principal {
    const key = ask.read.caller
    const caller = this.needs.state.identify(key, workspace)
    if (!caller) throw new Inadmissible('unauthorized', notEnrolled(key))
    const contracts = ask.grant?.statement.contracts
    if (!contracts) return caller
    ask.isOverseerLimited = isOverseer(caller)
    return { ...caller, contracts }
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

  #reply({ link, id, timeUs, isOverseerLimited }: Ask, given: Answer): void {
    const mayBeLet = isOverseerLimited && given.type === 'error' && given.code === 'unauthorized'
    const answer = mayBeLet ? { ...given, code: UNGRANTED } : given
    this.#pending--
    const byMember = this.needs.peers.sign({ type: 'answer', read: id, timeUs, hash: hashAnswer(answer) })
    this.needs.peers.send(link, { type: 'answer', answer, byMember })
  }
}

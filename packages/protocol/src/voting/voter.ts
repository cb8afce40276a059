import {
  argumentsLength,
  callsLength,
  checkAttempt,
  effectsLength,
  HIDDEN_KEY,
  idOf,
  isOverseer,
  LIMITS,
  mayReadRow,
  own,
  parseStateKey,
  timeOf,
  type Attempt,
  type AttemptId,
  type StatementOf,
} from '@psephos/core'
import { encodeExcess, isGovernor } from '../admission/quota.js'
import type { Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import type { Task } from '../state/scheduler.js'
import { Suspension } from '../state/suspension.js'
import type { Writer } from '../state/tail.js'
import { View } from '../state/view.js'
import type { AttemptRecord, Role } from './attempts.js'
import type { Condition } from './conditions.js'
import { judge, type Objection } from './execute.js'

const RETRY_AFTER_MS = 100

/** Admits attempts and casts this replica's one vote on each (docs/protocol.md, "Voting"). */
export class Voter {
  /** Read marks do not survive a restart, so no commit vote is cast at or below the latest that there may have been. */
  forgottenMarksUs = 0
  #contendedUntilUs = 0

  constructor(private readonly parts: Parts) {}

  admit(link: Link, attempt: Attempt, role: Role): void {
    const { attempts, room, readiness, replies, committee, verifier, timing, refuse } = this.parts
    const id = idOf(attempt)
    const { calls, deadlineUs } = attempt.intent
    const length = callsLength(calls)
    if (
      calls.length === 0 ||
      argumentsLength(calls) > LIMITS.argumentsLength ||
      deadlineUs - attempt.timeUs > LIMITS.deadlineMs * 1000
    ) {
      return refuse(link, id, 'too-large', 'no calls, too many characters of arguments, or too distant a deadline')
    }
    const transactionId = checkAttempt(attempt, verifier)
    if (!transactionId)
      return refuse(link, id, 'signature', 'not signed by its caller and its driver, for this network')
    if (!readiness.maySign) return refuse(link, id, 'not-ready', readiness.obstacle!, RETRY_AFTER_MS)
    if (attempts.isSealed(id)) return replies.sealed(link, role, id, transactionId)
    if (attempt.epoch !== committee.epoch) return refuse(link, id, 'stale', `this is epoch ${committee.epoch}`)

    const known = attempts.get(id)
    if (known?.vote || known?.certificate) return replies.tell(known, link, role)
    if (known && this.#isUnderWay(known)) return replies.await(known, link, role)
    const { obstacle } = readiness
    if (obstacle) return refuse(link, id, 'not-ready', obstacle, RETRY_AFTER_MS)
    const earlyUs = attempt.timeUs - this.parts.time.nowUs()! - timing.aheadMs * 1000
    if (earlyUs > 0) return refuse(link, id, 'ahead', "the timestamp is ahead of this node's time", earlyUs / 1000)

    // Quotas go by the attempt's timestamp, so that members with the same quota turn away the same attempts.
    const { timeUs, intent } = attempt
    const request = {
      link,
      kind: 'transactions',
      key: intent.caller,
      timeUs,
      length,
      fullness: room.fullness,
    } as const
    const admission = role === 'driver' ? this.parts.gate.admit(request) : this.parts.gate.forwarded(link, length)
    if (admission.type === 'refuse') return refuse(link, id, admission.why, admission.detail, admission.retryAfterMs)
    const usage = role === 'driver' ? room.forCaller(admission.account?.member) : room.forForwarded(link.remoteKey!)
    if (!usage) return refuse(link, id, 'overloaded', 'sealing is behind', RETRY_AFTER_MS)

    const record = attempts.ensure(id, usage)
    attempts.move(record, usage)
    record.contents = { attempt, transactionId }
    attempts.charge(record, length)
    replies.await(record, link, role)
    if (admission.type === 'object')
      return this.#abort(record, { reason: 'rate', detail: encodeExcess(admission.excess) })
    const task = this.#newTask(record)
    const { scheduler, clock, gate, priority } = this.parts
    record.unreserve = priority.reserve(record)
    if (admission.caller && isGovernor(admission.caller)) priority.guard(record, admission.caller)
    const earlyMs = earlyUs / 1000 + timing.aheadMs
    task.run = gate.metered(admission.account, earlyMs * 1000, task.run, () => this.abortLate(record))
    // Under contention it waits for its timestamp, so that attempts from different drivers run in one order everywhere.
    // It then leaves no mark in the future either, which a writer could not get past.
    if (earlyMs > 0 && clock.monotonicUs() < this.#contendedUntilUs)
      scheduler.addEarly(task, (run) => clock.after(earlyMs, run))
    else scheduler.add(task)
  }

  /** Someone other than the driver wants this attempt decided. */
  finish(link: Link, id: AttemptId, contents: Attempt | null): void {
    const { attempts, replies, readiness, closer } = this.parts
    if (!readiness.maySign) return
    if (attempts.isSealed(id)) return replies.sealed(link, 'helper', id)
    const known = attempts.get(id)
    if (known?.vote || known?.certificate) return replies.tell(known, link, 'helper')
    if (!this.parts.isMember(link)) return
    // Closing never aborts a conditional vote. Anything else that is closed is answered even under backpressure, or
    // sealing could never relieve it.
    if (known && this.parts.conditions.isPending(known)) replies.await(known, link, 'helper')
    else if (timeOf(id) <= closer.closedUs) {
      const record = attempts.ensureFor(link.remoteKey!, id)
      if (!record) return
      replies.await(record, link, 'helper')
      this.abortLate(record)
    } else if (contents && idOf(contents) === id) this.admit(link, contents, 'helper')
    else if (known?.task) replies.await(known, link, 'helper')
  }

  abortLate(record: AttemptRecord): void {
    this.#abort(record, { reason: 'late', path: record.task?.heldOn })
  }

  /** The conditions of its vote are met. That follows from what is on the disk already, so it needs no fsync. */
  confirm(record: AttemptRecord): void {
    this.#cast(record, commitVoteOf(record))
  }

  /** A condition of its vote has failed. */
  withdraw(record: AttemptRecord): void {
    const { attempts, journal, scheduler, counters } = this.parts
    counters.withdrawn++
    journal.append({ type: 'withdrawn', attempt: record.id })
    attempts.unprepare(record)
    record.executed = undefined
    scheduler.add(this.#newTask(record))
  }

  #isUnderWay(record: AttemptRecord): boolean {
    return record.task !== undefined || this.parts.conditions.isPending(record)
  }

  #newTask(record: AttemptRecord): Task {
    const task: Task = {
      id: record.id,
      prefetches: [],
      heldOn: undefined,
      ended: false,
      assumes: (writer) => this.parts.conditions.mayAssume(writer),
      run: () => this.#run(record, task),
    }
    return (record.task = task)
  }

  #run(record: AttemptRecord, task: Task): void {
    const { attempts, closer, scheduler, clock, timing } = this.parts
    if (record.timeUs <= Math.max(closer.closedUs, this.forgottenMarksUs)) return this.abortLate(record)
    const assumed = new Map<Writer, string>()
    const allows = (writer: Writer): boolean => !record.certificate && task.assumes!(writer)
    const verdict = judge(this.parts, record, task, { allows, made: assumed })
    const isConflict = verdict.type === 'abort' && verdict.objection.reason === 'conflict'
    if (isConflict || assumed.size > 0 || task.heldOn)
      this.#contendedUntilUs = clock.monotonicUs() + 2 * timing.idleMs * 1000
    const [assumption] = assumed
    if (assumption) record.heldOn = assumption[1]
    // Only a plain commit can be conditional. Any other verdict waits for state that is certain.
    if (assumption && !isConflict && (verdict.type !== 'commit' || verdict.executed.effects.rule)) {
      task.assumes = () => false
      throw new Suspension({ by: assumption[0], heldOn: assumption[1] })
    }
    if (verdict.type === 'pending') return verdict.onAnswer(() => this.parts.later(() => scheduler.add(task)))
    record.executed = verdict.executed
    if (verdict.executed) attempts.charge(record, effectsLength(verdict.executed.effects))
    if (isConflict) this.parts.priority.overtaken(record.contents!.transactionId, verdict.executed!.effects.writes)
    if (verdict.type === 'abort') this.#abort(record, verdict.objection)
    else this.#prepare(record, verdict.view, [...assumed.keys()])
  }

  #prepare(record: AttemptRecord, view: View, assumed: Writer[]): void {
    const { attempts, journal, marks, counters } = this.parts
    record.endTask()
    attempts.prepare(record)
    const attempt = record.id
    const prepared = { contents: record.contents!.attempt, effects: record.executed!.effects }
    if (assumed.length === 0) {
      view.leaveMarks(marks)
      const vote = commitVoteOf(record)
      journal.append({ type: 'vote', attempt, vote, prepared }, record.length)
      return this.#cast(record, vote)
    }
    counters.conditionalVotes++
    const conditions = assumed.map(({ id }): Condition => [id, attempts.get(id)!.executed!.digest])
    journal.append({ type: 'conditional', attempt, prepared, conditions }, record.length)
    this.parts.conditions.add(record, conditions, view)
  }

  #abort(record: AttemptRecord, { reason, detail = '', path = '' }: Objection): void {
    detail = detail.slice(0, LIMITS.reasonLength)
    const isStateKey = path !== '' && (reason === 'conflict' || reason === 'late')
    path = isStateKey && !this.#mayCallerRead(record, path) ? HIDDEN_KEY : path.slice(0, LIMITS.keyLength)
    const vote = { type: 'abort', attempt: record.id, reason, detail, path } as const
    this.parts.journal.append({ type: 'vote', attempt: record.id, vote, prepared: null })
    this.#cast(record, vote)
  }

  /** A vote goes to the caller, and into certificates. The key that a call touched can give away what it read. */
  #mayCallerRead({ contents }: AttemptRecord, key: string): boolean {
    const { executor, tail, committee } = this.parts
    const present = new View(tail, '~', [], false)
    const caller = executor.standing(contents!.attempt.intent.caller, present, committee)
    const [contract = '', name = ''] = key.split('/', 2)
    const table = key.startsWith('!') ? undefined : own(executor.manifest(contract, present)?.tables ?? {}, name)
    if (!caller || !table) return caller !== undefined && isOverseer(caller)
    return mayReadRow(caller, table, table.read === 'owner' ? parseStateKey(key)?.key : undefined)
  }

  #cast(record: AttemptRecord, vote: StatementOf<'commit' | 'abort'>): void {
    if (record.vote) throw new Error(`a second vote on ${record.id}`)
    record.endTask()
    record.vote = vote
    this.parts.counters[vote.type === 'commit' ? 'commitVotes' : 'abortVotes']++
    this.parts.emit({ type: 'voted', record })
    if (record.certificate) this.parts.decisions.settle(record)
    this.parts.replies.tellWaiting(record)
    if (vote.type === 'commit') this.parts.conditions.voted(record)
  }
}

function commitVoteOf({ id, executed }: AttemptRecord): StatementOf<'commit'> {
  return { type: 'commit', attempt: id, digest: executed!.digest, rule: executed!.effects.rule }
}

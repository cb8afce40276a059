import {
  argumentsLength,
  checkAttempt,
  effectsLength,
  idOf,
  LIMITS,
  timeOf,
  transactionIdOf,
  type Attempt,
  type AttemptId,
  type StatementOf,
} from '@psephos/core'
import type { Standing } from '../execution/executor.js'
import type { Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import type { Task } from '../state/scheduler.js'
import type { JournalEntry } from '../storage/journal.js'
import type { AttemptRecord, Role } from './attempts.js'
import { judge, withDigest, type Objection } from './execute.js'

const RETRY_AFTER_MS = 100

/** Admits attempts and casts this replica's one vote on each (docs/protocol.md, "Voting"). */
export class Voter {
  /** Read marks do not survive a restart, so no commit vote is cast at or below the latest that there may have been. */
  #forgottenMarksUs = 0
  #strangers = { second: 0, votes: 0 }

  constructor(private readonly parts: Parts) {}

  restore(entries: readonly JournalEntry[]): void {
    const { attempts, promises, verifier, decisionLog } = this.parts
    this.#forgottenMarksUs = promises.current.leaseUs
    for (const { statement, prepared, votes } of entries) {
      if (attempts.isSealed(statement.attempt)) continue
      const record = attempts.ensure(statement.attempt)
      if (statement.type === 'logged') decisionLog.restore(record, statement, votes)
      else record.vote = statement
      if (!prepared) continue
      const { attempt, effects } = prepared
      record.contents = { attempt, transactionId: transactionIdOf(verifier.network, attempt) }
      record.executed = withDigest(record.id, effects)
      attempts.prepare(record)
      attempts.charge(record, argumentsLength(attempt.intent.calls) + effectsLength(effects))
      this.#forgottenMarksUs = Math.max(this.#forgottenMarksUs, record.timeUs)
    }
  }

  admit(link: Link, attempt: Attempt, role: Role): void {
    const { attempts, readiness, replies, committee, verifier, timing, refuse } = this.parts
    const id = idOf(attempt)
    const { calls, deadlineUs } = attempt.intent
    const length = argumentsLength(calls)
    if (
      calls.length === 0 ||
      length > LIMITS.argumentsLength ||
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
    if (known?.task) return replies.await(known, link, role)
    const { obstacle } = readiness
    if (obstacle) return refuse(link, id, 'not-ready', obstacle, RETRY_AFTER_MS)
    if (attempts.isFull) return refuse(link, id, 'overloaded', 'sealing is behind', RETRY_AFTER_MS)
    const earlyUs = attempt.timeUs - this.parts.time.nowUs()! - timing.aheadMs * 1000
    if (earlyUs > 0) return refuse(link, id, 'ahead', "the timestamp is ahead of this node's time", earlyUs / 1000)

    const record = attempts.ensure(id)
    record.contents = { attempt, transactionId }
    attempts.charge(record, length)
    replies.await(record, link, role)
    let charged = role === 'helper'
    const admit = (caller: Standing | undefined): number => {
      const retryAfterMs = charged ? 0 : caller ? (this.parts.quota?.(caller) ?? 0) : this.#admitStranger()
      charged = true
      return retryAfterMs
    }
    const task: Task = {
      id,
      prefetches: [],
      heldOn: undefined,
      ended: false,
      run: () => this.#run(record, task, admit),
    }
    record.task = task
    this.parts.scheduler.add(task)
  }

  /** Someone other than the driver wants this attempt decided. */
  finish(link: Link, id: AttemptId, contents: Attempt | null): void {
    const { attempts, replies, readiness, closer } = this.parts
    if (!readiness.maySign) return
    if (attempts.isSealed(id)) return replies.sealed(link, 'helper', id)
    const known = attempts.get(id)
    if (known?.vote || known?.certificate) return replies.tell(known, link, 'helper')
    if (!this.parts.isMember(link)) return
    // What is closed is answered even under backpressure, or sealing could never relieve it.
    if (timeOf(id) <= closer.closedUs) {
      const record = attempts.ensure(id)
      replies.await(record, link, 'helper')
      this.abortLate(record)
    } else if (contents && idOf(contents) === id) this.admit(link, contents, 'helper')
    else if (known?.task) replies.await(known, link, 'helper')
  }

  abortLate(record: AttemptRecord): void {
    this.#abort(record, { reason: 'late', path: record.task?.heldOn })
  }

  #run(record: AttemptRecord, task: Task, admit: (caller: Standing | undefined) => number): void {
    const { attempts, closer, scheduler, marks } = this.parts
    if (record.timeUs <= Math.max(closer.closedUs, this.#forgottenMarksUs)) return this.abortLate(record)
    const verdict = judge(this.parts, record, task.prefetches, admit)
    switch (verdict.type) {
      case 'refuse':
        return this.#turnAway(record, verdict.retryAfterMs)
      case 'pending':
        return verdict.onAnswer(() => this.parts.later(() => scheduler.add(task)))
      case 'abort':
        record.executed = verdict.executed
        if (verdict.executed) attempts.charge(record, effectsLength(verdict.executed.effects))
        return this.#abort(record, verdict.objection)
      case 'commit': {
        const { effects, digest } = (record.executed = verdict.executed)
        verdict.view.leaveMarks(marks)
        attempts.charge(record, effectsLength(effects))
        attempts.prepare(record)
        this.parts.counters.commitVotes++
        const prepared = { attempt: record.contents!.attempt, effects }
        this.#cast(record, { type: 'commit', attempt: record.id, digest, rule: effects.rule }, prepared)
      }
    }
  }

  #abort(record: AttemptRecord, { reason, detail = '', path = '' }: Objection): void {
    this.parts.counters.abortVotes++
    detail = detail.slice(0, LIMITS.reasonLength)
    path = path.slice(0, LIMITS.keyLength)
    this.#cast(record, { type: 'abort', attempt: record.id, reason, detail, path }, null)
  }

  #cast(record: AttemptRecord, vote: StatementOf<'commit' | 'abort'>, prepared: JournalEntry['prepared']): void {
    if (record.vote) throw new Error(`a second vote on ${record.id}`)
    record.endTask()
    record.vote = vote
    this.parts.journal.append({ statement: vote, prepared, votes: [] }, record.length)
    this.parts.emit({ type: 'voted', record })
    if (record.certificate) this.parts.decisions.settle(record)
    this.parts.replies.tellWaiting(record)
  }

  #turnAway(record: AttemptRecord, retryAfterMs: number): void {
    for (const [link] of record.waiting.splice(0)) {
      this.parts.refuse(link, record.id, 'rate', 'the caller is over its quota', retryAfterMs)
    }
    record.endTask()
    if (record.certificate) this.parts.decisions.settle(record)
    else if (!record.logged) this.parts.attempts.forget(record)
  }

  #admitStranger(): number {
    const second = Math.floor(this.parts.clock.monotonicUs() / 1e6)
    if (second !== this.#strangers.second) this.#strangers = { second, votes: 0 }
    return ++this.#strangers.votes > this.parts.capacity.strangerVotesPerSecond ? 1000 : 0
  }
}

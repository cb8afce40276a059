import { effectsLength, HIDDEN_KEY, LIMITS } from '@psephos/core'
import type { Context } from '../context.js'
import type { Journal } from '../storage/journal.js'
import type { Promises } from '../storage/promises.js'
import type { Marks } from '../state/marks.js'
import type { CommittedState } from '../state/committed-state.js'
import type { Attempts } from './attempts.js'
import type { Replies } from './replies.js'
import type { Priority } from './priority.js'
import type { Evaluator } from './evaluator.js'
import type { Decisions } from './decisions.js'
import { Prefetches } from '../state/prefetch.js'
import type { Task, Scheduler } from '../state/scheduler.js'
import { Suspension } from '../state/suspension.js'
import type { Writer, Versions } from '../state/versions.js'
import type { Workspace } from '../state/workspace.js'
import type { Condition, ConditionalVotes } from './conditional-votes.js'
import type { VotingEvent } from './events.js'
import type { Objection } from './execute.js'
import * as life from './life.js'
import type { AttemptRecord } from './record.js'

interface Needs extends Context {
  journal: Pick<Journal, 'append'>
  promises: Pick<Promises, 'closedUs'>
  versions: Pick<Versions, 'sealed'>
  marks: Marks
  scheduler: Pick<Scheduler, 'addEarly' | 'add'>
  state: Pick<CommittedState, 'mayRead'>
  attempts: Pick<Attempts, 'enter' | 'charge' | 'install' | 'get'>
  replies: Pick<Replies, 'tellWaiting'>
  priority: Pick<Priority, 'overtaken'>
  conditionalVotes: Pick<ConditionalVotes, 'mayAssume' | 'add' | 'voted'>
  evaluator: Pick<Evaluator, 'evaluate'>
  decisions: Pick<Decisions, 'settle'>
  emit(event: VotingEvent): void
}

/** Casts this replica's one vote on each attempt (docs/protocol.md, "Voting"). */
export class Voter {
  /** Read marks do not survive a restart, so no commit vote is cast at or below the latest that there may have been. */
  forgottenMarksUs = 0
  #contendedUntilUs = 0

  constructor(private readonly needs: Needs) {}

  /** The task runs once it is scheduled. */
  queue(record: AttemptRecord, contents: life.Contents, reservation?: Writer): Task {
    const { attempts, versions, conditionalVotes } = this.needs
    const task: Task<Prefetches> = {
      id: record.id,
      prefetches: new Prefetches(versions.sealed),
      heldOn: undefined,
      ended: false,
      assumes: (writer) => conditionalVotes.mayAssume(writer),
      run: () => this.#run(record),
    }
    attempts.enter(record, life.queue(record.at('named'), contents, task, reservation))
    return task
  }

  /**
   * Under contention an attempt waits for its timestamp, so that attempts from different drivers run in one order
   * everywhere. It then leaves no mark in the future either, which a writer could not get past.
   */
  schedule(task: Task, earlyMs: number): void {
    const { scheduler, clock } = this.needs
    if (earlyMs > 0 && clock.monotonicUs() < this.#contendedUntilUs)
      scheduler.addEarly(task, (run) => clock.after(earlyMs, run))
    else scheduler.add(task)
  }

  object(record: AttemptRecord, { reason, detail = '', path = '' }: Objection, executed?: life.Executed): void {
    const { attempts, journal, state } = this.needs
    const own = record.at('named', 'queued')
    // A vote goes to the caller, and into certificates. The key that a call touched can give away what it read.
    const isStateKey = path !== '' && (reason === 'conflict' || reason === 'late')
    path =
      isStateKey && !state.mayRead(own.contents!.attempt.intent.caller, path)
        ? HIDDEN_KEY
        : path.slice(0, LIMITS.keyLength)
    const vote = {
      type: 'abort',
      attempt: record.id,
      reason,
      detail: detail.slice(0, LIMITS.reasonLength),
      path,
    } as const
    journal.append({ type: 'vote', attempt: record.id, vote, prepared: null })
    attempts.enter(record, life.object(own, vote, executed))
    this.#announce(record)
  }

  abortLate(record: AttemptRecord): void {
    const { own } = record
    this.object(record, { reason: 'late', path: own.stage === 'queued' ? own.task.heldOn : undefined })
  }

  /** The conditions of its vote are met. That follows from what is on the disk already, so it needs no fsync. */
  confirm(record: AttemptRecord): void {
    const own = record.at('conditional')
    this.needs.attempts.enter(record, life.prepare(own, own))
    this.#announce(record)
  }

  /** A condition of its vote has failed. */
  withdraw(record: AttemptRecord): void {
    const { attempts, journal, scheduler, counters } = this.needs
    const own = record.at('conditional')
    counters.withdrawn++
    journal.append({ type: 'withdrawn', attempt: record.id })
    attempts.enter(record, life.withdraw(own))
    scheduler.add(this.queue(record, own.contents))
  }

  #run(record: AttemptRecord): void {
    const { attempts, promises, evaluator, priority, scheduler, clock, timing } = this.needs
    const queued = record.at('queued')
    const { task, contents } = queued
    if (record.timeUs <= Math.max(promises.closedUs, this.forgottenMarksUs)) return this.abortLate(record)
    const assumed = new Map<Writer, string>()
    const allows = (writer: Writer): boolean => !record.certificate && task.assumes!(writer)
    const result = evaluator.evaluate(queued, { allows, made: assumed })
    const isConflict = result.type === 'abort' && result.objection.reason === 'conflict'
    if (isConflict || assumed.size > 0 || task.heldOn)
      this.#contendedUntilUs = clock.monotonicUs() + 2 * timing.idleMs * 1000
    const [assumption] = assumed
    if (assumption) record.heldOn = assumption[1]
    // Only a plain commit can be conditional. Anything else waits for state that is certain.
    if (assumption && !isConflict && (result.type !== 'commit' || result.executed.effects.rule)) {
      task.assumes = () => false
      throw new Suspension({ by: assumption[0], heldOn: assumption[1] })
    }
    if (result.type === 'pending') return result.onAnswer(() => clock.defer(() => scheduler.add(task)))
    if (result.executed) attempts.charge(record, effectsLength(result.executed.effects))
    if (isConflict) priority.overtaken(contents.transactionId, result.executed!.effects.writes)
    if (result.type === 'abort') this.object(record, result.objection, result.executed)
    else this.#prepare(record, result.executed, result.workspace, [...assumed.keys()])
  }

  #prepare(record: AttemptRecord, executed: life.Executed, workspace: Workspace, assumed: Writer[]): void {
    const { attempts, journal, marks, conditionalVotes, counters } = this.needs
    const { id: attempt, length } = record
    const queued = record.at('queued')
    const installed = attempts.install(attempt, queued.contents, executed)
    const prepared = { contents: queued.contents.attempt, effects: executed.effects }
    if (assumed.length === 0) {
      const next = life.prepare(queued, installed)
      attempts.enter(record, next)
      workspace.leaveMarks(marks)
      journal.append({ type: 'vote', attempt, vote: next.vote, prepared }, length)
      return this.#announce(record)
    }
    counters.conditionalVotes++
    attempts.enter(record, life.prepareConditionally(queued, installed))
    const conditions = assumed.map(({ id }): Condition => [id, attempts.get(id)!.executed!.digest])
    journal.append({ type: 'conditional', attempt, prepared, conditions }, length)
    conditionalVotes.add(record, conditions, workspace)
  }

  #announce(record: AttemptRecord): void {
    const { decisions, replies, conditionalVotes, counters, emit } = this.needs
    const isCommit = record.own.stage === 'prepared'
    counters[isCommit ? 'commitVotes' : 'abortVotes']++
    emit({ type: 'voted', record })
    if (record.life.stage === 'certified') decisions.settle(record, record.life)
    replies.tellWaiting(record)
    if (isCommit) conditionalVotes.voted(record)
  }
}

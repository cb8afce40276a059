import { effectsLength, HIDDEN_KEY, listedBy, isStrict } from '@psephos/core'
import type { Context } from '../context.js'
import type { Journal } from '../storage/journal.js'
import type { Promises } from '../storage/promises.js'
import type { Marks } from '../state/marks.js'
import type { CommittedState } from '../state/committed-state.js'
import type { Attempts } from './attempts.js'
import type { Replies } from './replies.js'
import type { Evaluator } from './evaluator.js'
import type { Decisions } from './decisions.js'
import { Prefetches } from '../state/prefetch.js'
import type { Task, Scheduler } from '../state/scheduler.js'
import { Suspension } from '../state/suspension.js'
import type { Writer, Versions } from '../state/versions.js'
import type { Workspace } from '../state/workspace.js'
import type { Condition, ConditionalVotes } from './conditional-votes.js'
import type { VotingEvent } from './events.js'
import * as life from './life.js'
import type { AttemptRecord } from './record.js'
import { voteAgainst, type Objection } from './votes.js'

interface Needs extends Context {
  journal: Pick<Journal, 'append'>
  promises: Pick<Promises, 'closedUs'>
  versions: Pick<Versions, 'sealed'>
  marks: Marks
  scheduler: Pick<Scheduler, 'addEarly' | 'add'>
  state: Pick<CommittedState, 'mayRead'>
  attempts: Pick<Attempts, 'enter' | 'charge' | 'install' | 'get'>
  replies: Pick<Replies, 'tellWaiting'>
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
    const task: life.AttemptTask = {
      id: record.id,
      prefetches: new Prefetches(versions.sealed),
      heldOn: undefined,
      waitsFor: [],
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

  object(record: AttemptRecord, objections: readonly Objection[], executed?: life.Executed): void {
    const { attempts, journal, state } = this.needs
    const own = record.at('named', 'queued')
    const attempt = own.contents?.attempt
    // A vote goes to the caller, and into certificates. The key that a call touched can give away what it read.
    const isHidden = ({ reason, path, index = 0 }: Objection): boolean => {
      if (!path || (reason !== 'conflict' && reason !== 'late')) return false
      const { intent, byCaller } = attempt!.intents[index]!
      return !state.mayRead(intent.caller, path, listedBy(byCaller))
    }
    const cast = voteAgainst(
      record.id,
      attempt,
      objections.map((one) => (isHidden(one) ? { ...one, path: HIDDEN_KEY } : one)),
    )
    journal.append({ type: 'vote', attempt: record.id, prepared: null, ...cast })
    attempts.enter(record, life.object(own, cast, executed))
    this.#announce(record)
  }

  /** It names the intents that kept it waiting, so that the others can go on without them. */
  abortLate(record: AttemptRecord): void {
    const { heldOn: path, waitsFor = [] } = record.own.stage === 'queued' ? record.own.task : {}
    const indices = waitsFor.length > 0 ? waitsFor : [undefined]
    this.object(
      record,
      indices.map((index) => ({ reason: 'late', path: waitsFor.length > 1 ? undefined : path, index })),
    )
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
    counters.withdrawn += record.size
    journal.append({ type: 'withdrawn', attempt: record.id })
    attempts.enter(record, life.withdraw(own))
    scheduler.add(this.queue(record, own.contents))
  }

  #run(record: AttemptRecord): void {
    const { attempts, promises, evaluator, clock, timing } = this.needs
    const queued = record.at('queued')
    const { task } = queued
    if (record.timeUs <= Math.max(promises.closedUs, this.forgottenMarksUs)) return this.abortLate(record)
    const assumed = new Map<Writer, string>()
    const allows = (writer: Writer): boolean => !record.certificate && task.assumes!(writer)
    const result = evaluator.evaluate(queued, { allows, made: assumed })
    const conflicts = result.type === 'abort' ? result.objections.filter(({ reason }) => reason === 'conflict') : []
    if (conflicts.length > 0 || assumed.size > 0 || task.heldOn)
      this.#contendedUntilUs = clock.monotonicUs() + 2 * timing.idleMs * 1000
    const [assumption] = assumed
    if (assumption) record.heldOn = assumption[1]
    // Only a plain commit can be conditional. Anything else but a conflict waits for state that is certain.
    if (assumption && conflicts.length === 0 && (result.type !== 'commit' || isStrict(result.executed.vote))) {
      task.assumes = () => false
      throw new Suspension({ by: assumption[0], heldOn: assumption[1] })
    }
    if (result.type === 'pending') return this.#awaitVoters(record, task, result.onAnswer)
    if (result.executed)
      attempts.charge(
        record,
        result.executed.effects.reduce((length, one) => length + effectsLength(one), 0),
      )
    if (result.type === 'abort') this.object(record, assumption ? conflicts : result.objections, result.executed)
    else this.#prepare(record, result.executed, result.workspace, [...assumed.keys()])
  }

  /** A slow voter holds up the intents that it is not asked about only briefly. */
  #awaitVoters(record: AttemptRecord, task: life.AttemptTask, onAnswer: (resume: () => void) => void): void {
    const { scheduler, clock, timing } = this.needs
    const giveUp = (): unknown => task.ended || this.abortLate(record)
    const cancel = task.waitsFor.length < record.size ? clock.after(timing.takeoverMs / 2, giveUp) : undefined
    onAnswer(() =>
      clock.defer(() => {
        cancel?.()
        scheduler.add(task)
      }),
    )
  }

  #prepare(record: AttemptRecord, executed: life.Executed, workspace: Workspace, assumed: Writer[]): void {
    const { attempts, journal, marks, conditionalVotes, counters } = this.needs
    const { id: attempt, length } = record
    const queued = record.at('queued')
    const installed = attempts.install(attempt, queued.contents, executed)
    const prepared = { attempt: queued.contents.attempt, effects: executed.effects }
    if (assumed.length === 0) {
      const next = life.prepare(queued, installed)
      attempts.enter(record, next)
      workspace.leaveMarks(marks)
      journal.append({ type: 'vote', attempt, vote: next.vote, prepared }, length)
      return this.#announce(record)
    }
    counters.conditionalVotes += record.size
    attempts.enter(record, life.prepareConditionally(queued, installed))
    const conditions = assumed.map(({ id }): Condition => [id, attempts.get(id)!.executed!.vote.digest])
    journal.append({ type: 'conditional', attempt, prepared, conditions }, length)
    conditionalVotes.add(record, conditions, workspace)
  }

  #announce(record: AttemptRecord): void {
    const { decisions, replies, conditionalVotes, counters, emit } = this.needs
    const isCommit = record.own.stage === 'prepared'
    counters[isCommit ? 'commitVotes' : 'abortVotes'] += record.size
    emit({ type: 'voted', record })
    if (record.life.stage === 'certified') decisions.settle(record, record.life)
    replies.tellWaiting(record)
    if (isCommit) conditionalVotes.voted(record)
  }
}

import type { AttemptId } from '@psephos/core'
import { tableOf } from './entry.js'
import type { Prefetch } from './prefetch.js'
import { Suspension } from './suspension.js'
import type { Tail, Writer } from './tail.js'

/** A range that is fetched on a guess is given up at about this many characters. */
const AHEAD_LENGTH = 512 * 1024

/** An attempt or query that is waiting to run, or to run again. */
export interface Task {
  readonly id: AttemptId
  prefetches: Prefetch[]
  /** The key that it last waited on. */
  heldOn: string | undefined
  /** Once set, the task is never run again. */
  ended: boolean
  /** Only for an attempt: whether it may build on this undecided writer. */
  assumes?(writer: Writer): boolean
  /** One synchronous step. It may throw a `Suspension`, and must then have changed nothing. */
  run: () => void
}

interface Hooks {
  /** Runs an action inside the replica's next step. */
  later(action: () => void): void
  /** Something waits on this writer, and nothing did before. */
  onBlocking(writer: AttemptId): void
}

/** Runs tasks in timestamp order, and holds them behind undecided writes. Holds only point down, so never deadlock. */
export class Scheduler {
  #runnable: Task[] = []
  /** Those that wait for their timestamp. */
  #early: Task[] = []
  readonly #held = new Map<AttemptId, Task[]>()

  constructor(
    private readonly tail: Tail,
    private readonly hooks: Hooks,
  ) {}

  add(task: Task): void {
    this.#runnable.push(task)
  }

  /** Runs it once `onTime` calls back, or a later task runs, whichever is first: timers alone do not keep order. */
  addEarly(task: Task, onTime: (action: () => void) => void): void {
    this.#early.push(task)
    onTime(() => this.#admitThrough(task.id))
  }

  holdsAttempt(writer: AttemptId): boolean {
    return this.#held.get(writer)?.some(({ ended, assumes }) => !ended && assumes) ?? false
  }

  heldBy(writer: AttemptId): readonly Task[] {
    return this.#held.get(writer)?.filter(({ ended }) => !ended) ?? []
  }

  /** The writer is decided, or gone. */
  release(writer: AttemptId): void {
    const tasks = this.#held.get(writer)
    if (!tasks) return
    this.#held.delete(writer)
    for (const task of tasks) this.#runnable.push(task)
  }

  get isIdle(): boolean {
    return this.#runnable.length === 0
  }

  /** Runs what it can while `hasTime`, so that costly contracts cannot keep a replica from everything else. */
  drain(hasTime: () => boolean): void {
    if (this.#early.length > 0) this.#admitThrough(this.#runnable.reduce((last, { id }) => (id > last ? id : last), ''))
    const tasks = this.#runnable.sort((a, b) => (a.id < b.id ? -1 : 1))
    this.#runnable = []
    let ran = 0
    for (const task of tasks) {
      if (task.ended) continue
      if (ran++ === 0 || hasTime()) this.#run(task)
      else this.#runnable.push(task)
    }
  }

  #admitThrough(last: AttemptId): void {
    for (const task of this.#early) if (task.id <= last) this.#runnable.push(task)
    this.#early = this.#early.filter(({ id }) => id > last)
  }

  #run(task: Task): void {
    // In a queue for one key, all but the first would only execute to be held again.
    const next = task.heldOn === undefined ? undefined : this.tail.blockerOf(task.heldOn, task.id)
    if (next && !task.assumes?.(next)) return this.#hold(task, next)
    try {
      task.run()
    } catch (thrown) {
      if (!(thrown instanceof Suspension)) throw thrown
      const { cause } = thrown
      if ('prefetch' in cause) return this.#prefetch(task, cause.prefetch, cause.ahead)
      task.heldOn = cause.heldOn
      this.#hold(task, cause.by)
    }
  }

  #hold(task: Task, { id }: Writer): void {
    const tasks = this.#held.get(id)
    if (tasks) return void tasks.push(task)
    this.#held.set(id, [task])
    this.hooks.onBlocking(id)
  }

  #prefetch(task: Task, needed: Prefetch['range'], ahead: readonly Prefetch['range'][] = []): void {
    const { sealed } = this.tail
    const generationOf = ({ from }: Prefetch['range']): number => sealed.generationOf(tableOf(from))
    const fetched: Prefetch[] = []
    let awaited = 1 + ahead.length
    const fetch = (range: Prefetch['range'], maxLength?: number): void => {
      const generation = generationOf(range)
      const done = (rows: Prefetch['rows'], isWhole: boolean): void => {
        if (isWhole || range === needed) fetched.push({ range, generation, rows })
        if (--awaited > 0) return
        this.hooks.later(() => {
          task.prefetches = [...task.prefetches.filter((old) => old.generation === generationOf(old.range)), ...fetched]
          this.add(task)
        })
      }
      sealed.scan(range, done, maxLength)
    }
    fetch(needed)
    for (const range of ahead) fetch(range, AHEAD_LENGTH)
  }
}

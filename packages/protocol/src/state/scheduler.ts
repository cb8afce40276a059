import type { AttemptId } from '@psephos/core'
import type { Prefetches } from './prefetch.js'
import { Suspension } from './suspension.js'
import { LATEST, type Versions, type Writer } from './versions.js'

/** An attempt or read that is waiting to run, or to run again. */
export interface Task<Source extends RangeSource = RangeSource> {
  readonly id: AttemptId
  readonly prefetches: Source
  /** The key that it last waited on. */
  heldOn?: string | undefined
  /** Once set, the task is never run again. */
  ended?: boolean
  /** Only for an attempt: whether it may build on this undecided writer. */
  assumes?(writer: Writer): boolean
  /** One synchronous step. It may throw a `Suspension`, and must then have changed nothing. */
  run: () => void
}

export type RangeSource = Pick<Prefetches, 'fetch'>

/** Something waits on this attempt, and perhaps nothing did before. */
export type Awaited = { type: 'awaited'; attempt: AttemptId }

interface Needs {
  counters: { holds: number }
  clock: { defer(action: () => void): void }
  versions: Pick<Versions, 'blockerOf'>
  emit(event: Awaited): void
}

/** For a read that meets no undecided write, and so needs no place among the replica's attempts. */
export function runAlone<T>(prefetches: RangeSource, step: () => T): Promise<T> {
  const defer = (action: () => void): void => {
    action()
    scheduler.drain(() => true)
  }
  const scheduler = new Scheduler({
    clock: { defer },
    counters: { holds: 0 },
    versions: { blockerOf: () => undefined },
    emit() {},
  })
  return scheduler.run(LATEST, prefetches, step)
}

/** Runs tasks in timestamp order, and holds them behind undecided writes. Holds only point down, so never deadlock. */
export class Scheduler {
  #runnable: Task[] = []
  /** Those that wait for their timestamp. */
  #early: Task[] = []
  readonly #held = new Map<AttemptId, Task[]>()

  constructor(private readonly needs: Needs) {}

  /** Runs a step at a timestamp, as often as it is suspended. */
  run<T>(id: AttemptId, prefetches: RangeSource, step: () => T): Promise<T> {
    return new Promise((resolve, reject) => {
      const run = (): void => {
        try {
          resolve(step())
        } catch (thrown) {
          if (thrown instanceof Suspension) throw thrown
          reject(thrown)
        }
      }
      this.needs.clock.defer(() => this.add({ id, prefetches, run }))
    })
  }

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
    const next = task.heldOn === undefined ? undefined : this.needs.versions.blockerOf(task.heldOn, task.id)
    if (next && !task.assumes?.(next)) return this.#hold(task, next)
    try {
      task.run()
    } catch (thrown) {
      if (!(thrown instanceof Suspension)) throw thrown
      const { cause } = thrown
      if ('prefetch' in cause)
        return task.prefetches.fetch(cause.prefetch, cause.ahead ?? [], () =>
          this.needs.clock.defer(() => this.add(task)),
        )
      task.heldOn = cause.heldOn
      this.#hold(task, cause.by)
    }
  }

  #hold(task: Task, { id }: Writer): void {
    const tasks = this.#held.get(id)
    if (tasks) return void tasks.push(task)
    this.#held.set(id, [task])
    this.needs.counters.holds++
    this.needs.emit({ type: 'awaited', attempt: id })
  }
}

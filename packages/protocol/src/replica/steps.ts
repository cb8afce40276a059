import type { Clock } from '../host.js'
import { unlessDamaged } from '../storage/checksums.js'

/**
 * A replica's life is a series of steps: take what has queued, act on it, fsync, and only then speak. What arrives
 * during one step's fsync is the next step's batch, so batches need no timer.
 */
export class Steps {
  #queue: (() => void)[] = []
  #state: 'unstarted' | 'idle' | 'busy' | 'stopped' = 'unstarted'
  #wanted = false

  constructor(
    private readonly hostClock: Clock,
    /** Ends a step whose actions have run, and calls `done` once its output has left. */
    private readonly finish: (done: () => void) => void,
  ) {}

  /** The host's clock, with timers that fire inside a step. */
  get clock(): Clock {
    const { hostClock } = this
    return {
      nowUs: () => hostClock.nowUs(),
      monotonicUs: () => hostClock.monotonicUs(),
      defer: (action) => this.add(action),
      after: (delayMs, action) => {
        let cancelled = false
        const cancel = hostClock.after(delayMs, () => this.add(() => cancelled || action()))
        return () => {
          cancelled = true
          cancel()
        }
      },
    }
  }

  get isStopped(): boolean {
    return this.#state === 'stopped'
  }

  start(): void {
    if (this.#state !== 'unstarted') return
    this.#state = 'idle'
    this.wake()
  }

  stop(): void {
    this.#state = 'stopped'
    this.#queue = []
  }

  add(action: () => void): void {
    if (this.isStopped) return
    this.#queue.push(action)
    this.wake()
  }

  wake(): void {
    this.#wanted = true
    if (this.#state !== 'idle') return
    this.#state = 'busy'
    this.hostClock.defer(() => unlessDamaged(() => this.#step()))
  }

  /** Says that all that has asked for a step so far, but for queued actions, is served by the one now ending. */
  satisfy(): void {
    this.#wanted = this.#queue.length > 0
  }

  #step(): void {
    if (this.isStopped) return
    const actions = this.#queue
    this.#queue = []
    for (const action of actions) action()
    this.finish(() => {
      if (this.isStopped) return
      this.#state = 'idle'
      if (this.#wanted) this.wake()
    })
  }
}

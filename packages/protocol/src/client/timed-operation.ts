import type { Cancel } from '../host.js'
import type { Operation, ClientContext } from './context.js'

/** A transaction or a read: it is tried until it has a result or its time is up, and ends exactly once. */
export abstract class TimedOperation<Result> implements Operation {
  protected ended = false
  /** For the next try. */
  protected cancelTimer: Cancel | undefined
  #cancelDeadline: Cancel | undefined

  constructor(
    protected readonly context: ClientContext,
    private readonly done: (result: Result) => void,
  ) {
    context.operations.add(this)
  }

  abstract abandon(): void

  /** Stops the try that is under way, if any. */
  protected abstract land(): void

  protected setDeadline(afterMs: number, expire: () => void): void {
    this.#cancelDeadline = this.context.deadlines.after(afterMs, expire)
  }

  protected end(result: Result): void {
    if (this.ended) return
    this.ended = true
    this.land()
    this.#cancelDeadline?.()
    this.context.operations.delete(this)
    this.done(result)
  }
}

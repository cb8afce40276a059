import type { Clock, Operation } from '@psephos/protocol'
import type { Wait } from './wait.js'

/** What a lane uses of its `Caller`. */
interface LaneOwner {
  readonly connection: { readonly clock: Clock }
  run<Result>(wait: Wait, start: (done: (result: Result) => void) => Operation): Promise<Result>
  remainingMs(wait: Wait): number
  unavailable(wait: Wait): Error
}

/** Lets so many of one caller's reads run at once. The rest wait here, where members would refuse them. */
export class Lane {
  readonly #waiting = new Set<() => void>()

  constructor(
    private readonly caller: LaneOwner,
    private free: number,
  ) {}

  async run<T>(wait: Wait, read: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--
    else if (!(await this.#turn(wait))) throw this.caller.unavailable(wait)
    try {
      return await read()
    } finally {
      const [next] = this.#waiting
      if (next) next()
      else this.free++
    }
  }

  #turn(wait: Wait): Promise<boolean> {
    const { caller } = this
    return caller.run<boolean>(wait, (done) => {
      const end = (hasTurn: boolean): void => {
        this.#waiting.delete(begin)
        cancel()
        done(hasTurn)
      }
      const [begin, abandon] = [() => end(true), () => end(false)]
      const cancel = caller.connection.clock.after(caller.remainingMs(wait), abandon)
      this.#waiting.add(begin)
      return { abandon }
    })
  }
}

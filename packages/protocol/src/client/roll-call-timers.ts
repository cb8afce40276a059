import type { Cancel, Clock } from '../host.js'
import type { RollCall } from '../wire/roll-call.js'

const HELLO_MS = 2000
/** While something waits for members' answers. */
const EAGER_HELLO_MS = 250

/** When a driver calls the roll of its own accord. */
export class RollCallTimers {
  /** How long to leave members that are starting, or are an epoch behind, before asking again. */
  #recallMs = 1
  #cancelRecall: Cancel | undefined
  #cancelHello: Cancel | undefined

  constructor(
    private readonly clock: Clock,
    private readonly rollCall: Pick<RollCall, 'call'>,
    /** Whether something waits for members' answers. */
    private readonly isEager: () => boolean,
  ) {}

  /** Calls it regularly from now on. */
  start(): void {
    if (!this.#cancelHello) this.#keepInTouch()
  }

  /** A member's answer did not count. Asks again soon, and less soon each time. */
  recall(): void {
    if (this.#recallMs >= EAGER_HELLO_MS) return
    this.#cancelRecall ??= this.clock.after((this.#recallMs *= 2), () => {
      this.#cancelRecall = undefined
      this.rollCall.call(0)
    })
  }

  beginEpoch(): void {
    this.#recallMs = 1
  }

  stop(): void {
    this.#cancelHello?.()
    this.#cancelRecall?.()
  }

  #keepInTouch(): void {
    this.#cancelHello = this.clock.after(EAGER_HELLO_MS, () => {
      this.rollCall.call(this.isEager() ? undefined : HELLO_MS * 1000)
      this.#keepInTouch()
    })
  }
}

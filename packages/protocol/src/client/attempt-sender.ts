import type { Attempt, Hex } from '@psephos/core'
import type { Part } from '../wire/body.js'
import type { Message, Refusal } from '../wire/messages.js'
import type { ClientContext } from './context.js'
import { SMALL_LENGTH } from './uplink.js'

/** Asks members for their votes on one attempt, without filling the uplink with repeats of it. */
export class AttemptSender {
  readonly whole: Message
  readonly #stamp: Message | undefined
  /** When each member was last sent the whole attempt. */
  readonly #sentUs = new Map<Hex, number>()
  readonly #bodiless = new Set<Hex>()
  /** What was on its way with this attempt, itself included. Undefined once it is known how that fared. */
  #load: number | undefined

  constructor(
    private readonly context: ClientContext,
    attempt: Attempt,
    private readonly length: number,
    parts: readonly Part[] | undefined,
  ) {
    this.whole = { type: 'attempt', attempt }
    this.#stamp = parts && { type: 'stamp', parts, epoch: attempt.epoch, byDriver: attempt.byDriver }
    if (!parts) this.#load = context.uplink.inFlight += length
  }

  ask(member: Hex): void {
    const { context } = this
    // A few members can do without the calls. More would leave the attempt with no way to end.
    const needsWhole = this.#bodiless.size >= context.epochs.current.quorums.oneCorrect && this.#bodiless.has(member)
    if (this.#stamp && !needsWhole) return context.send(member, this.#stamp)
    if (this.length > SMALL_LENGTH) {
      const sentUs = this.#sentUs.get(member)
      if (sentUs !== undefined && !context.uplink.isClear(member, sentUs)) return context.rollCall.call()
      this.#sentUs.set(member, context.clock.monotonicUs())
    }
    context.send(member, this.whole)
  }

  refused(member: Hex, why: Refusal): void {
    if (why === 'no-body') this.#bodiless.add(member)
    else this.#sentUs.delete(member)
  }

  /** Tells the uplink how the attempt fared, if that is known. */
  end(startedUs: number, fate?: 'in time' | 'late'): void {
    const { uplink } = this.context
    if (this.#load === undefined) return
    if (fate === 'late') uplink.late(this.#load)
    else if (fate) uplink.delivered(this.#load, startedUs)
    uplink.inFlight -= this.length
    this.#load = undefined
  }
}

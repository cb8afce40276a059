import { isSignedByMember, Recent, toText, type Committee, type Epochs, type Hex, type Signed } from '@psephos/core'
import type { Cancel, Clock } from '../host.js'

/** How long before a request a roll call may have begun and still count for it, so that a busy client makes few. */
export const ROLL_CALL_LASTS_US = 250_000
const REMEMBERED_CHALLENGES = 1024

/**
 * Shows that a committee is still in office (docs/protocol.md, "Membership"): n-t of its members have signed a fresh
 * challenge under its epoch. A relay can hide a change of membership, but not forge that.
 */
export class RollCall {
  /** When each was made, by the monotonic clock. */
  readonly #challenges = new Recent<string, number>(REMEMBERED_CHALLENGES)
  /** By member, when the latest challenge that it answered was made. */
  readonly #answered = new Map<Hex, number>()
  readonly #waiting = new Set<{ askedUs: number; action(): void }>()
  #completeUs = -Infinity
  #calledUs = -Infinity

  constructor(
    private readonly clock: Clock,
    private readonly random: (length: number) => Uint8Array,
    /** Sends a new challenge to every member. */
    private readonly callAll: () => void,
  ) {}

  get isAwaited(): boolean {
    return this.#waiting.size > 0
  }

  challenge(): string {
    const challenge = toText(this.random(16), 'base64url')
    this.#challenges.set(challenge, this.clock.monotonicUs())
    return challenge
  }

  /** Calls the roll, unless it was called within this long. */
  call(unlessWithinUs = ROLL_CALL_LASTS_US / 2): void {
    const nowUs = this.clock.monotonicUs()
    if (nowUs - this.#calledUs < unlessWithinUs) return
    this.#calledUs = nowUs
    this.callAll()
  }

  /** Gives when its challenge was made, if this is a member's answer, and its newest. */
  hear(answer: Signed<'time'>, { current, verifier }: Epochs): number | undefined {
    const { signer } = answer.signature
    const madeUs = this.#challenges.get(answer.statement.challenge)
    if (madeUs === undefined || madeUs <= (this.#answered.get(signer) ?? -Infinity)) return undefined
    if (!isSignedByMember(answer, current, verifier)) return undefined
    this.count(signer, current, madeUs)
    return madeUs
  }

  /** For a member that is known to have been in this committee at that time. */
  count(member: Hex, current: Committee, atUs: number): void {
    this.#answered.set(member, atUs)
    this.#completeUs = [...this.#answered.values()].sort((a, b) => b - a)[current.quorums.live - 1] ?? -Infinity
  }

  /** Whether the committee was in office when something was asked of it. */
  covers(askedUs: number): boolean {
    return this.#completeUs >= askedUs - ROLL_CALL_LASTS_US
  }

  /** Runs `action` once `covers` holds, which it does not yet. */
  await(askedUs: number, action: () => void): Cancel {
    const waiter = { askedUs, action }
    this.#waiting.add(waiter)
    this.call()
    return () => this.#waiting.delete(waiter)
  }

  release(): void {
    for (const waiter of this.#waiting) if (this.covers(waiter.askedUs) && this.#waiting.delete(waiter)) waiter.action()
  }

  /** A new committee has yet to answer. */
  beginEpoch(): void {
    this.#answered.clear()
    this.#completeUs = this.#calledUs = -Infinity
  }
}

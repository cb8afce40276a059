import type { Hex, Timing } from '@psephos/core'
import type { Clock } from '../host.js'
import type { Bundled } from './bundled.js'

/** What an intent takes on the wire besides its calls. */
const INTENT_LENGTH = 300
/** A stamp and its certificate take as much, so there is nothing to gain by sending this ahead. */
export const SMALL_LENGTH = 1500
/** A wrong guess about a call this long would fill a slow uplink for most of its timeout. */
const LARGE_LENGTH = 64 * 1024
const FIRST_LENGTH = 8 * 1024
/** A short burst may pass faster than the link can keep up, so it vouches only for this many times its length. */
const GROWTH = 4

export function lengthOf(bundle: readonly Bundled[]): number {
  return bundle.reduce((sum, { length }) => sum + INTENT_LENGTH + length, 0)
}

/** What a driver has learned of how much it can send to every member before a timestamp grows old. */
export class Uplink {
  /** The characters of whole attempts that are on their way. */
  inFlight = 0
  /** The characters of pieces that the last upload could keep on their way. */
  uploadWindow = FIRST_LENGTH
  #capacity = FIRST_LENGTH
  /** By member, the quickest since its link opened. */
  readonly #roundTripUs = new Map<Hex, number>()
  /** By member, a time before which all that was sent to it has arrived, or never will. */
  readonly #clearUs = new Map<Hex, number>()

  constructor(
    private readonly clock: Clock,
    private readonly timing: Timing,
  ) {}

  /** Whether the bundle can travel inside its attempt. */
  carries(bundle: readonly Bundled[]): boolean {
    const length = lengthOf(bundle)
    if (length <= SMALL_LENGTH) return true
    return this.inFlight + length <= this.#capacity && bundle.every((one) => one.length <= LARGE_LENGTH)
  }

  /** This many characters have reached the members since then, or one of them if `to` names it. */
  delivered(length: number, sinceUs: number, to?: { member: Hex; among: number }): void {
    // Distance is not narrowness: a far network can take as much as a near one.
    const travelUs = to ? (this.#roundTripUs.get(to.member) ?? 0) : Math.max(0, ...this.#roundTripUs.values())
    const sendingUs = Math.max(this.clock.monotonicUs() - sinceUs - travelUs, 1) * (to?.among ?? 1)
    const factor = (this.timing.graceMs * 1000) / 2 / sendingUs
    this.#capacity = Math.max(this.#capacity, length * Math.min(factor, GROWTH))
  }

  /** This many came too late for their timestamp. */
  late(length: number): void {
    this.#capacity = Math.min(this.#capacity, length / GROWTH)
  }

  opened(member: Hex): void {
    this.#roundTripUs.delete(member)
    this.#clearUs.set(member, this.clock.monotonicUs() + 1)
  }

  /** The member has answered a roll call that was made then. */
  answered(member: Hex, sentUs: number): void {
    this.#roundTripUs.set(
      member,
      Math.min(this.clock.monotonicUs() - sentUs, this.#roundTripUs.get(member) ?? Infinity),
    )
    this.#clearUs.set(member, Math.max(sentUs, this.#clearUs.get(member) ?? 0))
  }

  /** Whether what was sent then has left the uplink, so that a repeat would not just queue behind it. */
  isClear(member: Hex, sentUs: number): boolean {
    return (this.#clearUs.get(member) ?? -Infinity) > sentUs
  }
}

import type { Hex } from '@psephos/core'
import type { Parts } from './parts.js'

/** Heartbeats take time to arrive, so a healthy clock is always a little ahead of what they show. */
const TRANSIT_ALLOWANCE_US = 100_000

export interface Heard {
  /** The peer's wall clock minus our monotonic one. */
  offsetUs: number
  atUs: number
  sealedUs: number
  /** Its own word, for operators: the protocol does not rest on it. */
  voting: boolean
}

/** What members' heartbeats say, and the time that follows from them (docs/protocol.md, "Time"). */
export class ReplicaTime {
  readonly #heard = new Map<Hex, Heard>()
  #vouchedOffsetUs: number | undefined
  #peersSealedUs = 0

  constructor(private readonly parts: Parts) {}

  hear(key: Hex, clockUs: number, sealedUs: number, voting: boolean): void {
    const atUs = this.parts.clock.monotonicUs()
    this.#heard.set(key, { offsetUs: clockUs - atUs, atUs, sealedUs, voting })
    this.recount()
  }

  heardFrom(key: Hex): Heard | undefined {
    return this.#heard.get(key)
  }

  recount(): void {
    const { f } = this.parts.committee.quorums
    const peers = this.#peers()
    // With our own clock, which bounds the result anyway, the f-th highest peer is the (f+1)-th highest member.
    this.#vouchedOffsetUs = f === 0 ? Infinity : descending(peers.map(({ offsetUs }) => offsetUs))[f - 1]
    this.#peersSealedUs = descending(peers.map(({ sealedUs }) => sealedUs))[f] ?? 0
  }

  /** Undefined until enough members have been heard. One wrong clock cannot move it into the future. */
  nowUs(): number | undefined {
    if (this.#vouchedOffsetUs === undefined) return undefined
    const { clock } = this.parts
    return Math.min(clock.nowUs(), clock.monotonicUs() + this.#vouchedOffsetUs + TRANSIT_ALLOWANCE_US)
  }

  /** A time that is no earlier than some correct member's, whatever our own clock says. */
  peersNowUs(): number {
    const { clock, committee } = this.parts
    const times = this.#peers().map(({ offsetUs }) => offsetUs + clock.monotonicUs())
    return Math.round(descending([...times, clock.nowUs()])[committee.quorums.f] ?? clock.nowUs())
  }

  get behindUs(): number {
    return Math.max(0, this.#peersSealedUs - this.parts.archive.sealed.throughUs)
  }

  /** How far a peer's clock is ahead of ours. */
  skewUs({ offsetUs }: Heard): number {
    return offsetUs + this.parts.clock.monotonicUs() - this.parts.clock.nowUs()
  }

  get isSkewed(): boolean {
    const apart = this.#peers().filter((heard) => Math.abs(this.skewUs(heard)) > this.parts.timing.graceMs * 1000)
    return apart.length > (this.parts.committee.quorums.n - 1) / 2
  }

  #peers(): Heard[] {
    return this.parts.committee.members.flatMap(({ key }) => this.#heard.get(key) ?? [])
  }
}

function descending(values: number[]): number[] {
  return values.sort((a, b) => b - a)
}

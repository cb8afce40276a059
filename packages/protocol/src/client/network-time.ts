import type { Hex } from '@psephos/core'
import type { Clock } from '../host.js'

const SAMPLES = 8

/** A replica's wall clock minus our monotonic one lies between these. */
interface Sample {
  lowUs: number
  highUs: number
}

/** The members' time, as a client sees it. Its own clock may be wrong by any amount, and so may f of theirs. */
export class NetworkTime {
  readonly #samples = new Map<Hex, Sample[]>()
  #offsetUs = 0
  /** One way, to the furthest member, by the quickest recent round trip to each. */
  delayUs = 0
  #lastUs = 0

  constructor(private readonly clock: Clock) {}

  /** A member's clock read `clockUs` at some moment between `sentUs` and now.  */
  sample(member: Hex, sentUs: number, clockUs: number): void {
    const nowUs = this.clock.monotonicUs()
    if (sentUs > nowUs) return
    const sample = { lowUs: clockUs - nowUs, highUs: clockUs - sentUs }
    // Earlier samples that contradict this one are from before its clock was set.
    const earlier = (this.#samples.get(member) ?? []).filter(
      ({ lowUs, highUs }) => lowUs <= sample.highUs && highUs >= sample.lowUs,
    )
    this.#samples.set(member, [...earlier.slice(1 - SAMPLES), sample])

    const roundTrips = [...this.#samples.values()].map((samples) =>
      Math.min(...samples.map(({ lowUs, highUs }) => highUs - lowUs)),
    )
    this.delayUs = Math.max(...roundTrips) / 2
  }

  /** Takes the median of the clocks. False while there are too few for it to lie between two correct ones. */
  settle(f: number): boolean {
    if (this.#samples.size <= 2 * f) return false
    const ownUs = this.clock.nowUs() - this.clock.monotonicUs()
    const offsets = [...this.#samples.values()].map((samples) => {
      const lowUs = Math.max(...samples.map((one) => one.lowUs))
      const highUs = Math.min(...samples.map((one) => one.highUs))
      // Synchronised clocks agree far more closely than a round trip can measure.
      return ownUs >= lowUs - 1000 && ownUs <= highUs + 1000 ? ownUs : (lowUs + highUs) / 2
    })
    this.#offsetUs = Math.round(offsets.sort((a, b) => a - b)[offsets.length >> 1]!)
    return true
  }

  keepOnly(isMember: (key: Hex) => boolean): void {
    for (const key of this.#samples.keys()) if (!isMember(key)) this.#samples.delete(key)
  }

  nowUs(): number {
    return Math.floor(this.clock.monotonicUs()) + this.#offsetUs
  }

  /** Later than every timestamp given before, so that a client always reads its own commits. */
  nextUs(): number {
    return (this.#lastUs = Math.max(this.nowUs(), this.#lastUs + 1))
  }

  /** An attempt that ran ahead has committed: nothing that follows may have an earlier timestamp. */
  passed(timeUs: number): void {
    this.#lastUs = Math.max(this.#lastUs, timeUs)
  }
}

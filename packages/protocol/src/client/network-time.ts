import type { Hex, Timing } from '@psephos/core'
import type { Clock } from '../host.js'

const SAMPLES = 16
const STEP_US = 1_000_000
/** How far a read's timestamp may be behind the members' time, whatever a relay delays. */
const STALENESS_US = 100_000

/** A replica's time minus our monotonic clock lies between these. */
interface Sample {
  lowUs: number
  highUs: number
}

/** The members' time, as a client sees it. Its own clock may be wrong by any amount, and so may f of theirs. */
export class NetworkTime {
  readonly #samples = new Map<Hex, Sample[]>()
  #ownUs = 0
  #offsetUs = 0
  #freshOffsetUs = 0
  /** One way, to the furthest member, by the quickest recent round trip to each. */
  delayUs = 0
  isKnown = false
  #lastUs = 0

  constructor(private readonly clock: Clock) {}

  /** Whether round trips have been too slow to tell the time well. */
  get isVague(): boolean {
    return this.#freshOffsetUs - this.#offsetUs > STALENESS_US
  }

  /** Whether this machine's clock is far ahead of the members' time, which may then step at any moment. */
  get isBehindClock(): boolean {
    return this.clock.nowUs() - this.nowUs() > STEP_US
  }

  /** Whether this machine's clock has jumped forward since the members last told the time, as after a suspension. */
  get hasClockJumped(): boolean {
    return this.clock.nowUs() - this.clock.monotonicUs() - this.#ownUs > STEP_US
  }

  /** A member's time was `timeUs` at some moment between `sentUs` and now.  */
  sample(member: Hex, sentUs: number, timeUs: number): void {
    const sample = { lowUs: timeUs - this.clock.monotonicUs(), highUs: timeUs - sentUs }
    // Earlier samples that contradict this one are from before its time was corrected.
    const earlier = (this.#samples.get(member) ?? []).filter(
      ({ lowUs, highUs }) => lowUs <= sample.highUs && highUs >= sample.lowUs,
    )
    this.#samples.set(member, [...earlier.slice(1 - SAMPLES), sample])

    const roundTrips = [...this.#samples.values()].map((samples) =>
      Math.min(...samples.map(({ lowUs, highUs }) => highUs - lowUs)),
    )
    this.delayUs = Math.max(...roundTrips) / 2
  }

  /** Takes the median of the members' times. With 2f+1 or more, it lies between two correct ones. */
  settle({ aheadMs }: Timing): void {
    const ownUs = (this.#ownUs = this.clock.nowUs() - this.clock.monotonicUs())
    const bounds = [...this.#samples.values()].map((samples) => ({
      lowUs: Math.max(...samples.map((one) => one.lowUs)),
      highUs: Math.min(...samples.map((one) => one.highUs)),
    }))
    const median = (of: (sample: Sample) => number): number =>
      Math.round(bounds.map(of).sort((a, b) => a - b)[bounds.length >> 1]!)
    // Synchronised clocks agree far more closely than a round trip can measure.
    const likelyUs = median(({ lowUs, highUs }) =>
      ownUs >= lowUs - 1000 && ownUs <= highUs + 1000 ? ownUs : (lowUs + highUs) / 2,
    )
    this.isKnown = true
    // A relay chooses which half of a round trip is slow. So a write errs on the early side, and a read on the late.
    this.#offsetUs = Math.min(likelyUs, median(({ lowUs }) => lowUs) + aheadMs * 500)
    this.#freshOffsetUs = Math.max(likelyUs, median(({ highUs }) => highUs) - STALENESS_US)
  }

  keepOnly(isMember: (key: Hex) => boolean): void {
    for (const key of this.#samples.keys()) if (!isMember(key)) this.#samples.delete(key)
  }

  /** Never far ahead of the members' time. */
  nowUs(): number {
    return Math.floor(this.clock.monotonicUs()) + this.#offsetUs
  }

  /** Never far behind it. */
  freshUs(): number {
    return Math.floor(this.clock.monotonicUs()) + this.#freshOffsetUs
  }

  /** Later than every timestamp given before, so that a client always reads its own commits. */
  nextUs(): number {
    return (this.#lastUs = Math.max(this.nowUs(), this.#lastUs + 1))
  }

  /** An attempt or a query that ran ahead has succeeded: nothing that follows may have an earlier timestamp. */
  passed(timeUs: number): void {
    this.#lastUs = Math.max(this.#lastUs, timeUs)
  }
}

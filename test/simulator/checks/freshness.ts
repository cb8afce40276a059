import { Violation } from './violation.js'

/** How far docs/faults.md lets a read's timestamp be behind the members' time, and a little for rounding. */
const STALENESS_US = 102_000

/** A client's timestamps are near the members' time, whatever its own clock says and whatever a relay does. */
export class Freshness {
  /** The furthest that any node's clock or time has been from true time. */
  #skewUs = 0

  constructor(private readonly aheadMs: number) {}

  allow(skewUs: number): void {
    this.#skewUs = Math.max(this.#skewUs, Math.abs(skewUs))
  }

  /** A query is serialized at its timestamp, so it sees every commit from before then. */
  checkQuery(who: string, askedUs: number, timeUs: number): void {
    if (timeUs >= askedUs - STALENESS_US - this.#skewUs) return
    throw new Violation('freshness', `${who} asked at ${askedUs}, and was given the state as of ${timeUs}`)
  }

  /** One signed for the future could be kept back, and commit after its caller has given up. */
  checkAttempt(who: string, nowUs: number, timeUs: number): void {
    if (timeUs <= nowUs + this.aheadMs * 1000 + this.#skewUs) return
    throw new Violation('freshness', `at ${nowUs}, ${who} signed an attempt for ${timeUs}`)
  }
}

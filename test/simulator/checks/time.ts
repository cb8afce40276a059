import type { Replica } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { Violation } from './violation.js'

/** How far a time may be from where it belongs, and how much faster or slower than true time it may run. */
const MARGIN_US = 1_200_000
const SLEW = 0.051
const JITTER_US = 5000

/** Watches the time of every correct replica, against true time. */
export class TimeCheck {
  /** How far ahead of true time a replica's time may now be, at least and at most. */
  #leadUs: readonly [number, number] = [0, 0]
  #last = new WeakMap<Replica, { atUs: number; timeUs: number }>()

  constructor(private readonly cluster: Cluster) {}

  /** Within a range, a time may step. */
  allow(leastUs: number, mostUs = leastUs): void {
    this.#leadUs = [leastUs, mostUs]
    this.#last = new WeakMap()
    this.cluster.freshness.allow(leastUs)
  }

  sample(): void {
    const { nowUs, correctNodes } = this.cluster
    const [leastUs, mostUs] = this.#leadUs
    for (const { host, replica } of correctNodes) {
      const status = replica?.status()
      if (!status || status.conditions.includes('STARTING')) continue
      const { timeUs, closedUs } = status
      const leadUs = timeUs - nowUs
      if (leadUs < leastUs - MARGIN_US || Math.max(timeUs, closedUs) - nowUs > mostUs + MARGIN_US) {
        throw new Violation('time', `${host.name}'s time is ${leadUs / 1e6} s ahead, and closed through ${closedUs}`)
      }
      const last = this.#last.get(replica!)
      this.#last.set(replica!, { atUs: nowUs, timeUs })
      if (!last) continue
      const [spanUs, movedUs] = [nowUs - last.atUs, timeUs - last.timeUs]
      const excessUs = leastUs === mostUs ? Math.abs(movedUs - spanUs) : spanUs - movedUs
      if (excessUs > spanUs * SLEW + JITTER_US) {
        throw new Violation('time', `${host.name}'s time moved by ${movedUs} µs in ${spanUs}`)
      }
    }
  }

  /** Every correct replica's time is this far ahead of true time. */
  expectLead(leadUs: number, withinUs: number): void {
    for (const { host, replica } of this.cluster.correctNodes) {
      const foundUs = replica!.status().timeUs - this.cluster.nowUs
      if (Math.abs(foundUs - leadUs) <= withinUs) continue
      throw new Violation('time', `${host.name}'s time is ${foundUs / 1e6} s ahead, and not ${leadUs / 1e6}`)
    }
  }

  /** `CLOCK_SKEW` is raised on the machines whose clocks are far from the ledger's time, and on no others. */
  expectSkewNamed(): void {
    for (const { host, replica } of this.cluster.correctNodes) {
      const isWrong = Math.abs(host.wall.skewUs - this.#leadUs[0]) > MARGIN_US
      if (isWrong === (replica?.status().conditions.includes('CLOCK_SKEW') ?? isWrong)) continue
      throw new Violation('time', `${host.name}'s clock is ${isWrong ? 'wrong' : 'right'}, and it says otherwise`)
    }
  }
}

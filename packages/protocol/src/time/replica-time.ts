import type { Hex } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import { Heartbeats, type Heard } from './heartbeats.js'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import { SLEW, SteadyClock } from './steady-clock.js'

/** Heartbeats take time to arrive, so a healthy clock is always a little ahead of what they show. */
const TRANSIT_ALLOWANCE_US = 100_000
/** Clocks this close agree. A correction of up to twice as much is taken gradually, so that none falls between rules. */
const SMALL_US = 1_000_000
/** How long n-t clocks must agree on a larger one. */
const AGREEMENT_US = 60_000_000
/** In idle periods: how long a start waits for clocks that disagree, and a wrong clock goes unreported. */
const PATIENCE_PERIODS = 2
/** No heartbeat takes this long to arrive. */
const ALONE_US = 30_000_000

interface Needs extends Context {
  archive: Pick<Archive, 'sealed'>
  promises: Pick<Promises, 'closedUs'>
}

/**
 * A replica's time, and what members' heartbeats say (docs/protocol.md, "Time"). A clock is a machine's wall clock,
 * which may jump. Clocks and times are compared as offsets from the monotonic clock.
 */
export class ReplicaTime {
  readonly #heartbeats: Heartbeats
  #steady: SteadyClock | undefined
  #peersSealedUs = 0
  #tickedUs = 0
  #disagreedSinceUs: number | undefined
  /** The large correction that n-t clocks ask for: the least that they have asked, and for how long. */
  #large = { byUs: 0, forUs: 0 }
  #skewedForUs = 0

  constructor(private readonly needs: Needs) {
    this.#heartbeats = new Heartbeats(needs)
  }

  hear(key: Hex, heartbeat: MessageOf<'heartbeat'>): void {
    this.#heartbeats.add(key, heartbeat)
    this.recount()
  }

  heardFrom(key: Hex): Heard | undefined {
    return this.#heartbeats.from(key)
  }

  /** This replica's part of a heartbeat. */
  tell(): Pick<MessageOf<'heartbeat'>, 'clockUs' | 'timeUs' | 'closedUs' | 'ahead'> {
    const { clock, promises } = this.needs
    const { ahead } = this.#heartbeats
    return { clockUs: clock.nowUs(), timeUs: this.nowUs() ?? null, closedUs: promises.closedUs, ahead }
  }

  recount(): void {
    const { peers } = this.needs
    const sealed = this.#heartbeats.all.map(({ sealedUs }) => sealedUs)
    this.#peersSealedUs = descending(sealed)[peers.committee.quorums.oneCorrect - 1] ?? 0
    // An observer hears no heartbeats.
    if (this.needs.peers.isObserver) this.#steady = undefined
    else this.#steady ??= this.#start()
    if (this.#steady) this.#keepUp(this.#steady)
  }

  /** Runs once a window. */
  tick(): void {
    const { clock, timing } = this.needs
    const monotonicUs = clock.monotonicUs()
    // A process that stood still has seen nothing of that time.
    const watchedUs = Math.min(monotonicUs - this.#tickedUs, timing.idleMs * 1000)
    this.#tickedUs = monotonicUs
    this.recount()
    if (!this.#steady) return
    this.#correct(this.#steady, watchedUs)
    const isSkewed = Math.abs(clock.nowUs() - this.#steady.nowUs()) > timing.graceMs * 1000
    this.#skewedForUs = isSkewed ? this.#skewedForUs + watchedUs : 0
  }

  /** Undefined until enough members have been heard. */
  nowUs(): number | undefined {
    return this.#steady?.nowUs()
  }

  /** How long to wait for the time to move on by this much. */
  waitMs(spanUs: number): number {
    return (this.#steady?.durationUs(spanUs) ?? spanUs) / 1000
  }

  /** A time that is no earlier than some correct member's, whatever our own clock says. Two of three cannot tell one. */
  peersNowUs(): number | undefined {
    const { clock, peers } = this.needs
    const nowUs = this.nowUs()
    const stated = this.#stated(this.#heartbeats.all)
    if (nowUs === undefined || stated.length < peers.committee.quorums.clockMedian) return undefined
    return Math.max(clock.monotonicUs() + this.#vouched(stated)!, nowUs)
  }

  get behindUs(): number {
    return Math.max(0, this.#peersSealedUs - this.needs.archive.sealed.throughUs)
  }

  /** Whether this machine's clock is far from the replica's time. No message's delay comes into that. */
  get isSkewed(): boolean {
    return this.#skewedForUs > PATIENCE_PERIODS * this.needs.timing.idleMs * 1000
  }

  /** Whether it has closed windows that the others have yet to reach, and so can vote for nothing. */
  get isAhead(): boolean {
    const { clock, promises, peers } = this.needs
    const { live } = peers.committee.quorums
    const running = this.#running()
    const peersUs = running.length >= live - 1 ? clock.monotonicUs() + (this.#vouched(running) ?? Infinity) : Infinity
    return promises.closedUs > Math.min(this.nowUs() ?? Infinity, peersUs + ALONE_US)
  }

  /** It joins the time of members that are running. Only a network that was off takes it from clocks. */
  #start(): SteadyClock | undefined {
    const { clock, timing, peers } = this.needs
    const { clockMedian, live } = peers.committee.quorums
    const monotonicUs = clock.monotonicUs()
    const ownUs = clock.nowUs() - monotonicUs
    const between = (lowUs: number, highUs: number): SteadyClock =>
      new SteadyClock(clock, ownUs > highUs + TRANSIT_ALLOWANCE_US ? highUs : Math.max(lowUs, ownUs))

    const running = this.#running()
    const runningUs = this.#vouched(running)!
    if (running.length >= clockMedian) return between(runningUs, runningUs)
    const stated = this.#stated(this.#heartbeats.fresh)
    // Two of three have no median, so they must agree with each other.
    const highUs = stated.length < clockMedian ? stated[0] : this.#vouched(stated)
    const lowUs = stated[live - 1]
    if (lowUs === undefined) return (this.#disagreedSinceUs = undefined)
    if (highUs! - lowUs <= SMALL_US) return between(lowUs, highUs!)
    // Too early a time can be put right, and too late a one cannot.
    const waitedUs = monotonicUs - (this.#disagreedSinceUs ??= monotonicUs)
    return waitedUs > PATIENCE_PERIODS * timing.idleMs * 1000 ? between(lowUs, lowUs) : undefined
  }

  /** A time that t+1 members have reached or closed is one that a correct member came to by these rules. */
  #keepUp(steady: SteadyClock): void {
    const { clock, promises, archive } = this.needs
    const monotonicUs = clock.monotonicUs()
    const nowUs = steady.nowUs()
    const reached = this.#heartbeats.fresh.map(({ timeUs, closedUs, atUs }) =>
      Math.max(closedUs, timeUs === null ? 0 : timeUs + (monotonicUs - atUs) * (1 - SLEW)),
    )
    const vouchedUs = this.#vouched(descending([...reached, promises.closedUs])) ?? 0
    const lagUs = Math.max(vouchedUs, archive.sealed.throughUs) - nowUs
    if (lagUs >= 1) this.#step(steady, lagUs)
  }

  #correct(steady: SteadyClock, watchedUs: number): void {
    const { clock, peers } = this.needs
    const { clockMedian, live } = peers.committee.quorums
    const monotonicUs = clock.monotonicUs()
    const ownUs = clock.nowUs() - monotonicUs
    const others = this.#heartbeats.fresh
    const leadsOf = (offsets: number[]): number[] =>
      descending([...offsets, ownUs].map((offsetUs) => offsetUs - steady.offsetAt(monotonicUs)))
    const leads = leadsOf(others.map(({ offsetUs }) => offsetUs))
    // A step cannot be taken back, so it rests on what clocks have read, and not on what they are thought to read.
    const forwardUs = leadsOf(others.map(({ clockUs, atUs }) => clockUs - atUs))[live - 1] ?? 0
    const backUs = leads.at(-live) ?? 0
    const askedUs = forwardUs > SMALL_US ? forwardUs : backUs < -SMALL_US ? backUs : 0

    const { byUs, forUs } = this.#large
    this.#large =
      askedUs * byUs > 0 ? { byUs: Math.min(askedUs, byUs), forUs: forUs + watchedUs } : { byUs: askedUs, forUs: 0 }
    const isAgreed = this.#large.forUs >= AGREEMENT_US
    if (isAgreed && askedUs > 0) return this.#step(steady, this.#large.byUs)
    const medianUs = leads.length >= clockMedian ? leads[leads.length >> 1]! : 0
    steady.slew(isAgreed ? askedUs : Math.abs(medianUs) <= 2 * SMALL_US ? medianUs : 0)
  }

  #step(steady: SteadyClock, byUs: number): void {
    steady.step(byUs)
    if (byUs <= SMALL_US) return
    this.#large = { byUs: 0, forUs: 0 }
    this.needs.log.info({ byMs: Math.round(byUs / 1000) }, "the replica's time has stepped forward")
  }

  /** Of times that run from the latest down, the first that a member with a right clock has reached. */
  #vouched(times: readonly number[]): number | undefined {
    return times[this.needs.peers.committee.quorums.oneRightClock - 1]
  }

  /** The times of the peers that have one, latest first. */
  #running(): number[] {
    return descending(this.#heartbeats.fresh.flatMap(({ timeUs, atUs }) => (timeUs === null ? [] : timeUs - atUs)))
  }

  /** What these peers and this replica take the time to be, latest first: by its clock, for one that is starting. */
  #stated(peers: readonly Heard[]): number[] {
    const own = { ...this.tell(), atUs: this.needs.clock.monotonicUs() }
    return descending(
      [...peers, own].map(({ timeUs, clockUs, closedUs, atUs }) => (timeUs ?? Math.max(clockUs, closedUs)) - atUs),
    )
  }
}

function descending(values: number[]): number[] {
  return values.sort((a, b) => b - a)
}

import type { Timing } from '@psephos/core'
import type { Clock } from '../host.js'
import { Backlog, type Queued } from './backlog.js'
import type { Carrier } from './bundled.js'
import { SendWindow, type Delay } from './send-window.js'

const CONTENDING_US = 3_000_000

/** How eagerly bundles leave, and how their size follows what becomes of them. */
export interface Pace {
  /** With this many attempts in flight, a bundle waits for one of them to end, but only for a moment. */
  few: number
  momentMs: number
  /** Whether each bundle takes all that it can, retries too. Otherwise retries and full bundles leave at once. */
  gathersAll: boolean
  /** What the size is multiplied by when a bundle commits. */
  growth: number
}

const CALM: Pace = { few: 4, momentMs: 10, gathersAll: false, growth: 1.125 }
/** On hot keys attempts can only commit one after another, so the fewer and larger the better. */
const CONTENDING: Pace = { few: 1, momentMs: Infinity, gathersAll: true, growth: 2 }

interface Host {
  readonly clock: Clock
  readonly timing: Timing
  /** One way, to the furthest member. */
  delayUs(): number
  /** Whether it is the uplink that transactions are waiting for. */
  isUplinkFull(): boolean
  wake(): void
  /** The members have served a transaction while others waited their turn. */
  progress(): void
}

/** Lets a driver's transactions fly as fast as the members serve them (docs/protocol.md, "Overload"). */
export class Flights {
  readonly backlog: Backlog
  readonly #window = new SendWindow()
  /** How long flights have lately been kept waiting, if that is long. Otherwise 0. */
  #congestionMs = 0
  #contendingUntilUs = -Infinity

  constructor(private readonly host: Host) {
    this.backlog = new Backlog(host.clock)
  }

  get pace(): Pace {
    if (this.#isContending) return CONTENDING
    // Under congestion, fewer and larger attempts cost less.
    return this.#congestionMs > 0 ? { ...CALM, few: 1, momentMs: 2 * this.#congestionMs } : CALM
  }

  /** Once it is started it must `takeOff`, if it is to be sent. */
  add(queued: Queued, isFirst: boolean): void {
    this.backlog.add(queued, isFirst)
  }

  launch(): void {
    this.backlog.launch(() => this.#window.hasRoom)
  }

  takeOff(): void {
    this.#window.inFlight++
  }

  /** With no carrier, it says nothing about the members' load. */
  land(carrier: Carrier | undefined, hasEnded: boolean): void {
    const { backlog, host } = this
    const isWaiting = backlog.length > 0
    this.#window.inFlight--
    if (isWaiting) host.wake()
    if (!carrier) return
    const flightUs = host.clock.monotonicUs() - carrier.startedUs
    const waitedMs = (flightUs - 2 * host.delayUs()) / 1000
    if (carrier.isHeld && isWaiting && waitedMs > host.timing.takeoverMs)
      this.#contendingUntilUs = host.clock.monotonicUs() + CONTENDING_US
    this.#window.adjust(this.#delayOf(waitedMs, carrier), isWaiting && !host.isUplinkFull())
    if (!carrier.isHeld)
      this.#congestionMs = waitedMs > host.timing.takeoverMs / 2 ? Math.min(waitedMs, host.timing.graceMs) : 0
    if (!hasEnded) return
    backlog.served(flightUs)
    if (isWaiting) host.progress()
  }

  /** Whether flights have lately waited long for keys, with calls queued behind them. */
  get #isContending(): boolean {
    return this.host.clock.monotonicUs() < this.#contendingUntilUs
  }

  #delayOf(waitedMs: number, { isHeld }: Carrier): Delay {
    const { takeoverMs, graceMs } = this.host.timing
    // One that waits for another's key is not waiting for room, and must not shut out the calls that want other keys.
    const isExcused = isHeld || this.#isContending
    if (!isExcused && waitedMs > graceMs - takeoverMs) return waitedMs > graceMs ? 'late' : 'slow'
    return waitedMs > takeoverMs ? 'some' : 'none'
  }
}

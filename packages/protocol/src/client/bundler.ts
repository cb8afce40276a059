import { LIMITS, Recent, type Hex } from '@psephos/core'
import type { Cancel, Clock } from '../host.js'
import type { Bundled } from './bundled.js'
import type { Flights } from './flights.js'

const MAX_SIZE = LIMITS.bundleSize / 2
/** Conflicts shrink bundles no further than this. */
const MIN_SIZE = 8
/** The characters of calls past which a bundle takes no more. */
const MAX_LENGTH = 128 * 1024
/** A pace's moment grows to this while none ends, since more attempts would only lengthen the queue that they are in. */
const LONGEST_MOMENT_MS = 1000
/** How long the intents of a caller that a vote has named are kept from the others'. */
const APART_US = 2_000_000
const REMEMBERED_CALLERS = 4096

/** Intents that may share attempts, in the order that they came. */
interface Lane<Shard> {
  queue: Bundled<Shard>[]
  size: number
}

/** What a bundler is told of how each of its attempts fares. */
export interface BundleReport {
  /** A vote has objected to this caller's intent, or has put a rule on it. */
  named(caller: Hex): void
  /** Smaller bundles might have fared better; with `size`, one of that size would have. */
  troubled(size?: number): void
  committed(): void
  ended(): void
}

/** Decides which intents travel together (docs/protocol.md, "Bundles"). A bundle is what has queued, never what a timer collected. */
export class Bundler<Shard> {
  /**
   * By route, and apart for callers that were named lately. Those still share attempts, so a member that names everyone
   * breaks up nothing.
   */
  readonly #lanes = new Map<string, Lane<Shard>>()
  readonly #apartUntilUs = new Recent<Hex, number>(REMEMBERED_CALLERS)
  #retries = new Map<string | Bundled<Shard>, Bundled<Shard>[]>()
  #inFlight = 0
  /** When an attempt last ended, or the first of those in flight began. */
  #movedUs = 0
  #cancelMoment: Cancel | undefined
  #hasWaited = false

  constructor(
    private readonly clock: Clock,
    private readonly send: (bundle: Bundled<Shard>[], report: BundleReport) => void,
    private readonly wake: () => void,
    private readonly flights: Pick<Flights, 'pace'>,
  ) {}

  add(bundled: Bundled<Shard>): void {
    const { company } = bundled
    if (company === 'anyone' || (company !== 'no one' && this.flights.pace.gathersAll))
      return void this.#laneOf(bundled).queue.push(bundled)
    const key = company === 'no one' ? bundled : company.tag
    const group = this.#retries.get(key)
    if (group) group.push(bundled)
    else this.#retries.set(key, [bundled])
  }

  flush(): void {
    const retries = this.#retries
    if (retries.size > 0) this.#retries = new Map()
    for (const group of retries.values()) this.#drain(this.#laneOf(group[0]!), group, true)
    const { pace } = this.flights
    const isDue = this.#hasWaited || this.#inFlight < pace.few
    let waiting = 0
    for (const lane of this.#lanes.values()) {
      if (lane.queue.length > 0 && (isDue || !pace.gathersAll)) lane.queue = this.#drain(lane, lane.queue, isDue)
      waiting += lane.queue.length
    }
    this.#hasWaited = false
    if (waiting === 0) return this.stop()
    const stillMs = (this.clock.monotonicUs() - this.#movedUs) / 1000
    const momentMs = Math.min(Math.max(pace.momentMs, stillMs), LONGEST_MOMENT_MS)
    this.#cancelMoment ??= this.clock.after(momentMs, () => {
      this.#cancelMoment = undefined
      this.#hasWaited = true
      this.wake()
    })
  }

  stop(): void {
    this.#cancelMoment?.()
    this.#cancelMoment = undefined
  }

  /** Sends full bundles, and gives what is left unless that is to go too. */
  #drain(lane: Lane<Shard>, queue: readonly Bundled<Shard>[], sendsAll: boolean): Bundled<Shard>[] {
    let bundle: Bundled<Shard>[] = []
    let length = 0
    const send = (): void => {
      if (this.#inFlight++ === 0) this.#movedUs = this.clock.monotonicUs()
      this.send(bundle, this.#reportFor(lane, bundle.length))
      ;[bundle, length] = [[], 0]
    }
    for (const bundled of queue) {
      if (!bundled.isWaiting) continue
      if (bundle.length > 0 && length + bundled.length > MAX_LENGTH) send()
      length += bundled.length
      if (bundle.push(bundled) >= Math.floor(lane.size)) send()
    }
    if (sendsAll && bundle.length > 0) send()
    return bundle
  }

  #laneOf({ intent, route }: Bundled<Shard>): Lane<Shard> {
    const untilUs = this.#apartUntilUs.get(intent.caller)
    const name = untilUs !== undefined && untilUs > this.clock.monotonicUs() ? `${route} apart` : route
    return this.#lanes.get(name) ?? this.#lanes.set(name, { queue: [], size: MAX_SIZE }).get(name)!
  }

  #reportFor(lane: Lane<Shard>, count: number): BundleReport {
    return {
      named: (caller) => this.#apartUntilUs.set(caller, this.clock.monotonicUs() + APART_US),
      troubled: (size = this.flights.pace.gathersAll ? MAX_SIZE : Math.max(MIN_SIZE, count / 2)) => {
        if (count > 1) lane.size = Math.min(lane.size, size)
      },
      committed: () => {
        if (2 * count >= lane.size) lane.size = Math.min(MAX_SIZE, lane.size * this.flights.pace.growth)
      },
      ended: () => {
        this.#inFlight--
        this.#movedUs = this.clock.monotonicUs()
        if (this.#cancelMoment) this.wake()
      },
    }
  }
}

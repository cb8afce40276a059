import type { Hex } from '@psephos/core'
import type { MessageOf } from '../wire/messages.js'
import type { Context } from '../context.js'

/** A heartbeat counts for this many idle periods. */
const FRESH_PERIODS = 5
/** Clocks that are closer than this are not worth a word. */
const NEGLIGIBLE_US = 5000

export interface Heard extends Omit<MessageOf<'heartbeat'>, 'type' | 'ahead' | 'report'> {
  /** When it came, by the monotonic clock. */
  atUs: number
  /**
   * How far the peer's clock is ahead of ours, at least; below zero, how far behind. A heartbeat that is slow to arrive
   * makes its sender's clock look slow, so only a clock that looks fast proves anything, and each side tells the other.
   */
  skewUs: number
  /** The peer's clock minus our monotonic one. */
  offsetUs: number
}

/** The last heartbeat of each other member. */
export class Heartbeats {
  readonly #heard = new Map<Hex, Heard>()

  constructor(private readonly needs: Context) {}

  add(key: Hex, { clockUs, timeUs, closedUs, sealedUs, voting, ahead }: MessageOf<'heartbeat'>): void {
    const { clock } = this.needs
    const [atUs, ownUs] = [clock.monotonicUs(), clock.nowUs()]
    const behindUs = ahead.find(([member]) => member === this.needs.peers.key)?.[1] ?? 0
    const skewUs = clockUs > ownUs ? clockUs - ownUs : Math.max(0 - behindUs, clockUs - ownUs)
    this.#heard.set(key, { clockUs, timeUs, closedUs, sealedUs, voting, atUs, skewUs, offsetUs: ownUs + skewUs - atUs })
  }

  from(key: Hex): Heard | undefined {
    return this.#heard.get(key)
  }

  get all(): Heard[] {
    return this.needs.peers.committee.members.flatMap(({ key }) => this.#heard.get(key) ?? [])
  }

  get fresh(): Heard[] {
    const sinceUs = this.needs.clock.monotonicUs() - FRESH_PERIODS * this.needs.timing.idleMs * 1000
    return this.all.filter(({ atUs }) => atUs >= sinceUs)
  }

  /** The members whose clocks are ahead of ours, and by how much at least. */
  get ahead(): [Hex, number][] {
    return this.needs.peers.committee.members.flatMap(({ key }): [Hex, number][] => {
      const skewUs = this.#heard.get(key)?.skewUs ?? 0
      return skewUs > NEGLIGIBLE_US ? [[key, Math.min(skewUs, Number.MAX_SAFE_INTEGER)]] : []
    })
  }
}

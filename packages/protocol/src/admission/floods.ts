import type { Hex } from '@psephos/core'
import type { Link } from '../host.js'
import type { Context } from '../context.js'
import type { Message } from '../wire/messages.js'
import { Bucket } from './bucket.js'
import { COST_US } from './strangers.js'

/** To decode a message, and find that there is nothing to do. */
const MESSAGE_US = 5
/** For f members together. One member's is thus 2.5 times an even share of the core, at any size of committee. */
const MEMBERS_US_PER_SECOND = 500_000
const MEMBER_BURST_US = 1_000_000
/** Shared evenly by the members of another shard, which only ask about spanning attempts, and answer. */
const OTHER_SHARD_US_PER_SECOND = 200_000
const CALLERS_US_PER_SECOND = 250_000
const CALLERS_BURST_US = 1_000_000
/** What a caller's link may waste once others have spent the shared budget. Useful messages add to it. */
const OWN_US_PER_SECOND = 200
/** Enough for a driver that has reconnected to repeat all that it has in flight. */
const OWN_FIRST_US = 25_000
const OWN_BURST_US = 100_000
/** A useful message excuses this many characters of its frame, and twice its contents, for their escapes. */
const USEFUL_LENGTH = 2048

/**
 * Bounds the work that gets a replica nowhere: repeats, forgeries and questions. A message that brings something new is
 * free here, as quotas and fair shares bound those. A sender that is over its budget has its frames dropped.
 */
export class FloodBudgets {
  readonly #members = new Map<Hex, Bucket>()
  readonly #callers = new Bucket(CALLERS_US_PER_SECOND, CALLERS_BURST_US)
  readonly #own = new WeakMap<Link, Bucket>()
  readonly #itself = new Bucket(1, Infinity)
  #excusedLength = 0

  constructor(private readonly needs: Context) {}

  admits(link: Link): boolean {
    return this.#payer(link, this.needs.clock.monotonicUs()) !== undefined
  }

  /** The message that is being handled is useful. `length` is that of its contents. */
  excuse(length = 0): void {
    this.#excusedLength += USEFUL_LENGTH + 2 * length
  }

  /** Handles a frame's messages until `handle` gives false, or the sender can no longer pay. */
  meter(link: Link, length: number, decode: () => readonly Message[], handle: (message: Message) => boolean): void {
    const { verifier, clock } = this.needs
    const { output } = this.needs.peers
    const nowUs = clock.monotonicUs()
    let payer = this.#payer(link, nowUs)
    if (!payer) return

    this.#excusedLength = 0
    let useful = 0
    for (const message of decode()) {
      const excused = this.#excusedLength
      const { checks } = verifier
      const said = output.length
      if (!handle(message)) break
      if (this.#excusedLength > excused) useful++
      else {
        const checksUs = (verifier.checks - checks) * COST_US.signature
        payer.spend(nowUs, MESSAGE_US + checksUs + (output.length - said) * COST_US.character)
        if (payer.waitUs(nowUs) === 0) continue
        const next = this.#payer(link, nowUs)
        if (!next) break
        payer = next
      }
    }
    const unexcused = Math.max(0, length - this.#excusedLength)
    payer.spend(nowUs, (useful > 0 ? 0 : COST_US.frame) + unexcused * COST_US.character)
    if (useful > 0) this.#own.get(link)?.spend(nowUs, -useful * COST_US.message)
  }

  #payer(link: Link, nowUs: number): Bucket | undefined {
    const { counters, peers } = this.needs
    if (link.remoteKey === peers.key) return this.#itself
    const payer = this.#budgetsOf(link, nowUs).find((budget) => budget.waitUs(nowUs) === 0)
    if (!payer) counters.floodFramesDropped++
    return payer
  }

  /** In the order that they are drawn on. */
  #budgetsOf(link: Link, nowUs: number): Bucket[] {
    const { peers } = this.needs
    if (peers.isMember(link))
      return [this.#ofMember(link.remoteKey!, MEMBERS_US_PER_SECOND / peers.committee.quorums.budgetShares)]
    const seat = peers.seatOf(link.remoteKey)
    if (seat) return [this.#ofMember(seat.name, OTHER_SHARD_US_PER_SECOND / seat.among)]
    return [this.#callers, this.#ofCaller(link, nowUs)]
  }

  #ofMember(key: string, perSecond: number): Bucket {
    let budget = this.#members.get(key)
    if (budget?.perSecond !== perSecond) this.#members.set(key, (budget = new Bucket(perSecond, MEMBER_BURST_US)))
    return budget
  }

  #ofCaller(link: Link, nowUs: number): Bucket {
    let budget = this.#own.get(link)
    if (!budget) {
      this.#own.set(link, (budget = new Bucket(OWN_US_PER_SECOND, OWN_BURST_US)))
      budget.spend(nowUs, OWN_BURST_US - OWN_FIRST_US)
    }
    return budget
  }
}

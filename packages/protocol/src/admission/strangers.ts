import type { Link } from '../host.js'
import type { Context } from '../context.js'
import { Bucket } from './bucket.js'

/** What work is taken to cost, in microseconds of one core. */
export const COST_US = { frame: 20, message: 20, signature: 50, character: 0.01 }

/** Each stranger's own budget: enough to say hello and show a key, whatever other strangers do. */
const OWN_US_PER_SECOND = 200
const OWN_BURST_US = 1000
/** The budget that all strangers share. Its burst covers the largest frame, so a first call may be a large one. */
const SHARED_US_PER_SECOND = 100_000
const SHARED_BURST_US = 300_000
const KNOWN_FOR_US = 600_000_000
const SHUNNED_FOR_US = 1_000_000

interface Visitor {
  budget: Bucket
  knownUntilUs: number
  shunnedUntilUs: number
}

/** Bounds what links cost a replica until they show an enrolled key. What they cannot pay for is dropped. */
export class StrangerBudgets {
  readonly #visitors = new WeakMap<Link, Visitor>()
  readonly #shared = new Bucket(SHARED_US_PER_SECOND, SHARED_BURST_US)

  constructor(private readonly needs: Context) {}

  includes(link: Link): boolean {
    const { peers, clock } = this.needs
    if (peers.isMember(link) || this.#visitorOf(link).knownUntilUs >= clock.monotonicUs()) return false
    return !peers.seatOf(link.remoteKey)
  }

  /** The link has brought a request that an enrolled key signed. */
  recognise(link: Link): void {
    const visitor = this.#visitorOf(link)
    const nowUs = this.needs.clock.monotonicUs()
    if (visitor.shunnedUntilUs < nowUs) visitor.knownUntilUs = nowUs + KNOWN_FOR_US
  }

  /** It keeps sending what it has been told not to, and is a stranger again for a while. */
  shun(link: Link): void {
    const visitor = this.#visitorOf(link)
    visitor.knownUntilUs = -Infinity
    visitor.shunnedUntilUs = this.needs.clock.monotonicUs() + SHUNNED_FOR_US
  }

  admitsFrame(link: Link, length: number): boolean {
    return !this.includes(link) || this.#payer(link, COST_US.frame + length * COST_US.character) !== undefined
  }

  /** Handles one message of a stranger's, and charges it for the signatures that took. False if it cannot pay. */
  handle(link: Link, action: () => void): boolean {
    const { verifier, clock } = this.needs
    const payer = this.#payer(link, COST_US.message)
    if (!payer) return false
    const checksBefore = verifier.checks
    action()
    payer.spend(clock.monotonicUs(), (verifier.checks - checksBefore) * COST_US.signature)
    return true
  }

  #payer(link: Link, costUs: number): Bucket | undefined {
    const nowUs = this.needs.clock.monotonicUs()
    const payer = [this.#shared, this.#visitorOf(link).budget].find((budget) => budget.take(nowUs, costUs))
    if (!payer) this.needs.counters.strangerFramesDropped++
    return payer
  }

  #visitorOf(link: Link): Visitor {
    let visitor = this.#visitors.get(link)
    if (!visitor) {
      const budget = new Bucket(OWN_US_PER_SECOND, OWN_BURST_US)
      this.#visitors.set(link, (visitor = { budget, knownUntilUs: -Infinity, shunnedUntilUs: -Infinity }))
    }
    return visitor
  }
}

import type { Committee, Hex } from '@psephos/core'
import type { Clock, Link } from '../host.js'
import type { Responsiveness } from '../recovery/other-shards.js'
import { Links } from '../wire/links.js'

/** A member that owes an answer for this long is out of reach. It outlasts a change of gateway. */
const SILENCE_US = 2_500_000

/** A driver's links, and how the member at the end of each is answering. */
export class MemberLinks {
  readonly #byKey = new Links()
  readonly #open = new Set<Link>()
  readonly #slow = new Set<Hex>()
  /** By member that has been heard, since when it has owed an answer; infinite if it owes none. */
  readonly #owingUs = new Map<Hex, number>()

  constructor(private readonly clock: Clock) {}

  get all(): Iterable<Link> {
    return this.#open
  }

  to(member: Hex): Link | undefined {
    return this.#byKey.to(member)
  }

  opened(link: Link): void {
    this.#open.add(link)
    this.#byKey.add(link)
    this.#slow.delete(link.remoteKey!)
  }

  closed(link: Link): void {
    this.#open.delete(link)
    this.#byKey.remove(link)
    this.expect(link)
  }

  /** Its member owes an answer from now, unless it already did. */
  expect({ remoteKey }: Link): void {
    if (this.#owingUs.get(remoteKey!) === Infinity) this.#owingUs.set(remoteKey!, this.clock.monotonicUs())
  }

  heard(member: Hex): void {
    this.#owingUs.set(member, Infinity)
  }

  onLate(member: Hex): void {
    this.#slow.add(member)
  }

  onPrompt(member: Hex): void {
    this.#slow.delete(member)
  }

  responsivenessOf(member: Hex): Responsiveness {
    return !this.to(member) ? 'down' : this.#slow.has(member) ? 'slow' : 'prompt'
  }

  isReachable(member: Hex): boolean {
    return (this.#owingUs.get(member) ?? -Infinity) > this.clock.monotonicUs() - SILENCE_US
  }

  hasQuorum({ members, quorums }: Committee): boolean {
    return members.filter(({ key }) => this.to(key)).length >= quorums.live
  }
}

import type { Hex, Member } from '@psephos/core'
import type { GatewayLimits } from './limits.js'
import { Relay, type RelayOwner } from './relay.js'

/** Every client's relay, within the gateway's limits. */
export class Relays implements RelayOwner {
  readonly #all = new Map<string, Relay>()
  readonly #sweeper: NodeJS.Timeout
  #members: readonly Member[] = []
  #heldBytes = 0
  #openedThisSecond = 0

  constructor(
    private readonly network: Hex,
    private readonly limits: GatewayLimits,
  ) {
    this.#sweeper = setInterval(() => this.#sweep(), 1000).unref()
  }

  setMembers(members: readonly Member[]): void {
    this.#members = members
    for (const relay of this.#all.values()) void relay.setMembers(members)
  }

  /** A new relay, or why there is none. */
  open(): Relay | string {
    const { sessions, newSessionsPerSecond } = this.limits
    if (this.#all.size >= sessions) return `this gateway has its limit of ${sessions} sessions: use another`
    if (++this.#openedThisSecond > newSessionsPerSecond) {
      return `this gateway opens at most ${newSessionsPerSecond} sessions a second: try again`
    }
    const relay = new Relay(this.network, this)
    this.#all.set(relay.id, relay)
    void relay.setMembers(this.#members)
    return relay
  }

  get(id: string): Relay | undefined {
    return this.#all.get(id)
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper)
    await Promise.all([...this.#all.values()].map((relay) => relay.close('the node is stopping')))
  }

  resized(changeBytes: number): void {
    this.#heldBytes += changeBytes
    if (changeBytes <= 0 || this.#heldBytes <= this.limits.unreadBytes) return
    const largest = [...this.#all.values()].reduce((one, other) => (other.heldBytes > one.heldBytes ? other : one))
    void largest.close('the client is not reading')
  }

  closed(relay: Relay): void {
    this.#all.delete(relay.id)
  }

  #sweep(): void {
    this.#openedThisSecond = 0
    const silentSinceMs = performance.now() - this.limits.idleMs
    for (const relay of this.#all.values())
      if (relay.heardAtMs < silentSinceMs) void relay.close('the client is silent')
  }
}

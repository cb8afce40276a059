import type { Hex, Member } from '@psephos/core'
import { holderOf } from '@psephos/transport'
import type { GatewayLimits } from './limits.js'
import { Relay, type RelayOwner } from './relay.js'

/** Every client's relay, within the gateway's limits. */
export class Relays implements RelayOwner {
  readonly #all = new Map<string, Relay>()
  readonly #sweeper: NodeJS.Timeout
  #members: readonly Member[] = []
  #heldBytes = 0
  readonly #openedThisSecond = new Map<string, number>()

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
  open(from: string): Relay | string {
    const address = holderOf(from)
    const { sessions, newSessionsPerSecond } = this.limits
    const opened = (this.#openedThisSecond.get(address) ?? 0) + 1
    this.#openedThisSecond.set(address, opened)
    if (opened > newSessionsPerSecond) return `${address} may open ${newSessionsPerSecond} sessions a second: try again`
    if (this.#all.size >= sessions) this.#makeRoomFor(address)
    if (this.#all.size >= sessions) return `this gateway has its limit of ${sessions} sessions: use another`
    const relay = new Relay(this.network, address, this)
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
    if (changeBytes <= 0 || this.#heldBytes <= this.limits.heldBytes) return
    const largest = [...this.#all.values()].reduce((one, other) => (other.heldBytes > one.heldBytes ? other : one))
    void largest.close('it holds too much memory')
  }

  closed(relay: Relay): void {
    this.#all.delete(relay.id)
  }

  #makeRoomFor(address: string): void {
    const counts = new Map<string, number>()
    for (const relay of this.#all.values()) counts.set(relay.address, (counts.get(relay.address) ?? 0) + 1)
    const most = Math.max(...counts.values())
    if (most <= (counts.get(address) ?? 0) + 1) return
    void [...this.#all.values()].findLast((relay) => counts.get(relay.address) === most)!.close('the gateway is full')
  }

  #sweep(): void {
    this.#openedThisSecond.clear()
    const silentSinceMs = performance.now() - this.limits.idleMs
    for (const relay of this.#all.values())
      if (relay.heardAtMs < silentSinceMs) void relay.close('the client is silent')
  }
}

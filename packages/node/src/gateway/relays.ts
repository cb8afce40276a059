import type { Hex, Member } from '@psephos/core'
import type { ShardPeers } from '@psephos/protocol'
import { holderOf } from '@psephos/transport'
import type { GatewayLimits } from './limits.js'
import { Relay, type RelayOwner } from './relay.js'

/** The routes under `/shards/:shard` have it. */
export interface ShardRoute {
  Params: { shard?: Hex }
}

export interface Refusal {
  status: number
  code: string
  message: string
}

const busy = (message: string): Refusal => ({ status: 429, code: 'RATE_LIMITED', message })

/** It does not say whether there is such a shard, as anyone may ask. */
const NOT_SERVED: Refusal = {
  status: 403,
  code: 'FORBIDDEN',
  message: "this gateway does not serve that shard: use a gateway of one of that shard's members",
}

/** Every client's relay, within the gateway's limits. */
export class Relays implements RelayOwner {
  readonly #all = new Map<string, Relay>()
  readonly #sweeper: NodeJS.Timeout
  #members: readonly Member[] = []
  #shards: readonly ShardPeers[] = []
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
    this.#reroute()
  }

  /** A gateway sees what it relays, so it takes on only the shards whose data its member has anyway. */
  setShards(linked: readonly ShardPeers[], member: string): void {
    this.#shards = linked.filter(({ members }) => members.some(({ name }) => name === member))
    this.#reroute()
  }

  /** A new relay, or why there is none. */
  open(from: string, network = this.network): Relay | Refusal {
    const members = this.#membersOf(network)
    if (!members) return NOT_SERVED
    const address = holderOf(from)
    const { sessions, newSessionsPerSecond } = this.limits
    const opened = (this.#openedThisSecond.get(address) ?? 0) + 1
    this.#openedThisSecond.set(address, opened)
    if (opened > newSessionsPerSecond)
      return busy(`${address} may open ${newSessionsPerSecond} sessions a second: try again`)
    if (this.#all.size >= sessions) this.#makeRoomFor(address)
    if (this.#all.size >= sessions) return busy(`this gateway has its limit of ${sessions} sessions: use another`)
    const relay = new Relay(network, address, this)
    this.#all.set(relay.id, relay)
    void relay.setMembers(members)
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

  #membersOf(network: Hex): readonly Member[] | undefined {
    return network === this.network ? this.#members : this.#shards.find((shard) => shard.network === network)?.members
  }

  #reroute(): void {
    for (const relay of this.#all.values()) {
      const members = this.#membersOf(relay.network)
      void (members ? relay.setMembers(members) : relay.close(NOT_SERVED.message))
    }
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

import type { Node } from './actors/node.js'
import type { Cluster } from './cluster.js'
import { countersOf } from './inspect.js'
import { CALM, type Host } from './world/network.js'
import type { Random } from './world/random.js'

export type Mishap =
  'crash' | 'blackout' | 'partition' | 'isolate' | 'storm' | 'freeze' | 'reset' | 'slow-disk' | 'jump' | 'lag'

/** The faults that are nobody's fault. They strike any number of machines, as safety must not depend on how many. */
export class Nemesis {
  readonly #random: Random
  #healed = false

  constructor(
    private readonly cluster: Cluster,
    /** The longest that a fault lasts. */
    private readonly spanMs: number,
  ) {
    this.#random = cluster.random
  }

  strike(mishap: Mishap): void {
    if (this.#healed) return
    const { cluster } = this
    const { network, nodes, users, hosts, timeline, genesis } = cluster
    const random = this.#random
    const lastsMs = random.pick([random.between(1, 20), random.between(1, this.spanMs), this.spanMs])
    cluster.reach(`fault ${mishap}`)
    cluster.trace?.note('nemesis', `${mishap} for ${lastsMs} ms`)
    switch (mishap) {
      case 'crash': {
        if (random.chance(0.8)) return this.#crash(random.pick(nodes), lastsMs)
        const user = random.pick(users)
        user.crash()
        return this.#after(lastsMs, () => user.start())
      }
      case 'blackout':
        for (const node of random.sample(nodes, random.pick([2, 3, nodes.length, nodes.length])))
          this.#crash(node, random.between(1, 20))
        return
      case 'partition':
      case 'isolate': {
        const count = mishap === 'isolate' ? 1 : random.between(2, hosts.length >> 1)
        const side = new Set(random.sample(mishap === 'isolate' ? nodes.map(({ host }) => host) : hosts, count))
        const isOneWay = random.chance(0.2)
        const isCut = (from: Host, to: Host) => side.has(from) !== side.has(to) && (!isOneWay || side.has(to))
        cluster.trace?.note('nemesis', `cuts off ${[...side].map(({ name }) => name)}`)
        network.partition(isCut)
        if (random.chance(0.3)) network.reset((a, b) => isCut(a, b) || isCut(b, a))
        return this.#after(lastsMs, () => network.heal())
      }
      case 'storm':
        network.weather = {
          latencyUs: random.pick([1500, 5000, 20_000]),
          stall: random.pick([0, 0.05, 0.2]),
          stallUs: random.pick([30_000, 200_000]),
          drop: random.pick([0, 0.05, 0.3]),
          duplicate: random.pick([0, 0.1]),
          reorder: random.chance(0.6),
        }
        return this.#after(this.spanMs, () => (network.weather = CALM))
      case 'freeze': {
        const { process } = random.pick(hosts)
        if (process) process.frozenUntilUs = Math.max(process.frozenUntilUs, timeline.nowUs + lastsMs * 1000)
        return
      }
      case 'reset':
        return network.reset(() => random.chance(0.3))
      case 'slow-disk':
        for (const { drive } of random.sample(nodes, random.between(1, 3)))
          drive.latencyUs = random.pick([5000, 40_000])
        return
      case 'lag':
        // A client's attempts then arrive after those with later timestamps.
        random.pick<{ host: Host }>(random.chance(0.7) ? users : nodes).host.lagUs = random.pick([4000, 15_000, 50_000])
        return
      case 'jump':
        for (const { wall } of random.sample(hosts, random.between(1, hosts.length))) {
          wall.skewUs = random.between(-1000, 1000) * random.pick([2, 10, genesis.timing.graceMs / 2])
        }
    }
  }

  /** Each of these crashes just after the step in which it next does this, before it can follow that up. */
  pounce(nodes: readonly Node[], deed: 'conditionalVotes' | 'withdrawn' | 'assured'): void {
    const { cluster } = this
    for (const node of nodes) {
      const counters = countersOf(node)
      const before = counters?.[deed]
      const downMs = this.#random.between(1, 10)
      node.drive.onSynced = () => {
        if (counters?.[deed] === before) return
        node.drive.onSynced = undefined
        this.#after(cluster.jitter.between(0, node.drive.latencyUs) / 4000, () => {
          cluster.reach(`crash on ${deed}`)
          this.#crashNow(node, downMs)
        })
      }
    }
  }

  /** The node comes back with an empty disk, or with the one that it has now. */
  loseState(node: Node, afterMs: number, how: 'wiped' | 'restored' | 'restored by hand'): void {
    const { cluster } = this
    const backup = how === 'wiped' ? new Map<string, string>() : new Map(node.drive.rows)
    this.#after(afterMs, () => {
      node.crash()
      node.drive.rows = backup
      node.markedLost = how !== 'restored by hand'
      node.isDiskUnknown = true
      cluster.reach(`disk ${how}`)
      cluster.trace?.note(node.host.name, `has its disk ${how}`)
      this.#after(this.#random.between(1, 30), () => node.start())
    })
  }

  heal(): void {
    const { network, nodes, users, hosts, trace } = this.cluster
    trace?.note('nemesis', 'heals everything')
    this.#healed = true
    network.weather = CALM
    network.heal()
    for (const host of hosts) {
      const { wall, process } = host
      host.lagUs = 0
      wall.skewUs = 0
      if (process) process.frozenUntilUs = Math.min(process.frozenUntilUs, this.cluster.timeline.nowUs)
    }
    for (const { drive } of nodes) drive.latencyUs = 500
    for (const machine of [...nodes, ...users]) machine.start()
  }

  /** Most crashes wait for a write to be in flight, as that is when they hurt. */
  #crash(node: Node, downMs: number): void {
    const crash = () => this.#crashNow(node, downMs)
    if (this.#random.chance(0.4)) return crash()
    node.drive.onWrite = () => {
      node.drive.onWrite = undefined
      this.#after(this.cluster.jitter.between(0, node.drive.latencyUs) / 2000, crash)
    }
  }

  #crashNow(node: Node, downMs: number): void {
    node.crash()
    this.#after(downMs, () => node.start())
  }

  #after(delayMs: number, action: () => void): void {
    this.cluster.timeline.after(delayMs, () => this.#healed || action())
  }
}

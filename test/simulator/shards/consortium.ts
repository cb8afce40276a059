import { Committee, type Faults, type Timing } from '@psephos/core'
import type { Capacity } from '@psephos/protocol'
import { encodeOrigin, nameShard, putLink, type ShardLink } from '@psephos/protocol/shards'
import type { TransactionRecord } from '../checks/history.js'
import { Cluster } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import type { Step } from '../workload/program.js'
import type { Keys } from '../world/keys.js'
import type { Host } from '../world/network.js'
import { World } from '../world/world.js'
import { Application, type SnapshotRecord, type SpanningRecord } from './application.js'

/** In simulated time, once all is healed. */
export const PROGRESS_MS = 6000

export interface ConsortiumOptions {
  seed: number
  timing: Timing
  committees: readonly { members: number; faults?: Faults | undefined; observers?: number }[]
  /** By their places, whether one shard lets another be its home. By default each does. */
  mayBeHome?(guest: number, home: number): boolean
  capacity?: Partial<Capacity> | undefined
  keys?: Keys
  print?: ((line: string) => void) | undefined
}

/** Several shards in one world, named a, b, c and so on. Each is linked to those before it from its genesis. */
export class Consortium {
  readonly world: World
  readonly shards: Cluster[] = []
  readonly applications: Application[] = []
  /** What correct applications asked of several shards, and were told. */
  readonly transactions: SpanningRecord[] = []
  readonly snapshots: SnapshotRecord[] = []
  /** A shard that is beyond its f. Nothing is owed in it, or of what it has a part in. */
  fallen: Cluster | undefined

  constructor(readonly options: ConsortiumOptions) {
    const { seed, timing, committees, capacity, keys, print } = options
    const world = (this.world = new World(seed, print, keys))
    for (const committee of committees) {
      const at = this.shards.length
      const name = String.fromCharCode(97 + at)
      const rows = new Map<string, string>()
      const state = { get: (key: string) => rows.get(key), put: (key: string, value: string) => rows.set(key, value) }
      nameShard(state, name)
      for (const earlier of this.shards) putLink(state, this.#linkTo(earlier, at), originOf(earlier))
      this.shards.push(new Cluster({ seed, timing, capacity, ...committee, shard: { world, name, rows: [...rows] } }))
    }
  }

  /** For what all shards share: time, and the count of paths. */
  get first(): Cluster {
    return this.shards[0]!
  }

  get sound(): Cluster[] {
    return this.shards.filter((shard) => shard !== this.fallen)
  }

  shardOf(host: Host): Cluster {
    return this.world.residentOf.get(host) as Cluster
  }

  othersThan(shard: Cluster): Cluster[] {
    return this.shards.filter((other) => other !== shard)
  }

  mayBeHome(guest: Cluster, home: Cluster): boolean {
    return guest === home || this.#linkTo(home, this.shards.indexOf(guest)).mayBeHome
  }

  /** Two shards' nodes have a link only while one of them asks for it. */
  start(names: readonly string[]): void {
    // The first window closes once the links are up, and its heartbeats tell each member that the others vote.
    const { graceMs, windowMs } = this.options.timing
    this.first.run((graceMs + windowMs - 8) % windowMs)
    this.shards.forEach((shard, at) => {
      shard.start()
      for (const a of shard.nodes) {
        for (const b of this.shards.slice(0, at).flatMap(({ nodes }) => nodes))
          this.world.network.join(a.host, b.host, () => a.dialled.has(b.member.key) || b.dialled.has(a.member.key))
      }
    })
    for (const name of names) this.applications.push(new Application(this, name))
  }

  /** A vote in one shard on its links to others. */
  link(shard: Cluster, others: readonly Cluster[], isLinked = true, timeoutMs = PROGRESS_MS): TransactionRecord {
    const at = this.shards.indexOf(shard)
    const steps = others.map((other): Step => ['link', { ...this.#linkTo(other, at), isLinked }, originOf(other)])
    return shard.users[0]!.transact(steps, { timeoutMs })
  }

  /** Each shard but the last votes for those that were founded after it. */
  linkBack(): TransactionRecord[] {
    return this.shards.slice(0, -1).map((shard, at) => this.link(shard, this.shards.slice(at + 1)))
  }

  /** Runs until every correct member has heard every other shard. */
  awaitLinks(): void {
    const members = this.sound.flatMap(({ correctNodes, genesis }) =>
      correctNodes.filter(({ member }) => genesis.members.some(({ key }) => key === member.key)),
    )
    this.first.demand(PROGRESS_MS, () => {
      const deaf = members.find(({ replica }) => {
        const heard = replica!.status().shards.filter((one) => one.isHeard || one.genesisHash === this.fallen?.id)
        return heard.length < this.shards.length - 1
      })
      return deaf && `${deaf.host.name} has not heard every other shard`
    })
  }

  /** Parts its nodes from those of the other shards, or from every machine but each other. */
  cutOff(shard: Cluster, fromClients = false): void {
    const isInside = (host: Host) => host.key !== undefined && this.shardOf(host) === shard
    this.world.trace?.note('nemesis', `cuts off shard ${shard.genesis.name}`)
    this.world.network.partition(
      (from, to) =>
        isInside(from) !== isInside(to) && (fromClients || (from.key !== undefined && to.key !== undefined)),
    )
  }

  #linkTo(other: Cluster, from: number): ShardLink {
    const mayBeHome = this.options.mayBeHome?.(from, this.shards.indexOf(other)) ?? true
    return { name: other.genesis.name, network: other.id, isLinked: true, mayBeHome }
  }
}

function originOf({ genesis }: Cluster): string {
  return encodeOrigin({ genesis, changes: [] })
}

/** As a correct replica that is up has it, or failing that the first. */
export function committeeIn(shard: Cluster): Committee {
  return someCommittee(shard) ?? new Committee(0, shard.genesis.members, shard.genesis.faults)
}

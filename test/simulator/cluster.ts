import {
  attemptIdOf,
  hashGenesis,
  hashGenesisState,
  keyOf,
  type Faults,
  type Genesis,
  type GenesisState,
  type Hex,
  type KeyPair,
  type Member,
  type Timing,
} from '@psephos/core'
import type { Capacity, QuotaRules } from '@psephos/protocol'
import { leaderOf } from '../../packages/protocol/src/recovery/leaders.js'
import { Node } from './actors/node.js'
import { User } from './actors/user.js'
import { Chain } from './checks/chain.js'
import { checkGenuine } from './checks/forgery.js'
import { Freshness } from './checks/freshness.js'
import type { History } from './checks/history.js'
import { Secrecy } from './checks/secrecy.js'
import { Violation } from './checks/violation.js'
import { Witness } from './checks/witness.js'
import type { Trace } from './trace.js'
import { Generator } from './workload/generator.js'
import { USERS } from './workload/program.js'
import type { Keys } from './world/keys.js'
import type { Host, Network } from './world/network.js'
import type { Random } from './world/random.js'
import { ORIGIN_US, type Timeline } from './world/timeline.js'
import { World, type Resident } from './world/world.js'

/** The keys that are enrolled at the genesis. */
const CALLERS = ['alice', 'bob', 'carol', 'shared', 'leaver', 'rogue', 'officer']

export interface ClusterOptions {
  seed: number
  members: number
  /** With none, the genesis states none. */
  faults?: Faults | undefined
  timing: Timing
  /** Nodes outside the first committee. */
  observers?: number
  quotas?: QuotaRules | undefined
  capacity?: Partial<Capacity> | undefined
  print?: ((line: string) => void) | undefined
  /** Makes it one of a world's several networks, with these rows besides at its genesis. */
  shard?: { world: World; name: string; rows: GenesisState }
}

/** A whole network in one process, and the record of what happened in it. */
export class Cluster implements Resident {
  readonly world: World
  readonly timeline: Timeline
  readonly keys: Keys
  readonly random: Random
  readonly jitter: Random
  readonly network: Network
  readonly generator: Generator
  readonly trace: Trace | undefined

  readonly genesis: Genesis
  readonly genesisState: GenesisState
  readonly id: Hex
  readonly nodeKeys: ReadonlySet<Hex>
  readonly callers: Readonly<Record<string, KeyPair>>
  readonly nodes: Node[] = []
  readonly users: User[] = []
  /** Byzantine replicas, and those that lost state. */
  readonly faulty = new Set<Hex>()
  /** Where t is more than f: those that are silent or lose state, and are bound by all that they sign. */
  readonly ailing = new Set<Hex>()
  /** The chance that a host reaches only one of two twins. */
  twinsApart = 0.7

  readonly witness = new Witness((key) => this.nameOf(key))
  readonly chain = new Chain()
  readonly freshness: Freshness
  readonly secrecy = new Secrecy()
  readonly history: History = {
    transactions: [],
    attempts: [],
    unauthorized: new Set(),
    queries: [],
    interactions: [],
    services: [],
    commitVotes: [],
  }
  readonly paths: Record<string, number>
  /** Each hears every frame that its hosts send. */
  readonly eavesdroppers: ((frame: string, from: Host, to: Host) => void)[] = []
  readonly #witnessed = new Set<Host>()
  readonly #hosts: Host[] = []

  constructor(readonly options: ClusterOptions) {
    const { seed, members, observers = 0, timing, print, shard } = options
    const world = (this.world = shard?.world ?? new World(seed, print))
    world.residents.push(this)
    this.timeline = world.timeline
    this.keys = world.keys
    this.random = world.random
    this.jitter = world.jitter
    this.network = world.network
    this.trace = world.trace
    this.paths = world.paths
    this.freshness = new Freshness(timing.aheadMs)
    const names = Array.from({ length: members + observers }, (_, index) => `m${index + 1}`)
    const pairs = names.map((name) => this.keys.create(this.qualified(name)))
    this.nodeKeys = new Set(pairs.map(keyOf))
    this.callers = Object.fromEntries(CALLERS.map((name) => [name, this.keys.create(name)]))
    this.generator = new Generator(this.random, names.slice(0, members))
    const enrolled = CALLERS.map((name) => [USERS + keyOf(this.callers[name]!), name] as const)
    this.genesisState = [...this.generator.initialRows(), ...enrolled, ...(shard?.rows ?? [])].sort(([a], [b]) =>
      a < b ? -1 : 1,
    )
    this.genesis = {
      format: options.faults ? 2 : 1,
      name: shard?.name ?? 'simulated',
      timeMs: ORIGIN_US / 1000 - timing.graceMs,
      timing,
      members: names.slice(0, members).map((name, index) => memberOf(name, pairs[index]!)),
      state: hashGenesisState(this.genesisState),
      faults: options.faults,
    }
    this.id = hashGenesis(this.genesis)
    names.forEach((name, index) => this.nodes.push(new Node(this, name, pairs[index]!)))
    for (const { host } of this.nodes) this.#witnessed.add(host)
  }

  /** True time, as a wall clock would read it. */
  get nowUs(): number {
    return ORIGIN_US + this.timeline.nowUs
  }

  get correctNodes(): Node[] {
    return this.nodes.filter(({ isByzantine }) => !isByzantine)
  }

  nameOf(key: Hex): string {
    return this.nodes.find(({ host }) => host.key === key)?.member.name ?? key.slice(0, 6)
  }

  /** Members and users have the same names in every shard, and their machines do not. */
  qualified(name: string): string {
    return this.options.shard ? `${this.options.shard.name}.${name}` : name
  }

  labelOf(key: Hex): string | undefined {
    return this.nodeKeys.has(key) ? this.qualified(this.nameOf(key)) : undefined
  }

  spoken(from: Host, frame: string): void {
    if (from.key) this.freshness.allow(from.wall.skewUs)
    if (!this.#witnessed.has(from)) return
    checkGenuine(from.name, 'passed on', frame)
    this.witness.hear(from.key!, frame)
  }

  sent(from: Host, to: Host, frame: string): void {
    if (!from.key) this.secrecy.sentByClient(from, frame)
    else if (!to.key && !from.tamper) this.secrecy.sentToClient(from, to, frame)
    for (const hear of this.eavesdroppers) hear(frame, from, to)
  }

  /** Who leads the first view of the fallback that has a leader, for attempts with this timestamp. */
  firstLeaderAt(timeUs: number, members = this.genesis.members): Hex {
    return leaderOf(attemptIdOf('', 0, timeUs), 1, members, this.genesis.timing)
  }

  reach(path: string, times = 1): void {
    if (times > 0) this.paths[path] = (this.paths[path] ?? 0) + times
  }

  /** Counts a node against f. Unless it is `stillBound` by what it said before, it may now say anything. */
  distrust(node: Node, stillBound = false): void {
    this.faulty.add(node.member.key)
    if (!stillBound) this.#witnessed.delete(node.host)
  }

  addUser(name: string): User {
    const user = new User(this, name)
    this.users.push(user)
    this.attach(user.host)
    return user
  }

  /** Gives a host a route to every node. Of twins it reaches one, or both. */
  attach(host: Host, nodes = this.nodes): void {
    this.#hosts.push(host)
    this.world.residentOf.set(host, this)
    for (const key of this.nodeKeys) {
      const copies = nodes.filter((node) => node.host.key === key && key !== host.key)
      const reached = copies.length > 1 && this.random.chance(this.twinsApart) ? [this.random.pick(copies)] : copies
      for (const node of reached) this.network.join(host, node.host)
    }
  }

  get hosts(): readonly Host[] {
    return this.#hosts
  }

  start(): void {
    // Twins come first, so that each later host has both to pick from.
    const isTwin = (node: Node) => this.nodes.some((other) => other !== node && other.host.key === node.host.key)
    const ordered = [...this.nodes.filter(isTwin), ...this.nodes.filter((node) => !isTwin(node))]
    ordered.forEach((node, index) => this.attach(node.host, ordered.slice(0, index)))
    for (const node of this.nodes) node.start()
  }

  run(durationMs: number): void {
    this.timeline.runUntil(this.timeline.nowUs + durationMs * 1000)
  }

  /** As `run`, but the read services work too. Under `run` they stand still. */
  play(durationMs: number): Promise<void> {
    return this.timeline.playUntil(this.timeline.nowUs + durationMs * 1000)
  }

  /** For what is sure to end. */
  async playUntil(hasEnded: () => boolean): Promise<void> {
    while (!hasEnded()) await this.play(5)
  }

  /** Runs until `lacking` names nothing, and gives how long that took. */
  demand(withinMs: number, lacking: () => string | undefined): number {
    for (let elapsedMs = 0; ; elapsedMs += 5) {
      const complaint = lacking()
      if (complaint === undefined) return elapsedMs
      if (elapsedMs >= withinMs) throw new Violation('progress', `after ${withinMs} ms, ${complaint}`)
      this.run(5)
    }
  }
}

export function memberOf(name: string, key: KeyPair): Member {
  return { name, key: keyOf(key), addresses: [] }
}

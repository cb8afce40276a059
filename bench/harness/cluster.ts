import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { NodeConfig } from '@psephos/node'
import type { Ledger, Profile, Signer } from 'psephos'
import { choosePorts } from '../../packages/cli/src/dev/ports.js'
import { until } from '../../test/cluster/wait.js'
import { mean } from '../report/statistics.js'
import { scratchFolder } from './children.js'
import { startDelay, type Delay } from './delay.js'
import { found, type Founded } from './founding.js'
import { sdk, unattended } from './product.js'
import { ReplicaProcess, SETTLE_MS } from './replica.js'

export interface Network {
  readonly members: number
  /** Each way, between members and between a client and a member. */
  readonly delayMs?: number
  /** Each link draws a delay of its own, from an exponential distribution whose mean is `delayMs`. */
  readonly isUneven?: boolean
  /** Members' clocks are spread evenly from this far behind to this far ahead, and the genesis allows for that. */
  readonly skewMs?: number
  readonly quotas?: NodeConfig['quotas']
  readonly signatureThread?: NodeConfig['signatureThread']
  /** The same members and users also have a second shard, linked to the first. */
  readonly hasSecondShard?: boolean
}

export const LOOPBACK: Network = { members: 6 }
export const WAN: Network = { members: 6, delayMs: 20 }

/** A fresh consortium of real processes, with a connection for each user. */
export class Cluster {
  second: Cluster | undefined
  #isFrozen = false

  private constructor(
    readonly dir: string,
    readonly founded: Founded,
    readonly replicas: readonly ReplicaProcess[],
    readonly ledgers: readonly Ledger[],
    readonly auditor: Ledger,
    readonly delay: Delay | undefined,
  ) {}

  static async start(network: Network, canProfile: boolean): Promise<Cluster> {
    const main = await Cluster.#startShard(network, canProfile)
    if (!network.hasSecondShard) return main
    const second = (main.second = await Cluster.#startShard(network, false, main.founded))
    const { linkWith } = await unattended()
    await main.asOfficers((officers) => linkWith(officers, second.founded))
    for (const replica of [...main.replicas, ...second.replicas]) {
      await until(
        `${replica.dir} hears the other shard`,
        async () => (await replica.status()).shards[0]?.isHeard,
        SETTLE_MS,
      )
    }
    return main
  }

  static async #startShard(network: Network, canProfile: boolean, main?: Founded): Promise<Cluster> {
    const { members, delayMs, isUneven = false, skewMs = 0 } = network
    const dir = scratchFolder()
    const ports = await choosePorts(2 * members)
    const httpPorts = ports.splice(members)
    const delay = delayMs ? await startDelay(delayMs, isUneven, ports) : undefined
    const sites = ports.map((port, index) => ({
      dir: join(dir, `member-${index + 1}`),
      port,
      httpPort: httpPorts[index]!,
      publicPort: delay?.ports[index] ?? port,
    }))
    const founded = await found(sites, network, main)
    const replicas = sites.map(
      ({ dir }, index) =>
        new ReplicaProcess(dir, canProfile && index === 0, Math.round(skewMs * ((2 * index) / (members - 1) - 1))),
    )
    await Promise.all(replicas.map((replica) => replica.start()))
    const { profile, users } = founded
    // The first key to connect drives for the whole process. It is none of the users', so each of them signs.
    const auditor = await sdk.connect({ profile, signer: founded.auditor })
    const ledgers = await Promise.all(users.map((signer) => sdk.connect({ profile, signer, timeoutMs: SETTLE_MS })))
    return new Cluster(dir, founded, replicas, ledgers, auditor, delay)
  }

  get running(): ReplicaProcess[] {
    return this.replicas.filter((replica) => replica.isRunning)
  }

  /** A replica's, in the mean, and added up over the shards. */
  get replicaCpuUs(): number {
    return mean(this.running.map((replica) => replica.cpuUs)) + (this.second?.replicaCpuUs ?? 0)
  }

  /** The mean over the running replicas. */
  get diskBytes(): number {
    return mean(this.running.map((replica) => replica.diskBytes))
  }

  /**
   * A profile that gets a driver and links of its own, as another process would. The SDK shares a driver between equal
   * profiles, so each number gives the members other names, which a client takes only from the ledger.
   */
  profileApart(number: number): Profile {
    const { profile } = this.founded
    return { ...profile, members: profile.members.map((member) => ({ ...member, name: `${member.name} ${number}` })) }
  }

  connectApart(number: number, signer: Signer): Promise<Ledger> {
    return sdk.connect({ profile: this.profileApart(number), signer, timeoutMs: SETTLE_MS })
  }

  /** Runs `work` with the first users each on a driver of its own, or spread over fewer. */
  async apart<T>(
    count: number,
    work: (ledgers: Ledger[]) => Promise<T>,
    { drivers = count, signerOf = (key: Signer): Signer => key } = {},
  ): Promise<T> {
    const ledgers: Ledger[] = []
    for (const key of this.founded.users.slice(0, count))
      ledgers.push(await this.connectApart(ledgers.length % drivers, signerOf(key)))
    const result = await work(ledgers)
    await Promise.all(ledgers.map((ledger) => ledger.close()))
    return result
  }

  /** Runs `work` as every member's officer. */
  async asOfficers<T>(work: (officers: Ledger[]) => Promise<T>): Promise<T> {
    const { profile, officers: keys } = this.founded
    const officers = await Promise.all(keys.map((signer) => sdk.connect({ profile, signer })))
    const result = await work(officers)
    await Promise.all(officers.map((officer) => officer.close()))
    return result
  }

  /** Waits until every running replica votes, and has sealed all that committed. Gives that height. */
  async settle(): Promise<number> {
    await this.second?.settle()
    const height = await this.auditor.height({ timeoutMs: SETTLE_MS })
    for (const replica of this.running) await replica.reach(height)
    return height
  }

  async freeze(): Promise<void> {
    await this.settle()
    for (const replica of this.running) replica.freeze()
    await this.second?.freeze()
    this.#isFrozen = true
  }

  async thaw(): Promise<void> {
    if (!this.#isFrozen) return
    this.#isFrozen = false
    for (const replica of this.running) replica.thaw()
    await this.second?.thaw()
    await this.settle()
  }

  async stop(): Promise<void> {
    await Promise.all([this.auditor, ...this.ledgers].map((ledger) => ledger.close()))
    await Promise.all([...this.replicas.map((replica) => replica.kill()), this.delay?.close()])
    await this.second?.stop()
    await rm(this.dir, { recursive: true })
  }
}

import { mkdir } from 'node:fs/promises'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { mean, percentile } from '../report/statistics.js'
import type { Cluster, Network } from './cluster.js'
import { Load, type Sample, type Step } from './load.js'
import { startProfile } from './profiler.js'
import type { ReplicaProcess } from './replica.js'

/** A fresh replica's JIT is busy for about this many requests, and it runs at under half its speed at first. */
const WARM_UP = { requests: 20_000, outstanding: 128, longestMs: 18_000 }
const LONE_WARM_UP = { requests: 3000, outstanding: 1, longestMs: 15_000 }

/** Over fewer transactions, a folder's size says more about LevelDB's compactions than about them. */
const FEWEST_FOR_DISK = 10_000

/** Each name ends in its unit. */
export type Figures = Record<string, number>

interface Named {
  readonly name: string
  readonly about: string
}

/** Rows that follow each other with one `network` share a cluster. */
export interface ClusterRow extends Named {
  readonly network: Network
  /** CometBFT has a row of this name too. */
  readonly hasPeer?: boolean
  measure(bench: Bench): Promise<Figures>
}

export interface LoneRow extends Named {
  readonly network?: undefined
  measure(settings: Settings): Promise<Figures>
}

export type Row = ClusterRow | LoneRow

export interface Settings {
  /** Multiplies every duration and size. */
  readonly scale: number
  readonly profileDir?: string
}

/** Data in a contract, and what is known of how it must look. */
export interface Workload {
  /** Throws if the ledger's state is not what the committed transactions give. */
  check?(): Promise<void>
  close?(): Promise<unknown>
}

export interface Timing {
  warmMs?: number
  measureMs?: number
  /** Awaited before each request, and not timed. */
  pause?: () => Promise<unknown>
}

function latencyFigures({ seconds, latenciesMs, fast, slow, dropped }: Sample): Figures {
  if (latenciesMs.length === 0) throw new Error(`no request ended in ${seconds.toFixed(1)} s`)
  return {
    perSecond: latenciesMs.length / seconds,
    meanMs: mean(latenciesMs),
    p50Ms: percentile(latenciesMs, 50),
    p99Ms: percentile(latenciesMs, 99),
    ...(fast + slow > 0 && { fastPercent: (100 * fast) / (fast + slow), dropped }),
  }
}

/** Figures under a prefix: `p50Ms` as `plainP50Ms`. */
export function labelled(prefix: string, figures: Figures, ...names: string[]): Figures {
  return Object.fromEntries(names.map((name) => [prefix + name[0]!.toUpperCase() + name.slice(1), figures[name]!]))
}

/** What a row measures with: a cluster, the workloads that have been loaded into it, and the meters. */
export class Bench {
  /** Names the profiles. */
  rowName = ''
  #isCold = true
  readonly #workloads = new Map<unknown, Workload>()

  constructor(
    readonly cluster: Cluster,
    private readonly settings: Settings,
  ) {}

  scaled(size: number): number {
    return Math.ceil(size * this.settings.scale)
  }

  sleep(durationMs: number): Promise<void> {
    return sleep(this.scaled(durationMs))
  }

  /** Loads a workload the first time that a row asks for it. */
  async use<W extends Workload>(load: (bench: Bench) => Promise<W>): Promise<W> {
    if (!this.#workloads.has(load)) {
      this.#workloads.set(load, await load(this))
      await this.cluster.settle()
    }
    return this.#workloads.get(load) as W
  }

  async finish(): Promise<void> {
    for (const workload of this.#workloads.values()) {
      await workload.check?.()
      await workload.close?.()
    }
    await this.cluster.stop()
  }

  /** Does nothing unless a replica has started since the last time. */
  async warm(step: Step, { share = 1, outstanding = WARM_UP.outstanding } = {}): Promise<void> {
    if (!this.#isCold) return
    this.#isCold = false
    const load = new Load(outstanding, step)
    const endMs = performance.now() + this.scaled(share * WARM_UP.longestMs)
    await load.reach(this.scaled(share * WARM_UP.requests), endMs)
    await load.stop()
    // Those requests made few attempts, so the code that runs once for each is still cold.
    const lone = new Load(LONE_WARM_UP.outstanding, step)
    await lone.reach(
      this.scaled(share * LONE_WARM_UP.requests),
      performance.now() + this.scaled(share * LONE_WARM_UP.longestMs),
    )
    await lone.stop()
  }

  /** Starts a replica that a row has killed. The next load on the cluster warms it first. */
  async restart(replica: ReplicaProcess): Promise<void> {
    await replica.start()
    await this.cluster.settle()
    this.#isCold = true
  }

  /** Runs a closed loop, and measures it once it is warm. */
  async closedLoop(
    outstanding: number,
    step: Step,
    { warmMs = 1500, measureMs = 4000, pause }: Timing = {},
  ): Promise<Figures> {
    await this.warm(step)
    const load = new Load(outstanding, step, pause)
    await this.sleep(warmMs)
    // The first request of each lane met a queue that was still filling.
    await load.reach(outstanding)
    const figures = await this.meter(load, async () => {
      const before = load.completed
      await this.sleep(measureMs)
      await load.reach(before + 1)
    })
    const { dropped } = await load.stop()
    return dropped > 0 ? { ...figures, dropped: figures.dropped! + dropped } : figures
  }

  /** What `load` achieves, and what it costs, while `wait` runs. */
  async meter(load: { take(): Sample | Promise<Sample> }, wait: () => Promise<unknown>): Promise<Figures> {
    const endProfiles = await this.#startProfiles()
    const before = this.#usage()
    await load.take()
    await wait()
    const sample = await load.take()
    const after = this.#usage()
    after.clientUs += sample.othersCpuUs ?? 0
    await endProfiles?.()
    const each = (meter: keyof typeof after): number => (after[meter] - before[meter]) / sample.latenciesMs.length
    const figures = latencyFigures(sample)
    const { delay, running } = this.cluster
    return {
      ...figures,
      replicaCpuUs: each('replicaUs'),
      clientCpuUs: each('clientUs'),
      residentMb: mean(running.map((replica) => replica.residentMb)),
      ...(sample.fast + sample.slow >= FEWEST_FOR_DISK && { diskBytes: each('diskBytes') }),
      ...(delay && { roundTripMs: delay.roundTripMs, roundTrips: figures.p50Ms! / delay.roundTripMs }),
    }
  }

  #usage(): Record<'replicaUs' | 'clientUs' | 'diskBytes', number> {
    const { user, system } = process.cpuUsage()
    return {
      replicaUs: this.cluster.replicaCpuUs,
      clientUs: user + system,
      diskBytes: this.cluster.diskBytes,
    }
  }

  async #startProfiles(): Promise<(() => Promise<unknown>) | undefined> {
    const { profileDir } = this.settings
    if (profileDir === undefined) return undefined
    await mkdir(profileDir, { recursive: true })
    const pathOf = (side: string): string => resolve(profileDir, `${this.rowName}.${side}.cpuprofile`)
    const ends = await Promise.all([
      this.cluster.replicas[0]!.startProfile(pathOf('replica')),
      startProfile(pathOf('client')),
    ])
    return () => Promise.all(ends.map((end) => end()))
  }
}

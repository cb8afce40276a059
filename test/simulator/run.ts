import { DEFAULT_TIMING, faultsOf, type Timing } from '@psephos/core'
import { tellAdoption } from './adoption.js'
import { Violation, type Check } from './checks/violation.js'
import { EPISODES, SMALL_EPISODES } from './clocks/episodes.js'
import { ClockStage } from './clocks/stage.js'
import { Cluster, type ClusterOptions } from './cluster.js'
import { tellJobs } from './jobs/tale.js'
import { shardRunOf } from './shards/run.js'
import { Siege } from './sieges/siege.js'
import { STRATEGIES } from './sieges/strategies.js'
import { drawCommittee, SIZES, sizesOf } from './sizes.js'
import { SMALL_TRIALS } from './small-trials.js'
import { Story } from './story.js'
import { TRIALS } from './trials.js'
import { readable } from './trace.js'
import { SCHEDULES, tellTwins } from './twins.js'
import { PLOTS, Random } from './world/random.js'

const TIMINGS: Timing[] = [
  { windowMs: 100, graceMs: 100, aheadMs: 60, takeoverMs: 40, idleMs: 400 },
  { windowMs: 100, graceMs: 100, aheadMs: 60, takeoverMs: 40, idleMs: 200 },
  // Too little grace, so that windows close on attempts that are still being decided.
  { windowMs: 60, graceMs: 20, aheadMs: 40, takeoverMs: 40, idleMs: 240 },
]

/** A run with a plot of its own. Unless its options say otherwise, it has six members and the default timing. */
interface Tale {
  name: string
  options?: Partial<ClusterOptions> | undefined
  tell(cluster: Cluster): Promise<void> | void
}

/** A long run costs as much as some dozens of others, so each has one seed in this many. */
const PERIOD = 2500
const FIRST_SIEGE = 201
const FIRST_EPISODE = 251
const FIRST_TRIAL = 281
/** The last two digits of the seeds in which more than f disks are lost. */
const ADOPTION = 77
/** The last two digits of the seeds in which contracts have scheduled jobs. */
const JOBS = 38
/** Among small committees, the last digit of the seeds that go through the partitions of twins. */
const TWINS = 9
/** It has no factor in common with their number, so that the first few are far apart and all come in the end. */
const TWINS_STRIDE = 1597

const LARGE_TRIALS = Object.fromEntries(
  Object.entries(TRIALS).map(([subject, tell]) => [subject, { members: 6, tell }]),
)

function taleOf(seed: number): Tale | undefined {
  const sizes = sizesOf(seed)
  if (sizes === 'voted') return undefined
  const isSmall = sizes === 'small'
  const turn = Math.floor(((seed % PLOTS) - SIZES.small) / PERIOD)
  /** Each period takes the next of these sizes. */
  const few = (...members: number[]) =>
    isSmall ? { members: members[turn % members.length]!, faults: faultsOf(members[turn % members.length]!) } : {}
  const [name, strategy] = Object.entries(STRATEGIES)[(seed % PERIOD) - FIRST_SIEGE] ?? []
  if (strategy) {
    const options = {
      ...(strategy.member && strategy.member !== 'down' ? few(4, 4, 5) : few(4, 3, 5)),
      ...strategy.options,
    }
    return { name: `siege: ${name}`, options, tell: (cluster) => new Siege(cluster, strategy).tell() }
  }
  const [title, episode] = Object.entries(isSmall ? SMALL_EPISODES : EPISODES)[(seed % PERIOD) - FIRST_EPISODE] ?? []
  if (episode)
    return { name: `clocks: ${title}`, options: few(3, 4, 5), tell: (cluster) => new ClockStage(cluster).tell(episode) }
  const [subject, trial] = Object.entries(isSmall ? SMALL_TRIALS : LARGE_TRIALS)[(seed % PERIOD) - FIRST_TRIAL] ?? []
  if (trial) return { name: `trial: ${subject}`, options: few(trial.members), tell: trial.tell }
  if (isSmall && seed % 10 === TWINS) {
    const schedule = (Math.floor((seed % PLOTS) / 10) * TWINS_STRIDE) % SCHEDULES
    return {
      name: 'twins',
      options: { ...few(4), timing: TIMINGS[seed % 3]! },
      tell: (cluster) => tellTwins(cluster, schedule),
    }
  }
  if (seed % 100 === JOBS) return { name: 'jobs', options: few(4, 5), tell: tellJobs }
  return seed % 100 === ADOPTION ? { name: 'adoption', options: few(3, 4, 5), tell: tellAdoption } : undefined
}

export interface RunResult {
  seed: number
  members: number
  paths: Record<string, number>
  violation: { check: Check; message: string } | undefined
}

export function clusterOf(seed: number, print?: (line: string) => void): Cluster {
  const shape = new Random(~(seed % PLOTS))
  return new Cluster({
    seed,
    ...drawCommittee(seed, shape),
    observers: shape.chance(0.15) ? 1 : 0,
    timing: shape.pick(TIMINGS),
    capacity: shape.chance(0.05) ? { unsealedAttempts: shape.between(3, 8) } : undefined,
    quotas: shape.chance(0.08) ? { '*@*': { transactionsPerSecond: 3, readsPerSecond: 3 } } : undefined,
    print,
  })
}

export interface Run {
  clusters: readonly Cluster[]
  tell(): Promise<void> | void
}

function runOf(seed: number, print?: (line: string) => void): Run {
  if (sizesOf(seed) === 'shards') return shardRunOf(seed, print)
  const tale = taleOf(seed)
  const cluster = tale
    ? new Cluster({ seed, members: 6, timing: DEFAULT_TIMING, print, ...tale.options })
    : clusterOf(seed, print)
  if (tale) cluster.reach(tale.name)
  return { clusters: [cluster], tell: () => (tale ? tale.tell(cluster) : new Story(cluster).tell()) }
}

export async function runSeed(seed: number, print?: (line: string) => void): Promise<RunResult> {
  const { clusters, tell } = runOf(seed, print)
  let violation: RunResult['violation']
  try {
    await tell()
  } catch (error) {
    violation =
      error instanceof Violation
        ? { check: error.check, message: readable(error.message) }
        : { check: 'crash', message: readable((error as Error).stack!) }
  }
  for (const { nodes } of clusters) for (const node of nodes) node.countPaths()
  const { options, paths } = clusters[0]!
  return { seed, members: options.members, paths, violation }
}

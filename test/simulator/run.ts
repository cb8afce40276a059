import { DEFAULT_TIMING, type Timing } from '@psephos/core'
import { Violation, type Check } from './checks/violation.js'
import { EPISODES } from './clocks/episodes.js'
import { ClockStage } from './clocks/stage.js'
import { Cluster } from './cluster.js'
import { Siege } from './sieges/siege.js'
import { STRATEGIES } from './sieges/strategies.js'
import { Story } from './story.js'
import { readable } from './trace.js'
import { PLOTS, Random } from './world/random.js'

const TIMINGS: Timing[] = [
  { windowMs: 100, graceMs: 100, aheadMs: 60, takeoverMs: 40, idleMs: 400 },
  { windowMs: 100, graceMs: 100, aheadMs: 60, takeoverMs: 40, idleMs: 200 },
  // Too little grace, so that windows close on attempts that are still being decided.
  { windowMs: 60, graceMs: 20, aheadMs: 40, takeoverMs: 40, idleMs: 240 },
]

/** A siege costs as much as some dozens of other runs, so each strategy has one seed in this many, from the 201st on. */
const SIEGE_PERIOD = 2500
const FIRST_SIEGE = 201
/** Likewise each episode of wrong clocks. */
const FIRST_EPISODE = 251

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
    members: Number(shape.weighted({ 6: 86, 7: 11, 11: 3 })),
    observers: shape.chance(0.15) ? 1 : 0,
    timing: shape.pick(TIMINGS),
    capacity: shape.chance(0.05) ? { unsealedAttempts: shape.between(3, 8) } : undefined,
    quotas: shape.chance(0.08) ? { '*@*': { transactionsPerSecond: 3, readsPerSecond: 3 } } : undefined,
    print,
  })
}

export async function runSeed(seed: number, print?: (line: string) => void): Promise<RunResult> {
  const [name, strategy] = Object.entries(STRATEGIES)[(seed % SIEGE_PERIOD) - FIRST_SIEGE] ?? []
  const [title, episode] = Object.entries(EPISODES)[(seed % SIEGE_PERIOD) - FIRST_EPISODE] ?? []
  const cluster =
    strategy || episode
      ? new Cluster({ seed, members: 6, timing: DEFAULT_TIMING, print, ...strategy?.options })
      : clusterOf(seed, print)
  if (strategy) cluster.reach(`siege: ${name}`)
  if (episode) cluster.reach(`clocks: ${title}`)
  let violation: RunResult['violation']
  try {
    if (episode) new ClockStage(cluster).tell(episode)
    else await (strategy ? new Siege(cluster, strategy) : new Story(cluster)).tell()
  } catch (error) {
    violation =
      error instanceof Violation
        ? { check: error.check, message: readable(error.message) }
        : { check: 'crash', message: readable((error as Error).stack!) }
  }
  for (const node of cluster.nodes) node.countPaths()
  return { seed, members: cluster.options.members, paths: cluster.paths, violation }
}

import { faultsOf, type Timing } from '@psephos/core'
import type { Run } from '../run.js'
import { drawFaults } from '../sizes.js'
import { PLOTS, Random } from '../world/random.js'
import { Consortium } from './consortium.js'
import { watchBorders } from './secrecy.js'
import { ShardStory } from './story.js'
import { SHARD_TRIALS, TRIAL_CAPACITY } from './trials.js'

const TIMINGS: Timing[] = [
  { windowMs: 80, graceMs: 80, aheadMs: 50, takeoverMs: 30, idleMs: 320 },
  // Too little grace, so that windows close on attempts that are still being decided.
  { windowMs: 60, graceMs: 20, aheadMs: 40, takeoverMs: 40, idleMs: 240 },
]

const MEMBERS = { 1: 7, 2: 7, 3: 27, 4: 47, 5: 5, 6: 6, 7: 1 }
/** The first seeds in so many are the trials. */
const PERIOD = 500
/** The last two digits of the seeds in which all of one guest's members are faulty. */
const FALLEN_GUEST = 25

export function shardRunOf(seed: number, print?: (line: string) => void): Run {
  const shape = new Random(~(seed % PLOTS))
  const timing = shape.pick(TIMINGS)
  const [subject, trial] = Object.entries(SHARD_TRIALS)[(seed % PERIOD) - 1] ?? []
  const count = trial ? 2 : Number(shape.weighted({ 2: 91, 3: 7.5, 4: 1.5 }))
  const committees = Array.from({ length: count }, () => {
    const members = trial ? shape.pick([4, 4, 5, 6]) : Number(shape.weighted(MEMBERS))
    if (trial) return { members, faults: faultsOf(members) }
    return { members, faults: drawFaults(shape, members, 0.9), observers: Number(shape.chance(0.04)) }
  })
  const fallen = seed % 100 === FALLEN_GUEST ? shape.between(0, count - 1) : undefined
  const barred = fallen ?? (!trial && shape.chance(0.12) ? shape.between(0, count - 1) : undefined)
  const consortium = new Consortium({
    seed,
    timing,
    committees,
    mayBeHome: (_, home) => home !== barred,
    capacity: trial && TRIAL_CAPACITY,
    print,
  })
  const { shards, first } = consortium
  consortium.fallen = shards[fallen!]
  watchBorders(consortium)
  first.reach(trial ? `trial: ${subject}` : `${count} shards`)
  if (consortium.fallen) first.reach('a whole guest faulty')
  const [home, guest] = shape.sample(shards)
  return {
    clusters: shards,
    tell: () => (trial ? trial(consortium, home!, guest!) : new ShardStory(consortium).tell()),
  }
}

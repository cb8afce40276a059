import { readFile, writeFile } from 'node:fs/promises'
import { loadSimulator, StalePatch } from '../bundle.js'
import type { Check } from '../checks/violation.js'
import { SIZES } from '../sizes.js'
import { PLOTS } from '../world/random.js'
import { SEEDED_FAULTS } from './catalogue.js'

/** By fault, a seed that caught it. A change to the protocol shifts timing, so its plot is also tried with other delays. */
const RECORDED_SEEDS = new URL('seeds.json', import.meta.url)
const RETELLINGS = 40
const OTHER_SEEDS = 3000

export interface Hunt {
  name: string
  check: Check
  caughtBy?: number | undefined
  /** Why no seed did. */
  problem?: string | undefined
}

async function readSeeds(): Promise<Record<string, number>> {
  return JSON.parse(await readFile(RECORDED_SEEDS, 'utf8'))
}

/** For each of these faults, a seed that fails its check with the fault, and passes without it. */
export async function* huntFaults(names: readonly string[]): AsyncGenerator<Hunt> {
  const [runSound, recorded] = await Promise.all([loadSimulator(), readSeeds()])
  for (const name of names) {
    const { check, sizes = 'large' } = SEEDED_FAULTS[name]!
    try {
      const runFaulty = await loadSimulator(SEEDED_FAULTS[name])
      const seeds = [
        ...Array.from({ length: name in recorded ? RETELLINGS : 0 }, (_, index) => recorded[name]! + index * PLOTS),
        ...Array.from({ length: OTHER_SEEDS }, (_, index) => SIZES[sizes] + index + 1),
      ]
      let caughtBy: number | undefined
      for (const seed of seeds) {
        if ((await runFaulty(seed)).violation?.check !== check || (await runSound(seed)).violation) continue
        caughtBy = seed
        break
      }
      yield { name, check, caughtBy, problem: caughtBy ? undefined : `${seeds.length} seeds pass the ${check} check` }
    } catch (error) {
      if (!(error instanceof StalePatch)) throw error
      yield { name, check, problem: error.message }
    }
  }
}

export async function recordSeed({ name, caughtBy }: Hunt): Promise<void> {
  const recorded = await readSeeds()
  const seeds = { ...recorded, [name]: caughtBy ?? recorded[name] }
  await writeFile(RECORDED_SEEDS, `${JSON.stringify(seeds, Object.keys(SEEDED_FAULTS), 2)}\n`)
}

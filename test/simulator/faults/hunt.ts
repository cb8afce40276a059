import { loadSimulator } from '../bundle.js'
import type { Check } from '../checks/violation.js'
import { PLOTS } from '../world/random.js'
import { SEEDED_FAULTS } from './catalogue.js'

const RETELLINGS = 40
const OTHER_SEEDS = 3000

export interface Hunt {
  name: string
  check: Check
  caughtBy: number | undefined
}

/** For each seeded fault, a seed that fails its check with the fault, and passes without it. */
export async function huntFaults(): Promise<Hunt[]> {
  const runSound = await loadSimulator()
  const hunts: Hunt[] = []
  for (const [name, fault] of Object.entries(SEEDED_FAULTS)) {
    const runFaulty = await loadSimulator(fault)
    const seeds = [
      ...Array.from({ length: RETELLINGS }, (_, index) => fault.seed + index * PLOTS),
      ...Array.from({ length: OTHER_SEEDS }, (_, index) => index + 1),
    ]
    const caughtBy = seeds.find((seed) => runFaulty(seed).violation?.check === fault.check && !runSound(seed).violation)
    hunts.push({ name, check: fault.check, caughtBy })
  }
  return hunts
}

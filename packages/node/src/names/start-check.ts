import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger, Replica } from '@psephos/protocol'
import type { NodeHealth } from '../health/node-health.js'
import { NodeError } from '../node-error.js'
import { IF_YET_TO_COME, type ControlProblem } from './review.js'

const LOOK_MS = 250
/** How long a member that reaches too few others waits for them, before it goes by its own ledger. */
const ALONE_MS = 5000

/**
 * Lets the node vote once no control names something by mistake. A name may seem wrong because the node has been away,
 * so it is refused only when the node has sealed past the moment of this start, or has nobody to catch up from.
 * @throws NodeError
 */
export async function checkNamesAtStart(
  replica: Replica,
  health: NodeHealth,
  problems: () => Promise<ControlProblem[]>,
  log: Logger,
): Promise<void> {
  const startUs = Date.now() * 1000
  let accompaniedMs = performance.now()
  for (let looks = 0; !health.isDraining; looks++) {
    const { sealedUs, conditions, member, height } = replica.status()
    // One that has lost its disk, or is no member yet, knows that its ledger is not the whole of it.
    if (!conditions.includes('NO_QUORUM') || conditions.includes('LOST_STATE') || member === undefined) {
      accompaniedMs = performance.now()
    }
    const isCaughtUp = sealedUs > startUs && !conditions.includes('BEHIND')
    // A node that is being stopped, as for repair, may have closed its disk.
    const found = await problems().catch((error) => (health.isDraining ? undefined : Promise.reject(error)))
    if (!found) return
    const mistake = found.find(({ isMistake }) => isMistake)
    if (!mistake) {
      for (const { control, problem } of found) log.warn({ control, problem }, 'a control is not in full effect')
      return health.holdVotes(undefined)
    }
    const { control, problem } = mistake
    if (isCaughtUp || performance.now() - accompaniedMs > ALONE_MS) {
      const basis = isCaughtUp ? '' : ` (as of block ${height}, for too few members answer)`
      throw new NodeError('INVALID_FOLDER', `${control}: ${problem}${basis}. ${IF_YET_TO_COME}`)
    }
    health.holdVotes('UNKNOWN_NAME')
    if (looks === 0) log.warn({ code: 'UNKNOWN_NAME', control, problem }, 'UNKNOWN_NAME: catching up, to look again')
    await sleep(LOOK_MS)
  }
}

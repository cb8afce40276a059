import { decodeValue, LEDGER } from '@psephos/core'
import { entriesOf } from '../checks/chain.js'
import { thresholdsOf } from '../checks/thresholds.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { jobIdOf, TIMERS, type Order, type Plan } from './program.js'

interface Life {
  plan: Plan
  /** When it was scheduled or is due, whichever is later. */
  dueMs: number
  ending?: string
  refusers: Set<string>
}

/**
 * Each job once: from the chain's calls alone, with none of the ledger's own rows.
 * @param deadlineOf By when a job that is due at that time must have ended.
 */
export function checkJobs(cluster: Cluster, deadlineOf: (plan: Plan, dueMs: number) => number): void {
  const lives = new Map<string, Life>()
  const blocks = cluster.chain.readFrom(cluster.correctNodes[0]!.drive.rows)
  const { f } = thresholdsOf(cluster.genesis)
  const fail = ({ plan }: Life, why: string): never => {
    throw new Violation('jobs', `the job ${plan.name} ${why}`)
  }
  for (const { intent, attempt, effects } of blocks.flatMap(({ bundles }) => entriesOf(bundles))) {
    const nowMs = Math.floor(attempt.timeUs / 1000)
    const begin = (plan: Plan) =>
      lives.set(jobIdOf(plan.name), { plan, dueMs: Math.max(plan.at, nowMs), refusers: new Set() })
    const end = (life: Life, ending: string): void => {
      life.ending = ending
      cluster.reach(`job ${ending}`)
      if (nowMs > deadlineOf(life.plan, life.dueMs))
        fail(life, `was ${ending} only ${nowMs - life.dueMs} ms after its time`)
    }
    const { contract, method, args } = intent.calls[0]!
    if (contract === TIMERS) {
      const { schedule = [], cancel = [] } = decodeValue(args) as Order
      schedule.forEach(begin)
      for (const life of cancel.map((name) => lives.get(jobIdOf(name))))
        if (life && !life.ending) end(life, 'cancelled')
    }
    if (contract !== LEDGER) continue

    const life = lives.get((decodeValue(args) as { id: string }).id)!
    const { at, steps, next } = life.plan
    if (!cluster.nodeKeys.has(intent.caller)) fail(life, `was taken up by ${effects.caller}`)
    if (life.ending) fail(life, `was taken up after it was ${life.ending}`)
    if (nowMs < at) fail(life, `was taken up ${at - nowMs} ms early`)
    const isOpposed = steps.some((step) => step[0] === 'oppose' && step[1].length > f)
    if (method === 'refuseJob') {
      const hasEnded = effects.outcome.type === 'returned' && effects.outcome.results[0] === 'true'
      if (hasEnded !== life.refusers.add(intent.caller).size > f || (hasEnded && !isOpposed))
        fail(life, `is ${hasEnded ? '' : 'not '}rejected on the word of ${life.refusers.size} members`)
      if (hasEnded) end(life, 'rejected')
    } else if (isOpposed) fail(life, 'ran, though every member is against it')
    else if (steps.some(([kind]) => kind === 'fail')) end(life, 'failed')
    else {
      end(life, 'done')
      if (next) begin({ ...next, at: nowMs + next.afterMs })
    }
  }
  for (const life of lives.values()) if (!life.ending) fail(life, 'never ran')
}

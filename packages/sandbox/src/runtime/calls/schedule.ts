/** `ctx.schedule` and `ctx.cancel`. Each checks all that it can before it writes. */
import { checkValue, hashHex, InvalidValue, isInAudience, spanMs, type Descriptor } from '@psephos/core'
import { addJob, endJob, familyNamed, jobNamed } from '@psephos/protocol/jobs'
import { overLimit, refusal } from '../failed.js'
import { HOST_COSTS, RUNTIME_LIMITS } from '../limits.js'
import { principalOfContract } from '../principals.js'
import { resolveInner } from './invoke.js'
import type { CallScope, Frame } from './scope.js'

/** A family that meets this is closed. */
export const FAMILY_TOO_LARGE = 'JOB_FAMILY_TOO_LARGE'

const WHEN_AND_WHAT: Descriptor = { type: 'tuple', items: [{ type: 'unknown' }, { type: 'string' }] }
const YEAR_MS = spanMs('366d')

/** A delay, or a time in seconds, would be long past, and the job would run at once with nothing said. */
function timeOf(given: unknown, { request: { timeMs }, job }: CallScope): number {
  const [earliest, latest] = [timeMs - 10 * YEAR_MS, timeMs + RUNTIME_LIMITS.jobYears * YEAR_MS]
  if (typeof given !== 'number' || !(given === 0 || (given >= earliest && given <= latest))) {
    const expected = `a time in milliseconds since 1970, such as ctx.now + 60_000, within ${RUNTIME_LIMITS.jobYears} years`
    throw new InvalidValue(`expected ${expected}, got ${typeof given === 'number' ? given : typeof given}`, 'schedule')
  }
  return Math.max(Math.ceil(given), timeMs + (job ? RUNTIME_LIMITS.jobGapMs : 0))
}

function checkRoom({ state, jobsScheduled }: CallScope, family: string | undefined): void {
  const { jobs, familyJobs } = RUNTIME_LIMITS
  if (family !== undefined) {
    const { waiting, isClosed } = familyNamed(state, family)
    const problem = `the jobs that descend from one job may number ${familyJobs} at a time; past that, none may schedule more`
    if (isClosed || waiting >= familyJobs) throw overLimit(FAMILY_TOO_LARGE, problem)
  }
  if (jobsScheduled >= jobs) throw overLimit('TOO_MANY_JOBS', `one transaction may schedule at most ${jobs} jobs`)
}

export function schedule({ scope, loaded }: Frame, whenAndWhat: unknown, given: string): string {
  checkValue(WHEN_AND_WHAT, whenAndWhat)
  const [when, method] = whenAndWhat as [unknown, string]
  const { request, state, fuel, job: parent, scheduledBy, origin } = scope
  const contract = loaded.manifest.name
  const at = timeOf(when, scope)
  const { callable, args } = resolveInner(scope, { contract, method, args: given })
  if (callable.kind !== 'method') throw refusal('NOT_A_METHOD', `${method} is a query, and only a method can be a job`)
  if (callable.allow !== 'custom' && !isInAudience(principalOfContract(contract), callable.allow)) {
    throw refusal(
      'NOT_ALLOWED',
      `${method} would be called as ctx.self, which its allow does not admit: give it 'self'`,
    )
  }
  if (args.length > RUNTIME_LIMITS.jobLength) {
    const problem = `a job's arguments may have at most ${RUNTIME_LIMITS.jobLength} characters`
    throw overLimit('JOB_TOO_LARGE', `${problem}; store them in a row, and give its key`)
  }
  const family = parent && (parent.family ?? parent.id)
  checkRoom(scope, family)
  fuel.charge(HOST_COSTS.job)
  // The count comes last, so that one call's jobs for one time sort as they were scheduled.
  const id =
    hashHex(`job ${request.id} ${contract}`).slice(0, 60) + (scope.jobsScheduled++).toString(16).padStart(4, '0')
  addJob(state, { id, contract, method, args, at, by: scheduledBy ?? origin, scheduledIn: request.id, family })
  return id
}

/** Gives whether it was one of this contract's jobs, and still waiting. */
export function cancel({ scope: { state, request, fuel }, loaded }: Frame, id: unknown): boolean {
  if (typeof id !== 'string') throw new InvalidValue('expected what ctx.schedule returned', 'cancel')
  const job = jobNamed(state, id)
  if (job?.state !== 'waiting' || job.contract !== loaded.manifest.name) return false
  fuel.charge(HOST_COSTS.job)
  endJob(state, job, request, { state: 'cancelled' })
  return true
}

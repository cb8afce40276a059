/** Runs a job that is due as its contract's own account. Whatever comes of that ends the job, or puts it off. */
import { decodeValue, encodeValue } from '@psephos/core'
import { Inadmissible } from '@psephos/protocol'
import {
  changeFamily,
  endJob,
  putOffJob,
  REFUSE_JOB,
  refuseJob,
  requireDueJob,
  type Job,
  type JobEnding,
} from '@psephos/protocol/jobs'
import { openScope } from '../calls/host.js'
import { argumentsOf } from '../calls/invoke.js'
import { admit, runCalls } from '../calls/request.js'
import { FAMILY_TOO_LARGE } from '../calls/schedule.js'
import type { CallScope } from '../calls/scope.js'
import { REGISTRY } from '../code/programs.js'
import { principalOfContract } from '../principals.js'
import { LEDGER_FUNCTIONS } from './ledger.js'
import { failureOf, park, type Ended } from './proposals.js'

/** Failures that end when the nodes have finished their work on a table. */
const PASSING = ['UPGRADE_PENDING', 'INDEX_BUILDING']

/** The transaction itself has done what the node asked, however the job fared. */
function ended({ contract, method }: Job, ending: JobEnding | { state: 'waiting' }, scopes: Partial<Ended>): Ended {
  return { ...scopes, outcome: { type: 'returned', results: [encodeValue({ contract, method, ...ending })] } }
}

function failed(closing: CallScope, job: Job, ending: JobEnding, data?: unknown): Ended {
  const { id, contract, method, by } = job
  const event = encodeValue({ job: id, contract, method, ...ending, data })
  closing.events.push({ contract: REGISTRY, name: 'JobFailed', data: event, to: [by] })
  return ended(job, ending, { closing })
}

export function runJob(outer: CallScope): Ended {
  const { catalog, request, state } = outer
  const call = request.calls[0]!
  const given = admit(call, () => argumentsOf(LEDGER_FUNCTIONS.get(call.method)!, call.args)) as { reason: string }
  const job = requireDueJob(state, request)
  if (call.method === REFUSE_JOB) {
    // No quota counts a second word, so it must add nothing to the ledger.
    if (job.refusedBy?.includes(outer.caller.member))
      throw new Inadmissible('invalid', 'this member has refused the job already')
    const ending = refuseJob(state, job, request, given.reason)
    return ending ? failed(outer, job, ending) : ended(job, { state: 'waiting' }, {})
  }

  const { contract, method, args } = job
  const scope = openScope(
    catalog,
    { ...request, calls: [{ contract, method, args }] },
    principalOfContract(contract),
    state,
  )
  scope.job = job
  scope.scheduledBy = job.by
  try {
    // First, so that it cannot cancel itself, and leaves its place in its family to the next.
    endJob(state, job, request, { state: 'done' })
    const results = runCalls(scope, true)
    if (scope.demands.approvals.length === 0) return ended(job, { state: 'done' }, { effective: scope })
    const { closing } = park(scope, results)
    endJob(state, job, request, { state: 'proposed' })
    return ended(job, { state: 'proposed' }, { closing })
  } catch (error) {
    const { reason, message, data } = failureOf(error)
    state.rollback()
    state.openReserve()
    if (PASSING.includes(reason) && putOffJob(state, job, request)) return ended(job, { state: 'waiting' }, {})
    if (reason === FAMILY_TOO_LARGE && job.family) changeFamily(state, job.family, () => ({ isClosed: true }))
    const ending = { state: 'failed', reason, message } as const
    endJob(state, job, request, ending)
    return failed(outer, job, ending, decodeValue(data))
  }
}

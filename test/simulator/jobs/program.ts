import { decodeValue, encodeValue, hashHex, type Call, type Outcome } from '@psephos/core'
import type { Executor, Request, StateWriter } from '@psephos/protocol'
import { addJob, endJob, isJobCall, jobNamed, REFUSE_JOB, refuseJob, requireDueJob } from '@psephos/protocol/jobs'
import { callOf, type Step } from '../workload/program.js'

/** The simulator's second contract, whose one call schedules jobs and cancels them. */
export const TIMERS = 'timers'

export interface Plan {
  name: string
  at: number
  steps: readonly Step[]
  /** What the job itself schedules, this long after it runs. */
  next?: { name: string; afterMs: number; steps: readonly Step[] } | undefined
}

export interface Order {
  schedule?: readonly Plan[]
  cancel?: readonly string[]
}

type Store = Pick<StateWriter, 'get' | 'put' | 'delete'>

export const jobIdOf = (name: string): string => hashHex(`job ${name}`)
export const orderCall = (order: Order): Call => ({ contract: TIMERS, method: 'run', args: encodeValue(order) })
export const concernsJobs = (calls: readonly Call[]): boolean => calls[0]?.contract === TIMERS || isJobCall(calls)

/**
 * Keeps the jobs' rows by the ledger's own rules. Gives the steps of the job that is to run, if there is one, and what
 * ends it once they have.
 * @throws Inadmissible
 */
export function beginJobCall(request: Request, user: string, state: Store): JobCall {
  const { id: scheduledIn, timeMs } = request
  const call = request.calls[0]!
  const schedule = ({ name, at, ...plan }: Plan, by: string, family?: string): void => {
    const args = encodeValue(plan)
    addJob(state, { id: jobIdOf(name), contract: 'sim', method: 'run', args, at, by, scheduledIn, family })
  }
  if (call.contract === TIMERS) {
    const order = decodeValue(call.args) as Order
    for (const plan of order.schedule ?? []) schedule(plan, user)
    const waiting = (order.cancel ?? []).flatMap((name) => jobNamed(state, jobIdOf(name)) ?? [])
    const cancelled = waiting.filter((job) => job.state === 'waiting')
    for (const job of cancelled) endJob(state, job, request, { state: 'cancelled' })
    return { steps: [], end: () => returned(cancelled.map(({ id }) => id)) }
  }
  const job = requireDueJob(state, request)
  if (call.method === REFUSE_JOB) {
    const isFinal = refuseJob(state, job, request, 'opposed') !== undefined
    return { steps: [], end: () => returned(isFinal) }
  }
  const { steps, next } = decodeValue(job.args) as Plan
  return {
    steps,
    end(hasFailed) {
      endJob(state, job, request, { state: hasFailed ? 'failed' : 'done' })
      if (next && !hasFailed) schedule({ ...next, at: timeMs + next.afterMs }, job.by, job.family ?? job.id)
      return returned(hasFailed)
    },
  }
}

export function withJobs(executor: Executor): Executor {
  return {
    ...executor,
    execute(request, caller, state) {
      if (!concernsJobs(request.calls)) return executor.execute(request, caller, state)
      const { steps, end } = beginJobCall(request, caller.id, state)
      const execution = executor.execute({ ...request, calls: [callOf(steps)] }, caller, state)
      return { ...execution, outcome: end(execution.outcome.type === 'failed') }
    },
  }
}

interface JobCall {
  steps: readonly Step[]
  end(hasFailed: boolean): Outcome
}

function returned(result: unknown): Outcome {
  return { type: 'returned', results: [encodeValue(result)] }
}

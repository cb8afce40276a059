/** What `_ledger.jobs` and `_ledger.job` show: every job to an overseer, and to anyone else those that they scheduled. */
import {
  decodeKey,
  decodeValue,
  encodeKey,
  encodeValue,
  InvalidValue,
  isOverseer,
  KEY_MAX,
  KEY_MIN,
} from '@psephos/core'
import { JOB_LISTS, jobNamed, type Job, type JobState } from '@psephos/protocol/jobs'
import type { CallScope } from '../calls/scope.js'

const PAGE_ROWS = 50
/** A page that few jobs match ends after this many. */
const SEARCHED_ROWS = 5000
const CURSOR = /^(\d{1,16})\.([0-9a-f]{64})$/

function maySee({ caller }: CallScope, { by }: Pick<Job, 'by'>): boolean {
  return isOverseer(caller) || by === caller.id
}

/** The contract chose the arguments, and may have put there what its caller may not read. */
function shown({ caller }: CallScope, { args, ...job }: Job): object {
  return { ...job, args: isOverseer(caller) ? decodeValue(args) : undefined }
}

export function showJob(scope: CallScope, { id }: { id: string }): string {
  const job = jobNamed(scope.state, id)
  return encodeValue(job && maySee(scope, job) ? shown(scope, job) : undefined)
}

/** Those that wait, the soonest first; or those that ended in one way, the latest first. */
export function listJobs(scope: CallScope, asked: { state?: JobState; contract?: string; after?: string }): string {
  const { state = 'waiting', contract, after } = asked
  const prefix = JOB_LISTS + encodeKey([state])
  const [, time, id] = after === undefined ? [] : (CURSOR.exec(after) ?? notACursor())
  const last = id && JOB_LISTS + encodeKey([state, Number(time), id])
  const reverse = state !== 'waiting'
  const from = last && !reverse ? last + KEY_MIN : prefix
  const to = last && reverse ? last : prefix + KEY_MAX
  const limit = contract === undefined && isOverseer(scope.caller) ? PAGE_ROWS + 1 : SEARCHED_ROWS
  const rows = scope.state.scan({ from, to, limit, reverse })

  const jobs: object[] = []
  let next: string | undefined
  /** A cursor names a job, so a full page ends on one that its reader may see. */
  let lastShown: string | undefined
  for (const [key, text] of rows) {
    const listed = decodeValue(text) as Pick<Job, 'by' | 'contract'>
    const isWanted = maySee(scope, listed) && listed.contract === (contract ?? listed.contract)
    if (isWanted && jobs.length === PAGE_ROWS) return encodeValue({ jobs, next: lastShown })
    const [, time, id] = decodeKey(key.slice(JOB_LISTS.length)) as readonly string[]
    if (isWanted) jobs.push(shown(scope, jobNamed(scope.state, id)!))
    next = `${time}.${id}`
    if (isWanted) lastShown = next
  }
  return encodeValue({ jobs, next: rows.length === limit ? next : undefined })
}

function notACursor(): never {
  throw new InvalidValue('expected the next of an earlier page', 'after')
}

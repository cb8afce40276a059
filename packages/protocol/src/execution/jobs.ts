/** The calls that contracts have scheduled, as rows of the state (docs/protocol.md, "Jobs"). */
import { decodeValue, encodeKey, encodeValue, InvalidValue, LEDGER, type Call } from '@psephos/core'
import { Inadmissible, type Request, type StateReader, type StateWriter } from './executor.js'

/** The methods of `_ledger` by which a node runs a job, and says that members have voted one down. */
export const RUN_JOB = 'runJob'
export const REFUSE_JOB = 'refuseJob'

export const JOB_STATES = ['waiting', 'done', 'failed', 'rejected', 'proposed', 'cancelled'] as const
export type JobState = (typeof JOB_STATES)[number]

/** The waits of a job that is put off double up to this, and so many of them come to about a day. */
const LONGEST_WAIT_MS = 600_000
const MAX_PUT_OFF = 150

const JOBS = '_registry/jobs/'
const FAMILIES = '_registry/jobFamilies/'
/** Its keys are a state, a time and an id. */
export const JOB_LISTS = '_registry/jobsByState/'

export interface Job extends Call {
  readonly id: string
  /** In milliseconds since 1970. */
  readonly at: number
  /** The user whose quota it counts against: who scheduled it, or the first job of its family. */
  readonly by: string
  readonly scheduledIn: string
  /** If a job scheduled it: the first of that line, which a user's call scheduled. */
  readonly family?: string
  readonly state: JobState
  readonly endedAt?: number
  readonly endedIn?: string
  /** Why it failed, or was rejected. */
  readonly reason?: string
  readonly message?: string
  /** The members whose nodes have seen it voted down. */
  readonly refusedBy?: readonly string[]
  /** How often it has met an obstacle that passes by itself, and been given a later time. */
  readonly putOff?: number
}

export type JobEnding = Pick<Job, 'reason' | 'message'> & { state: Exclude<JobState, 'waiting'> }

export interface JobFamily {
  readonly waiting: number
  /** It has once tried to outgrow its limit. */
  readonly isClosed?: boolean
}

type Reader = Pick<StateReader, 'get'>
type Writer = Pick<StateWriter, 'get' | 'put' | 'delete'>
type Moment = Pick<Request, 'id' | 'timeMs'>

function rowAt<Row>(state: Reader, key: string): Row | undefined {
  const text = state.get(key)
  return text === undefined ? undefined : (decodeValue(text) as Row)
}

function listKeyOf({ state, at, endedAt = at, id }: Job): string {
  return JOB_LISTS + encodeKey([state, endedAt, id])
}

function save(state: Writer, job: Job): void {
  state.put(JOBS + encodeKey(job.id), encodeValue(job))
  state.put(listKeyOf(job), encodeValue({ by: job.by, contract: job.contract }))
}

export function jobNamed(state: Reader, id: unknown): Job | undefined {
  return typeof id === 'string' && /^[0-9a-f]{64}$/.test(id) ? rowAt(state, JOBS + encodeKey(id)) : undefined
}

export function familyNamed(state: Reader, name: string): JobFamily {
  return rowAt(state, FAMILIES + encodeKey(name)) ?? { waiting: 0 }
}

export function changeFamily(state: Writer, name: string, change: (family: JobFamily) => Partial<JobFamily>): void {
  const before = familyNamed(state, name)
  const after = { ...before, ...change(before) }
  if (after.waiting === 0 && before.waiting === 0) return
  // The last of a closed family may be running, and must still find it closed.
  if (after.waiting === 0 && !after.isClosed) state.delete(FAMILIES + encodeKey(name))
  else state.put(FAMILIES + encodeKey(name), encodeValue(after))
}

export function addJob(state: Writer, job: Omit<Job, 'state'>): void {
  save(state, { ...job, state: 'waiting' })
  if (job.family) changeFamily(state, job.family, ({ waiting }) => ({ waiting: waiting + 1 }))
}

/** For a job that is waiting. Every ending reads and writes its row, so only one can commit. */
export function endJob(state: Writer, job: Job, { id, timeMs }: Moment, ending: JobEnding): void {
  state.delete(listKeyOf(job))
  save(state, { ...job, ...ending, endedAt: timeMs, endedIn: id })
  if (job.family) changeFamily(state, job.family, ({ waiting }) => ({ waiting: waiting - 1 }))
}

/** For a job that is waiting, in place of its ending. False, and nothing is written, if it has waited long enough. */
export function putOffJob(state: Writer, job: Job, { timeMs }: Moment): boolean {
  const { putOff = 0 } = job
  if (putOff >= MAX_PUT_OFF) return false
  state.delete(listKeyOf(job))
  save(state, { ...job, at: timeMs + Math.min(1000 * 2 ** putOff, LONGEST_WAIT_MS), putOff: putOff + 1 })
  return true
}

/** Such a call must be its transaction's only one. */
export function isJobCall(calls: readonly Call[]): boolean {
  const [call] = calls
  return calls.length === 1 && call!.contract === LEDGER && (call!.method === RUN_JOB || call!.method === REFUSE_JOB)
}

/** The job that a call of `isJobCall` names, or else why it cannot be run at that time. */
export function dueJobOf(state: Reader, { args }: Call, timeMs: number): Job | string {
  let job: Job | undefined
  try {
    job = jobNamed(state, (Object(decodeValue(args)) as { id?: unknown }).id)
  } catch (error) {
    if (!(error instanceof InvalidValue)) throw error
  }
  if (!job) return 'there is no such job'
  if (job.state !== 'waiting') return `the job has ended as ${job.state}`
  return timeMs < job.at ? 'the job is not due yet' : job
}

/**
 * As a rule, a call that is refused here is that of a node which came second, and is not worth a transaction.
 * @throws Inadmissible
 */
export function requireDueJob(state: Reader, { caller, calls, committee, timeMs }: Request): Job {
  if (!committee.memberOf(caller)) throw new Inadmissible('unauthorized', "only members' nodes run jobs")
  const job = dueJobOf(state, calls[0]!, timeMs)
  if (typeof job === 'string') throw new Inadmissible('invalid', job)
  return job
}

/**
 * An attempt that members vote down leaves nothing on the ledger, so f+1 nodes must say that it happened. Gives the ending,
 * if this one's word is the last that it takes.
 */
export function refuseJob(state: Writer, job: Job, request: Request, message: string): JobEnding | undefined {
  const { committee, caller } = request
  const { name: sender } = committee.memberOf(caller)!
  const refusedBy = committee.members.map(({ name }) => name).filter((n) => n === sender || job.refusedBy?.includes(n))
  const ending = { state: 'rejected', reason: 'POLICY_REJECTED', message } as const
  const isFinal = refusedBy.length >= committee.quorums.oneCorrect
  if (isFinal) endJob(state, { ...job, refusedBy }, request, ending)
  else state.put(JOBS + encodeKey(job.id), encodeValue({ ...job, refusedBy }))
  return isFinal ? ending : undefined
}

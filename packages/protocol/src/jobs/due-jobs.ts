import { decodeKey, decodeValue, encodeKey, KEY_MAX, KEY_MIN } from '@psephos/core'
import type { Row } from '../execution/executor.js'
import { JOB_LISTS } from '../execution/jobs.js'
import type { CommittedState } from '../state/committed-state.js'

/** The keys of the jobs that are waiting start with this, and sort by time. */
export const WAITING_JOBS = `${JOB_LISTS}'waiting `
const PAGE_ROWS = 1000
/** Later ones are read as these end. */
const MAX_DUE = 100_000
/** So that a user whose jobs wait for a quota cannot take all of that room. */
const MAX_DUE_OF_USER = 2 * PAGE_ROWS

export interface DueJob {
  readonly key: string
  readonly id: string
  readonly by: string
  /** When it fell due or, if that is later, when this node first came to it. */
  sinceMs: number | undefined
  tries: number
  /** It is being sent, or is left alone after a try. */
  notBeforeMs: number
}

export function timeOfWaitingJob(key: string): number {
  return (decodeKey(key.slice(JOB_LISTS.length)) as readonly unknown[])[1] as number
}

const scan = (from: string, to: string, limit: number) => ({ from, to, limit, reverse: false })

/** The jobs whose time has come, as far as one replica has committed them. Those to come stay on the disk. */
export class DueJobs {
  /** By the user that they count against, each oldest first. */
  readonly byUser = new Map<string, Set<DueJob>>()
  readonly #byKey = new Map<string, DueJob>()
  /** Every waiting job below this key is here, or has been passed over. */
  #from = WAITING_JOBS
  /** By user, the key from which jobs were passed over for want of room. */
  readonly #passedOver = new Map<string, string>()
  #hasJustGoneBack = false
  #nextMs = 0
  /** Those that were already due when they committed, since the last `advance`. */
  readonly #noticed: DueJob[] = []
  #isLoading = false

  constructor(
    private readonly state: Pick<CommittedState, 'at' | 'read'>,
    private readonly onChange: () => void,
  ) {}

  /** When `advance` next has something to read. */
  get nextMs(): number {
    if (this.#isLoading || this.#byKey.size >= MAX_DUE) return Infinity
    return this.#userWithRoom() === undefined ? this.#nextMs : 0
  }

  /** For a key under `WAITING_JOBS` that has been written. */
  notice(key: string): void {
    const text = this.state.at().get(key)
    if (text === undefined) this.remove(key)
    else if (key < this.#from) this.#add([key, text])
    else if (timeOfWaitingJob(key) < this.#nextMs) {
      this.#nextMs = timeOfWaitingJob(key)
      this.onChange()
    }
  }

  advance(nowMs: number): void {
    for (const job of this.#noticed.splice(0)) job.sinceMs = nowMs
    if (nowMs < this.nextMs) return
    this.#isLoading = true
    // Going back and going on take turns.
    const user = this.#hasJustGoneBack && nowMs >= this.#nextMs ? undefined : this.#userWithRoom()
    this.#hasJustGoneBack = user !== undefined
    if (user !== undefined) return this.#goBack(user, nowMs)
    const end = JOB_LISTS + encodeKey(['waiting', nowMs + 1])
    // All within the step, so that no commit falls between the scan and what follows from it.
    void this.state.read((state) => {
      const rows = state.scan(scan(this.#from, end, PAGE_ROWS))
      const isFull = rows.length === PAGE_ROWS
      const [next] = isFull ? [] : state.scan(scan(end, WAITING_JOBS + KEY_MAX, 1))
      for (const row of rows) this.#add(row, nowMs)
      this.#from = isFull ? rows.at(-1)![0] + KEY_MIN : end
      this.#nextMs = isFull ? nowMs : next ? timeOfWaitingJob(next[0]) : Infinity
      this.#isLoading = false
      this.onChange()
    })
  }

  remove(key: string): void {
    const job = this.#byKey.get(key)
    if (!job) return
    this.#byKey.delete(key)
    const others = this.byUser.get(job.by)!
    others.delete(job)
    if (others.size === 0) this.byUser.delete(job.by)
    if (this.#byKey.size === MAX_DUE - 1 || this.#passedOver.has(job.by)) this.onChange()
  }

  /** One whose jobs were passed over, and who now has room for a page of them. */
  #userWithRoom(): string | undefined {
    for (const user of this.#passedOver.keys())
      if ((this.byUser.get(user)?.size ?? 0) + PAGE_ROWS <= MAX_DUE_OF_USER) return user
  }

  #goBack(user: string, nowMs: number): void {
    void this.state.read((state) => {
      const rows = state.scan(scan(this.#passedOver.get(user)!, this.#from, PAGE_ROWS))
      this.#passedOver.delete(user)
      for (const row of rows) this.#add(row, nowMs)
      if (rows.length === PAGE_ROWS && !this.#passedOver.has(user))
        this.#passedOver.set(user, rows.at(-1)![0] + KEY_MIN)
      this.#isLoading = false
      this.onChange()
    })
  }

  #add([key, text]: Row, sinceMs?: number): void {
    if (this.#byKey.has(key)) return
    const [, , id] = decodeKey(key.slice(JOB_LISTS.length)) as readonly string[]
    const { by } = decodeValue(text) as { by: string }
    if (key >= (this.#passedOver.get(by) ?? WAITING_JOBS + KEY_MAX)) return
    if (this.byUser.get(by)?.size === MAX_DUE_OF_USER) return void this.#passedOver.set(by, key)
    const job = { key, id: id!, by, sinceMs, tries: 0, notBeforeMs: 0 }
    this.#byKey.set(key, job)
    if (sinceMs === undefined) this.#noticed.push(job)
    this.byUser.set(by, (this.byUser.get(by) ?? new Set<DueJob>()).add(job))
    this.onChange()
  }
}

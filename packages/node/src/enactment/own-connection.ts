import { LEDGER } from '@psephos/core'
import type { Cancel, Clock } from '@psephos/protocol'
import type { JobSending } from '@psephos/protocol/jobs'
import type { Ledger, PsephosError } from '@psephos/sdk'

/** How long it stays open with nothing to do. */
const IDLE_MS = 10_000
const JOB_TIMEOUT_MS = 5000

/** Why members turned an attempt down, if they would again. It has left nothing on the ledger, so the node must say so. */
export function objectionsIn(error: unknown): Readonly<Record<string, string>> | undefined {
  const { code, message, reasons = {} } = error as PsephosError
  return code === 'POLICY_REJECTED' ? reasons : code === 'LIMIT_EXCEEDED' ? { limit: message } : undefined
}

/** A node's connection to the committee as a caller, which it has only while there is work. */
export class OwnConnection {
  #ledger: Promise<Ledger> | undefined
  #users = 0
  #cancelIdle: Cancel | undefined
  #isClosed = false

  constructor(
    private readonly connect: () => Promise<Ledger>,
    private readonly clock: Pick<Clock, 'after'>,
  ) {}

  async use<T>(work: (ledger: Ledger) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Error('the node is stopping')
    this.#cancelIdle?.()
    this.#users++
    try {
      this.#ledger ??= this.connect().catch((error: unknown) => {
        this.#ledger = undefined
        throw error
      })
      return await work(await this.#ledger)
    } finally {
      if (--this.#users === 0 && !this.#isClosed)
        this.#cancelIdle = this.clock.after(IDLE_MS, () => void this.#disconnect())
    }
  }

  prepare(): void {
    if (this.#users === 0) this.use(async () => {}).catch(() => {})
  }

  async sendForJob(method: string, args: object): Promise<JobSending> {
    try {
      await this.use((ledger) => ledger.contract(LEDGER)[method]!(args, { timeoutMs: JOB_TIMEOUT_MS }))
      return { type: 'committed' }
    } catch (error) {
      const { code, retryAfterMs = 0 } = error as PsephosError
      const reasons = objectionsIn(error)
      if (reasons) return { type: 'rejected', reasons }
      return code === 'RATE_LIMITED' ? { type: 'rate-limited', retryAfterMs } : { type: 'failed' }
    }
  }

  close(): Promise<void> {
    this.#isClosed = true
    this.#cancelIdle?.()
    return this.#disconnect()
  }

  async #disconnect(): Promise<void> {
    const ledger = this.#ledger?.catch(() => undefined)
    this.#ledger = undefined
    await (await ledger)?.close()
  }
}

import { setTimeout as sleep } from 'node:timers/promises'
import { toPlainJson } from '@psephos/core'
import { PsephosError, type Ledger, type MethodHandle } from '@psephos/sdk'
import { UsageError } from '../frame/command.js'
import { writeKey, type KeyedRow } from './keys.js'
import type { FailedRow } from './source.js'

/** `earlier` went in by another run. */
export type Ending = 'imported' | 'earlier' | 'proposed' | FailedRow

const RETRY_MS = 250

/** Whether the call may be sent again under its key, and fare better. */
function isPassing({ code, proposalId, deadline }: PsephosError): boolean {
  if (code === 'OUTCOME_UNKNOWN') return deadline !== undefined || proposalId !== undefined
  return code === 'UNAVAILABLE' || code === 'RATE_LIMITED' || (code === 'DROPPED' && proposalId === undefined)
}

/** Whether its transaction is on the ledger, and is known to have had no effect. */
function hasUsedKey({ code, certificate, proposalId }: PsephosError): boolean {
  if (code === 'POLICY_REJECTED' || code === 'DROPPED') return proposalId !== undefined
  return (code === 'CONTRACT_FAILED' || code === 'LIMIT_EXCEEDED') && certificate !== undefined
}

function causeOf({ code, message, data }: PsephosError): string {
  return `${code}: ${message}${data === undefined ? '' : ` ${JSON.stringify(toPlainJson(data))}`}`
}

/** Sees rows through to their ends. It gives up only when none at all has ended for `patienceMs`. */
export class Sender {
  #movedMs = performance.now()
  #stop: { error: unknown } | undefined

  constructor(
    private readonly ledger: Ledger,
    private readonly method: MethodHandle<unknown, unknown>,
    private readonly patienceMs: number,
  ) {}

  async sendAll(
    rows: readonly KeyedRow[],
    atOnce: number,
    onEnd: (row: KeyedRow, ending: Ending) => void,
  ): Promise<void> {
    let next = 0
    const lane = async (): Promise<void> => {
      while (next < rows.length && !this.#stop) {
        const row = rows[next++]!
        onEnd(row, await this.#send(row))
        this.#movedMs = performance.now()
      }
    }
    const lanes = Array.from({ length: Math.min(atOnce, rows.length) }, lane)
    await Promise.all(lanes.map((ended) => ended.catch((error: unknown) => (this.#stop ??= { error }))))
    if (this.#stop) throw this.#stop.error
  }

  async #send({ row, key, firstTry }: KeyedRow): Promise<Ending> {
    const ownIds: string[] = []
    for (let tried = firstTry; ;) {
      const idempotencyKey = `import:${writeKey(key, tried)}`
      let error: PsephosError
      try {
        const sent = await this.method.submit(row.args, { idempotencyKey, timeoutMs: this.patienceMs })
        ownIds.push(sent.id)
        return ownIds.includes((await sent.wait()).id) ? 'imported' : 'earlier'
      } catch (thrown) {
        if (!(thrown instanceof PsephosError) || thrown.code === 'SIGNER_FAILED') throw thrown
        error = thrown
      }
      if (error.code === 'IDEMPOTENCY_MISMATCH') {
        // The row was changed in a file of failed rows, and one of its versions has been sent.
        const { state, error: cause } = await this.ledger.status({ idempotencyKey })
        if (state === 'committed' || state === 'sealed') {
          if (row.key === undefined) return 'earlier'
          const cause = `it went in with other values, as transaction ${error.id}; to add it anyway, clear its key`
          return { row, cause, key: writeKey(key, tried) }
        }
        if (cause && hasUsedKey(cause)) error = cause
      }
      if (error.code === 'NEEDS_APPROVAL') return 'proposed'
      if (isPassing(error)) await this.#waitToRetry(error)
      // A file of failed rows is imported to try them again. Any other is resumed, and its failures stand.
      else if (hasUsedKey(error) && row.key !== undefined && !ownIds.includes(error.id!)) tried++
      else return { row, cause: causeOf(error), key: writeKey(key, tried + Number(hasUsedKey(error))) }
    }
  }

  async #waitToRetry(error: PsephosError): Promise<void> {
    if (this.#stop || performance.now() - this.#movedMs >= this.patienceMs) {
      const advice = 'Run the same command to go on: no row goes in twice'
      throw new UsageError(
        `the import has stopped, as no row is getting through (${error.message}). ${advice}`,
        error.code,
      )
    }
    await sleep(Math.min(error.retryAfterMs ?? RETRY_MS, this.patienceMs / 4))
  }
}

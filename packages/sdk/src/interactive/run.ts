import { LEDGER } from '@psephos/core/values'
import type { Isolation } from '@psephos/protocol'
import { query } from '../calls/query.js'
import type { CallOptions } from '../calls/types.js'
import { checkOptions, encodeCall } from '../calls/values.js'
import type { Caller } from '../connection/caller.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import type { Receipt } from '../receipts/receipt.js'
import { commit } from './commit.js'
import { Draft } from './draft.js'
import { transactionOn, type Transaction } from './transaction.js'

export interface TransactionOptions extends CallOptions {
  /** With `snapshot`, every read sees one moment, and only the rows that it writes must be unchanged. */
  isolation?: Isolation
  /** Called when its writes have committed. A transaction that only reads leaves no receipt. */
  onReceipt?(receipt: Receipt<undefined>): void
}

const FIRST_BACKOFF_MS = 4
const LONGEST_BACKOFF_MS = 1000

/**
 * Runs `body` until what it read holds at one instant: the commit's, or for a body that wrote nothing or threw, a
 * query's, or its snapshot's. So neither a result nor an error ever rests on a state that did not exist.
 */
export async function runTransaction<T>(
  caller: Caller,
  body: (transaction: Transaction) => T | Promise<T>,
  options: TransactionOptions,
): Promise<T> {
  checkOptions(options, ['idempotencyKey', 'timeoutMs', 'signal', 'onReceipt', 'isolation'])
  const { isolation = 'serializable' } = options
  if (isolation !== 'serializable' && isolation !== 'snapshot')
    throw invalidArgument('isolation', "expected 'serializable' or 'snapshot'")
  const wait = caller.wait(options)
  const { connection } = caller
  let contendedKey: string | undefined
  for (let runs = 1; ; runs++) {
    const draft = new Draft(caller, wait, isolation)
    const ended = await (async () => body(transactionOn(draft)))().then(
      (value) => ({ value }),
      (thrown: unknown) => ({ thrown }),
    )
    const writes = draft.end()
    if ('value' in ended && draft.isBusy) throw invalidArgument('', 'a statement had not ended: await every tx.sql')
    const isWriting = 'value' in ended && writes.length > 0
    const observed = isWriting || isolation === 'serializable' ? await draft.observations() : { reads: [], ranges: [] }
    if (isWriting) {
      const receipt = await commit(caller, { ...observed, writes }, wait, options).catch((error: unknown) => {
        if (!hasCode(error, 'DROPPED') || error.reason !== 'STALE_READ') throw error
        contendedKey = error.contendedKey
      })
      if (receipt) {
        options.onReceipt?.(receipt)
        return ended.value
      }
    } else if (
      observed.reads.length + observed.ranges.length <= 1 ||
      (await query(caller, encodeCall({ contract: LEDGER, method: 'holds', args: observed }), wait))
    ) {
      if ('thrown' in ended) throw ended.thrown
      return ended.value
    }
    const backoffMs = Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** runs, LONGEST_BACKOFF_MS)
    if (caller.remainingMs(wait) < 2 * backoffMs) {
      const message =
        `others changed ${contendedKey ?? 'what it read'} during each of the transaction's ${runs} runs: ` +
        'allow it longer, or make it a method of the contract'
      throw new PsephosError('DROPPED', message, { contendedKey })
    }
    await connection.sleep(backoffMs)
  }
}

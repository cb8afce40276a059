import type { Isolation } from '@psephos/protocol'
import type { CallOptions } from '../calls/types.js'
import { checkOptions } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import type { Receipt } from '../receipts/receipt.js'
import { commit } from './commit.js'
import type { Observations } from './draft.js'
import { Drafts } from './drafts.js'
import { askAt, askSnapshot, type Moment } from './reads.js'
import { transactionOn, type Transaction } from './transaction.js'

export interface TransactionOptions extends CallOptions {
  /** With `snapshot`, every read sees one moment, and only the rows that it writes must be unchanged. */
  isolation?: Isolation
  /** Called when its writes have committed. A transaction that only reads leaves no receipt. */
  onReceipt?(receipt: Receipt<undefined>): void
}

const FIRST_BACKOFF_MS = 4
const LONGEST_BACKOFF_MS = 1000

const countOf = ({ reads, ranges }: Observations): number => reads.length + ranges.length

/** Whether all that was read, in whichever shards, is so at one moment. One read always was. */
async function holds(parts: readonly { caller: Caller; args: Observations }[], wait: Wait): Promise<boolean> {
  if (parts.reduce((count, { args }) => count + countOf(args), 0) <= 1) return true
  const moment: Moment = {}
  const askOf = (caller: Caller) => (parts.length > 1 ? askSnapshot(caller, wait, moment) : askAt(caller, wait))
  return (await Promise.all(parts.map(({ caller, args }) => askOf(caller)('holds', args)))).every(Boolean)
}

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
    const drafts = new Drafts(wait, isolation)
    const ended = await (async () => body(transactionOn(drafts, caller)))().then(
      (value) => ({ value }),
      (thrown: unknown) => ({ thrown }),
    )
    const shards = drafts.end()
    if ('value' in ended && drafts.isBusy) throw invalidArgument('', 'a statement had not ended: await every tx.sql')
    const written = shards.filter(({ writes }) => writes.length > 0)
    await Promise.all(written.map(({ draft }) => draft.caller.connect(wait)))
    if (drafts.hasTwins) continue
    const isWriting = 'value' in ended && written.length > 0
    const observed = await Promise.all(
      (isWriting || isolation === 'serializable' ? shards : []).map(async ({ draft, writes }) => ({
        caller: draft.caller,
        // A repeat may read what this run wrote, and so write elsewhere. It must still meet the key in some shard.
        takesKey: isolation === 'snapshot' && options.idempotencyKey !== undefined && draft.isTouched,
        args: { ...(await draft.observations()), ...(isWriting && { writes }) },
      })),
    )
    const parts = observed.filter(
      ({ caller, args, takesKey }) => countOf(args) > 0 || args.writes?.length || (takesKey && caller.isConnected),
    )
    if (isWriting) {
      const receipt = await commit(caller, parts, wait, options).catch((error: unknown) => {
        if (!hasCode(error, 'DROPPED') || error.reason !== 'STALE_READ') throw error
        contendedKey = error.contendedKey
      })
      if (receipt) {
        options.onReceipt?.(receipt)
        return ended.value
      }
    } else if (await holds(parts, wait)) {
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

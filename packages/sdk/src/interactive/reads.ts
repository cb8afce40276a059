/** The three ways in which a transaction or a statement asks `_ledger` for rows. */
import { decodeValue, LEDGER } from '@psephos/core/values'
import { SnapshotReads, type SnapshotResult } from '@psephos/protocol'
import { query } from '../calls/query.js'
import { checkLength, encodeCall } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import { errorOfOutcome } from '../receipts/outcome.js'

/** The keys of one `_ledger.rows`. */
export const ROWS_AT_ONCE = 1000

export type Ask = (method: string, args: object) => Promise<unknown>

/** Each read sees the present or, with `height`, the state after that block. */
export function askAt(caller: Caller, wait: Wait, height?: number): Ask {
  return async (method, args) => query(caller, encodeCall({ contract: LEDGER, method, args }), wait, height)
}

/** What the reads of one transaction or statement share, in whichever shards. */
export interface Moment {
  snapshot?: SnapshotReads
  /** One that reads nothing has no snapshot, and so begins as it commits. */
  hasAsked?: boolean
}

/** Every read sees what the first did. */
export function askSnapshot(caller: Caller, wait: Wait, moment: Moment = {}): Ask {
  const asker = { signer: caller.signer, session: caller.session }
  return async (method, args) => {
    const call = encodeCall({ contract: LEDGER, method, args })
    checkLength([call])
    if (!caller.isConnected) await caller.connect(wait)
    const { client, others } = caller.connection
    const snapshot = (moment.snapshot ??= new SnapshotReads(client))
    // So that the snapshot holds what this process has committed in any shard.
    if (snapshot.timeUs === undefined) for (const other of others.values()) client.follow(other.client)
    const read = (): Promise<SnapshotResult> =>
      caller.run(wait, (done) => snapshot.read(call, asker, () => caller.remainingMs(wait), done, client))
    // A later read may go to the members' disks, where only so many can wait.
    const result = await (snapshot.timeUs === undefined ? read() : caller.asking.run(wait, read))
    caller.bodyOf(result, wait)
    if (result.outcome!.type !== 'returned') throw errorOfOutcome(result.outcome!)
    return decodeValue(result.outcome!.results[0]!)
  }
}

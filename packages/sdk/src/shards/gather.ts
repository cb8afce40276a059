/** Asks a spanning transaction's other shards for their parts of it. */
import { shardsOf, type Hex } from '@psephos/core'
import type { CommitEvidence } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import { hasCode, PsephosError } from '../error.js'
import { linksOf, linkTo } from './links.js'
import { briefly } from './patience.js'

export { spanningReceipt } from './receipt.js'

const WITHHELD = ['UNAUTHORIZED', 'UNAVAILABLE', 'CURSOR_EXPIRED']

export interface Gathered {
  /** In the order of the span. */
  shown: { caller: Caller; name: string; evidence: CommitEvidence }[]
  /** The shards that the reader may not see, or could not ask. */
  hidden: string[]
}

function isWithheld(error: unknown, own: Caller, wait: Wait): boolean {
  return error instanceof PsephosError && WITHHELD.includes(error.code) && !own.interruption(wait)
}

/** Connects to each shard that `own`'s has a record of, as far as they are in reach. */
export async function reachAll(own: Caller, wait: Wait): Promise<void> {
  // A ledger that has yet to leave the first execution version has no `_shards`.
  const all = await linksOf(own, wait, () => false).catch((error: unknown) => {
    if (!hasCode(error, 'INVALID_ARGUMENT')) throw error
  })
  const reaching = (all?.links ?? []).map(async ({ genesisHash }) => {
    const caller = shardOf(own, genesisHash)
    await caller.connect(briefly(own, wait, caller.attachedUs)).catch((error: unknown) => {
      if (!isWithheld(error, own, wait)) throw error
    })
  })
  await Promise.all(reaching)
}

/** @param found The part in `own`'s shard. */
export async function gather(
  own: Caller,
  found: CommitEvidence,
  wait: Wait,
  evidenceIn: (caller: Caller) => Promise<CommitEvidence>,
): Promise<Gathered> {
  const { network } = own.connection
  const span = shardsOf(network, found.receipt.intent)
  const all = await linksOf(own, wait, (all) => span.every((one) => one === network || linkTo(all, one)))
  await linksOf(own.root, wait)

  async function partIn(shard: Hex): Promise<Gathered['shown'][number] | string> {
    if (shard === network) return { caller: own, name: own.name!, evidence: found }
    const caller = shardOf(own, shard)
    try {
      await caller.connect(briefly(own, wait, caller.attachedUs))
      return { caller, name: caller.name!, evidence: await evidenceIn(caller) }
    } catch (error) {
      if (isWithheld(error, own, wait)) return caller.attachedUs === undefined ? linkTo(all, shard)!.name : caller.name!
      throw error
    }
  }
  const parts = await Promise.all(span.map(partIn))
  return {
    shown: parts.filter((part) => typeof part !== 'string'),
    hidden: parts.filter((part) => typeof part === 'string'),
  }
}

/** Asks a spanning transaction's other shards for their parts of it. */
import { shardsOf, type Hex } from '@psephos/core'
import type { CommitEvidence } from '@psephos/protocol'
import type { Caller, Wait } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import { PsephosError } from '../error.js'
import { linksOf, linkTo } from './links.js'

export { spanningReceipt } from './receipt.js'

/** A reader may have no route to a shard that it is outside. */
const REACH_US = 5_000_000
const WITHHELD = ['UNAUTHORIZED', 'UNAVAILABLE', 'CURSOR_EXPIRED']

export interface Gathered {
  /** In the order of the span. */
  shown: { caller: Caller; name: string; evidence: CommitEvidence }[]
  /** The shards that the reader may not see, or could not ask. */
  hidden: string[]
}

/** @param found The part in `own`'s shard. */
export async function gather(
  own: Caller,
  found: CommitEvidence,
  wait: Wait,
  evidenceIn: (caller: Caller, briefly: Wait) => Promise<CommitEvidence>,
): Promise<Gathered> {
  const { network } = own.connection
  const span = shardsOf(network, found.receipt.intent)
  const all = await linksOf(own, wait, (all) => span.every((one) => one === network || linkTo(all, one)))
  await linksOf(own.root, wait)
  const briefly = (sinceUs = own.clock.monotonicUs()): Wait => ({
    ...wait,
    endUs: Math.min(wait.endUs, sinceUs + REACH_US),
  })

  async function partIn(shard: Hex): Promise<Gathered['shown'][number] | string> {
    if (shard === network) return { caller: own, name: own.name!, evidence: found }
    const caller = shardOf(own, shard)
    try {
      await caller.connect(briefly(caller.attachedUs))
      return { caller, name: caller.name!, evidence: await evidenceIn(caller, briefly()) }
    } catch (error) {
      if (error instanceof PsephosError && WITHHELD.includes(error.code) && !own.interruption(wait))
        return caller.attachedUs === undefined ? linkTo(all, shard)!.name : caller.name!
      throw error
    }
  }
  const parts = await Promise.all(span.map(partIn))
  return {
    shown: parts.filter((part) => typeof part !== 'string'),
    hidden: parts.filter((part) => typeof part === 'string'),
  }
}

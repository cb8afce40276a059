import type { Call, Hex } from '@psephos/core'
import type { BatchOptions, PreparedCall } from '../calls/types.js'
import type { Caller, Wait } from '../connection/caller.js'
import { shardOf } from '../connection/shard.js'
import type { Receipt } from '../receipts/receipt.js'
import { connectAll } from './connect.js'
import { commitParts, type Part } from './span.js'

/** For a batch of which some call may be another shard's. One that names no shard is `own`'s. */
export async function batchAcross<Result>(
  own: Caller,
  shards: readonly PreparedCall['shard'][],
  calls: readonly Call[],
  wait: Wait,
  options: BatchOptions,
): Promise<Receipt<Result>> {
  const callers = shards.map((shard) => (shard === undefined || shard === own.label ? own : shardOf(own, shard)))
  await connectAll([own, ...callers], wait)
  const parts = new Map<Hex, Required<Part>>()
  callers.forEach((caller, place) => {
    const { network } = caller.connection
    const part = parts.get(network) ?? { caller, calls: [], places: [] }
    parts.set(network, part)
    part.calls.push(calls[place]!)
    part.places.push(place)
  })
  return commitParts(own, [...parts.values()], wait, options)
}

import { checkName } from '../calls/values.js'
import type { Caller } from './caller.js'

/** The same signer's caller for another shard, by its name or its genesis hash. It connects on first use. */
export function shardOf(caller: Caller, name: string): Caller {
  checkName('shard', name)
  const { root } = caller
  let found = root.shards.get(name)
  const isNew = !found || found.isClosed
  if (!found || isNew) {
    found = root.newShard(name, async (shard, wait) => (await import('../shards/connect.js')).connectShard(shard, wait))
    root.shards.set(name, found)
  }
  // Never in a circle, where each would wait for the other to connect.
  if (caller !== root && (isNew || caller.isConnected)) found.via = caller
  return found
}

export function isSameShard(a: Caller, b: Caller): boolean {
  return a === b || (a.isConnected && b.isConnected && a.connection.network === b.connection.network)
}

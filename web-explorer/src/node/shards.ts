import type { Hex } from '@psephos/core'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import { useNetwork, useStatus } from '../trust/network.js'

export interface Shards {
  /** This shard's name. */
  own: string
  /** Whether the network has any other. If not, no page speaks of shards. */
  areSeveral: boolean
  /** As this node knows it, or else the start of its hash. */
  nameOf(genesisHash: Hex): string
  /** By name, the explorers of this member's other shards. */
  explorers: ReadonlyMap<string, string>
}

export function useShards(): Shards {
  const { genesisHash: ownHash } = useNetwork()
  const { shard: own = MAIN_SHARD, shards = [], explorers = {} } = useStatus() ?? {}
  const others = new Map(Object.entries(explorers).filter(([name]) => name !== own))
  return {
    own,
    areSeveral: own !== MAIN_SHARD || shards.length > 0 || others.size > 0,
    nameOf: (hash) =>
      hash === ownHash ? own : (shards.find(({ genesisHash }) => genesisHash === hash)?.name ?? `${hash.slice(0, 8)}…`),
    explorers: others,
  }
}

/** For a card on a spanning transaction. */
export interface OfShard {
  /** The name of the shard that it is about. */
  shard?: string | undefined
  /** That is another shard, so this explorer has no pages for its members and contracts. */
  isForeign?: boolean
}

export function inShard(title: string, shard: string | undefined): string {
  return shard === undefined ? title : `${title} in ${shard}`
}

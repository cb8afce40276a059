/** Linking shards, for the command and for local consortia. No page loads it. */
import { hashGenesis } from '@psephos/core'
import { encodeOrigin, type ShardOrigin } from '@psephos/protocol/shards'
import type { Ledger } from '../ledger.js'
import { decide, type Decision } from './decision.js'

/** What `_shards.list` gives. */
interface ShardList {
  name: string
  links: { name: string; genesisHash: string; isLinked: boolean; mayBeHome: boolean; origin: string }[]
}

/** The data of `_shards.Planned`. */
export interface Planned {
  name: string
  members: string[]
  f: number
  t: number
  mayBeHome: boolean
}

/** The data of `_shards.Linked`. */
export interface Linked extends Planned {
  genesisHash: string
  epoch: number
  /** The hash of the header that began that epoch, unless it is the first. */
  epochHeader?: string
}

export function listShards(ledger: Ledger): Promise<ShardList> {
  return ledger.contract('_shards').list()
}

/** Has the ledger check and keep an origin, and gives the hash by which other calls name it. */
export async function uploadOrigin(ledger: Ledger, origin: ShardOrigin): Promise<string> {
  const own = encodeOrigin({ genesis: ledger.origin.genesis, changes: [] })
  return (await ledger.contract('_shards').upload({ origin: encodeOrigin(origin), own })).result
}

/** As an officer. This is one side of a link: the other shard votes too, unless its genesis has this one. */
export async function proposeLink(
  ledger: Ledger,
  { name, origin, mayBeHome }: { name: string; origin: ShardOrigin; mayBeHome: boolean },
): Promise<Decision<Linked>> {
  const link = { name, genesisHash: hashGenesis(origin.genesis), origin: await uploadOrigin(ledger, origin), mayBeHome }
  return decide(ledger.contract('_shards').link(link))
}

/** The genesis of a shard that has been voted for. Each of its members derives the same from the parent's ledger. */
import type { Hex, Member } from '@psephos/core'
import { decodeOrigin } from '@psephos/protocol/shards'
import type { GenesisMember } from '@psephos/sandbox'
import type { GenesisFile } from '../folder/genesis-file.js'
import { buildGenesis } from './founding.js'

/** What `_shards.plan` gives. The last three come once every member has announced its node. */
export interface ShardPlan {
  name: string
  members: { name: string; node?: Omit<Member, 'name'>; confirmed?: Hex }[]
  /** Once it is founded. */
  genesisHash?: Hex
  basis?: { name: string; timeMs: number; f: number; members: GenesisMember[]; parent: { name: string } }
  digest?: Hex
  parentOrigin?: string
}

export function deriveShard({ basis, parentOrigin }: ShardPlan): Promise<GenesisFile> {
  const { name, timeMs, f, members, parent } = basis!
  const origin = decodeOrigin(parentOrigin!)
  // Its members are all the parent's, and so depend on the parent already.
  const shard = { name, links: [{ name: parent.name, origin, mayBeHome: true }] }
  return buildGenesis({ name, timeMs, timing: origin.genesis.timing, f, members, shard, artifacts: [] })
}

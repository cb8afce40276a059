/** What a shard has voted to record of the others. */
import { Epochs, Verifier, type Hex } from '@psephos/core'
import { decodeOrigin } from '@psephos/protocol/shards'
import { query } from '../calls/query.js'
import { encodeCall } from '../calls/values.js'
import type { Caller, Wait } from '../connection/caller.js'
import type { Connection } from '../connection/connection.js'
import { profileOf, type Profile } from '../profile.js'

export interface Link {
  name: string
  genesisHash: Hex
  isLinked: boolean
  mayBeHome: boolean
  origin: string
}

export interface Links {
  name: string
  links: Link[]
}

const known = new WeakMap<Connection, Links>()
const loading = new WeakMap<Caller, Promise<unknown>>()

/** What was last read, if `suffices` says so. Otherwise it asks the members afresh, as a link may be new. */
export async function linksOf(
  caller: Caller,
  wait: Wait,
  suffices: (links: Links) => boolean = () => true,
): Promise<Links> {
  const { connection, root } = caller
  const remembered = (): Links | undefined => {
    const links = known.get(connection)
    return links && suffices(links) ? links : undefined
  }
  // Many calls that start together need one answer between them.
  if (!remembered() && loading.has(caller)) await loading.get(caller)
  let links = remembered()
  if (!links) {
    const asked = query(caller, encodeCall({ contract: '_shards', method: 'list' }), wait) as Promise<Links>
    const kept = asked.then((links) => (known.set(connection, links), links)).finally(() => loading.delete(caller))
    loading.set(
      caller,
      kept.catch(() => {}),
    )
    links = await kept
  }
  if (caller === root) root.shards.set((root.name = links.name), root)
  return links
}

export function forgetLinks({ connection }: Caller): void {
  known.delete(connection)
}

export function linkTo({ links }: Links, nameOrHash: string): Link | undefined {
  return links.find(({ name, genesisHash }) => name === nameOrHash || genesisHash === nameOrHash)
}

/** With the latest committee that the record proves. */
export function profileOfLink({ genesisHash, origin }: Link): Profile {
  const { genesis, changes } = decodeOrigin(origin)
  const epochs = new Epochs(genesis, new Verifier(genesisHash))
  for (const change of changes) epochs.follow(change)
  return { ...profileOf(genesis, [], epochs.current.members, epochs.mark), genesisHash }
}

/** Finds a linked shard, and connects a caller to it. */
import { quote } from '@psephos/core/values'
import type { Caller, Wait } from '../connection/caller.js'
import type { Connection } from '../connection/connection.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import { linksOf, linkTo, profileOfLink } from './links.js'

const LOOK_US = 250_000
/** A gateway hears of a new link a moment after its callers can. */
const REFUSAL_US = 1_000_000

/** The root's own records come first, so that no other shard can give one of those names a new meaning. */
async function find(caller: Caller, wait: Wait): Promise<void> {
  const { root, via } = caller
  const wanted = caller.name!
  const names = new Set<string>()
  for (const asked of new Set([root, via?.isClosed === false ? via : root])) {
    await asked.connect(wait)
    const all = await linksOf(asked, wait, (all) => all.name === wanted || linkTo(all, wanted) !== undefined)
    if (asked === root && all.name === wanted) return attach(caller, wanted, () => root.connection)
    const link = linkTo(all, wanted)
    if (link) {
      const isRoot = link.genesisHash === root.connection.network
      return attach(caller, link.name, () => (isRoot ? root.connection : root.connection.toShard(profileOfLink(link))))
    }
    for (const { name } of [all, ...all.links]) names.add(name)
  }
  if (root.shards.get(wanted) === caller) root.shards.delete(wanted)
  throw invalidArgument('shard', `no shard is named ${quote(wanted)}; there are: ${[...names].join(', ')}`)
}

function attach(caller: Caller, name: string, connect: () => Connection): void {
  if (caller.attachedUs !== undefined) return
  if (caller.isClosed) throw new PsephosError('UNAVAILABLE', 'the ledger was closed, so nothing was sent')
  const { shards } = caller.root
  const given = caller.name!
  caller.attach(connect())
  caller.name = name
  // A shard may have been asked for by its name and by its hash. From now on both give one caller.
  const { network } = caller.connection
  const first = shards.get(network)
  const main = first && !first.isClosed && first.attachedUs !== undefined ? first : caller
  for (const alias of [given, network]) shards.set(alias, main)
  if (!shards.has(name)) shards.set(name, main)
}

async function awaitReady(caller: Caller, wait: Wait): Promise<void> {
  const { connection, clock } = caller
  while (!connection.client.isReady) {
    if (connection.isRefused && clock.monotonicUs() > caller.attachedUs! + REFUSAL_US) {
      const message =
        `${caller.name}: a gateway relays only for the shards that its own member is in, ` +
        `so use a gateway of one of this shard's members${connection.problems()}`
      throw new PsephosError('UNAUTHORIZED', message, { shard: caller.name })
    }
    const endUs = Math.min(wait.endUs, clock.monotonicUs() + LOOK_US)
    await caller.ready({ ...wait, endUs }).catch((error: unknown) => {
      if (!hasCode(error, 'UNAVAILABLE')) throw error
      if (endUs < wait.endUs && !caller.interruption(wait)) return
      throw new PsephosError(error.code, `${caller.name}: ${error.message}`, { shard: caller.name, cause: error.cause })
    })
  }
}

/** Nothing is sent to a shard before its members have answered, and so before a gateway has agreed to relay. */
export async function connectShard(caller: Caller, wait: Wait): Promise<void> {
  if (caller.attachedUs === undefined) await find(caller, wait)
  await awaitReady(caller, wait)
  caller.isConnected = true
  const own = caller.connection
  for (const { connection: other, isConnected } of [caller.root, ...caller.root.attached]) {
    if (!isConnected || other === own) continue
    own.meet(other)
    other.meet(own)
  }
}

export async function connectAll(callers: Iterable<Caller>, wait: Wait): Promise<void> {
  const waiting = [...new Set(callers)].filter(({ isConnected }) => !isConnected)
  if (waiting.length > 0) await Promise.all(waiting.map((caller) => caller.connect(wait)))
}

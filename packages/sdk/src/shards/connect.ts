/** Finds a linked shard, and connects a caller to it. */
import { quote } from '@psephos/core/values'
import { FOLLOWED } from '@psephos/protocol'
import { decodeOrigin } from '@psephos/protocol/shards'
import type { Caller, Wait } from '../connection/caller.js'
import type { Connection } from '../connection/connection.js'
import { hasCode, invalidArgument, PsephosError } from '../error.js'
import { linksOf, linkTo, profileOfLink, type Link } from './links.js'

const LOOK_US = 250_000
/** A gateway hears of a new link a moment after its callers can. */
const REFUSAL_US = 1_000_000
/** How long the recorded addresses are given. Asking for later ones may cost an outside signer a signature. */
const RECORDED_US = 2_000_000

/** The record that each shard was found by, and whose it is. */
const records = new WeakMap<Caller, { keeper: Caller; link: Link }>()

/**
 * Names are the root's alone. Two shards may give one name to different others, and a call would then go to whichever
 * was asked for first. So a shard that only another has a record of goes by its genesis hash.
 */
async function find(caller: Caller, wait: Wait): Promise<void> {
  const { root, via } = caller
  const wanted = caller.name!
  function reach(keeper: Caller, link: Link, name: string): void {
    records.set(caller, { keeper, link })
    attach(caller, name, () => root.connection.toShard(profileOfLink(link)))
  }
  const own = await linksOf(root, wait, (all) => all.name === wanted || linkTo(all, wanted) !== undefined)
  if (own.name === wanted) return attach(caller, wanted, () => root.connection)
  const named = linkTo(own, wanted)
  if (named) return reach(root, named, named.name)
  let hint = ''
  if (via?.isClosed === false) {
    await via.connect(wait)
    const link = linkTo(await linksOf(via, wait, (all) => linkTo(all, wanted) !== undefined), wanted)
    if (link?.genesisHash === wanted) return reach(via, link, wanted)
    if (link) hint = `. For the one that ${via.name} calls so, give its genesis hash: ${link.genesisHash}`
  }
  if (root.shards.get(wanted) === caller) root.shards.delete(wanted)
  const names = [own, ...own.links].map(({ name }) => name).join(', ')
  throw invalidArgument('shard', `no shard is named ${quote(wanted)}; there are: ${names}${hint}`)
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

/** Only a vote renews a record, so all of its members may have moved. The replicas that keep it have followed them. */
async function dialLatest(caller: Caller, wait: Wait): Promise<void> {
  const { keeper, link } = records.get(caller)!
  const latest = await keeper.ask(FOLLOWED, link.genesisHash, wait, { agreement: 'oneCorrect' })
  const { connection } = caller
  const { client } = connection
  const hasHeardAny = client.reach.needed > 0
  if (!latest || caller.isClosed || (hasHeardAny && client.epochs.current.epoch >= latest.epoch)) return
  await connection.dial(latest.members, decodeOrigin(link.origin).genesis)
}

async function awaitReady(caller: Caller, wait: Wait): Promise<void> {
  const { connection, clock } = caller
  let askAtUs = records.has(caller) ? clock.monotonicUs() + RECORDED_US : Infinity
  while (!connection.client.isReady) {
    if (clock.monotonicUs() > askAtUs) {
      askAtUs = Infinity
      // The recorded members may yet answer, and if they do not, that is the error to give.
      dialLatest(caller, wait).catch(() => {})
    }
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

/** A gateway reads what it relays, and a dishonest one need not refuse a shard that its member is outside. */
function checkGateways({ root, connection, name }: Caller): void {
  if (!connection.options.isByAnyGateway) return
  const inside = new Set(connection.client.epochs.current.members.map((member) => member.name))
  const outsider = root.connection.client.epochs.current.members.find((member) => !inside.has(member.name))
  if (!outsider) return
  const message = `${name}: the profile's gateways may include that of ${outsider.name}, which is outside this shard: give connect your own member's gateway`
  throw new PsephosError('UNAUTHORIZED', message, { shard: name })
}

/** Nothing is sent to a shard before its members have answered, and so before a gateway has agreed to relay. */
export async function connectShard(caller: Caller, wait: Wait): Promise<void> {
  if (caller.attachedUs === undefined) await find(caller, wait)
  await awaitReady(caller, wait)
  checkGateways(caller)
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

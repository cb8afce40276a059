/** The system calls of `_shards`. Who may make them, and what a shard may be named, is for that contract to say. */
import type { ShardRecord, SystemCalls } from '@psephos/contract/system'
import { Epochs, hashGenesis, LIMITS, Malformed, Verifier, type Member, type Timing } from '@psephos/core'
import {
  decodeOrigin,
  encodeOrigin,
  haveForked,
  membersOf,
  originIn,
  putLink,
  shardsIn,
  type ShardOrigin,
} from '@psephos/protocol/shards'
import type { CallScope } from '../calls/scope.js'
import { refusal } from '../failed.js'
import { HOST_COSTS } from '../limits.js'

/** All recorded origins together, as `_shards.list` gives them in one answer. */
const ORIGINS_LENGTH = 1_500_000

function opened(text: string): ShardOrigin {
  try {
    return decodeOrigin(text)
  } catch (error) {
    throw error instanceof Malformed ? refusal('INVALID_ORIGIN', `the origin is damaged: ${error.message}`) : error
  }
}

export function listShards({ state }: CallScope): ReturnType<SystemCalls['shards']> {
  const { name, links } = shardsIn(state)
  return { name, links: links.map(({ network, ...link }) => ({ ...link, genesisHash: network })) }
}

export function checkOrigin(
  { fuel, request }: CallScope,
  { origin, own }: { origin: string; own: string },
): ReturnType<SystemCalls['checkOrigin']> {
  const ours = opened(own).genesis
  if (hashGenesis(ours) !== request.network) throw refusal('INVALID_ORIGIN', "own is not this shard's genesis")
  const { genesis, changes } = opened(origin)
  // Those who vote do not see the text, and padding would use up the room of all later links for good.
  if (origin.length > encodeOrigin({ genesis, changes }).length)
    throw refusal('INVALID_ORIGIN', 'the origin has more in it than its genesis and its sealed changes')
  const differences = (Object.keys(ours.timing) as (keyof Timing)[])
    .filter((span) => genesis.timing[span] !== ours.timing[span])
    .map((span) => `${span} is ${genesis.timing[span]} there and ${ours.timing[span]} here`)
  if (differences.length > 0)
    throw refusal('OTHER_TIMING', `only shards with the same timing can be linked, and ${differences.join(', ')}`)

  const genesisHash = hashGenesis(genesis)
  const epochs = new Epochs(genesis, new Verifier(genesisHash))
  for (const change of changes) {
    const { epoch } = epochs.current
    // At this price the fuel that comes with each character of the arguments covers an origin of any length.
    fuel.charge((HOST_COSTS.keyCheck / 4) * change.seal.length)
    if (!epochs.follow(change)) throw refusal('INVALID_ORIGIN', `the members of epoch ${epoch} did not seal its end`)
  }
  const { epoch, members, faults } = epochs.current
  const listed = members.map((member) => ({ ...member, addresses: [...member.addresses] }))
  const isOwn = genesisHash === request.network
  return { genesisHash, isOwn, epoch, epochHeader: epochs.mark?.header, members: listed, ...faults }
}

/** A node tells which shard a peer is of by its key. */
export function refuseSharedKeys({ state }: CallScope, members: readonly Member[], except?: string): void {
  for (const { name, network } of shardsIn(state).links) {
    if (network !== except) refuseKeysOf(name, membersOf(decodeOrigin(originIn(state, network)!)), members)
  }
}

function refuseKeysOf(shard: string, theirs: readonly Member[], members: readonly Member[]): void {
  const keys = new Set(theirs.map(({ key }) => key))
  const shared = members.find(({ key }) => keys.has(key))
  if (!shared) return
  throw refusal('KEY_IN_USE', `${shared.name}'s node key is also one of ${shard}'s: a node needs a key for each shard`)
}

/** Replicas never take back an epoch that they have followed, so a later origin may only add to the one recorded. */
function isLater(name: string, given: ShardOrigin, recorded: string | undefined): boolean {
  if (recorded === undefined) return true
  const before = decodeOrigin(recorded)
  if (haveForked(before, given))
    throw refusal('INVALID_ORIGIN', `it has other changes of membership than are recorded for ${name}`)
  return given.changes.length > before.changes.length
}

export function recordShard(
  scope: CallScope,
  { genesisHash: network, origin, ...link }: ShardRecord & { origin?: string },
  ownMembers: readonly Member[],
): void {
  const { state } = scope
  if (origin === undefined) return putLink(state, { ...link, network })
  const { name, links } = shardsIn(state)
  const recorded = originIn(state, network)
  if (recorded === undefined && links.length >= LIMITS.linkedShards)
    throw refusal(
      'TOO_MANY_SHARDS',
      `a shard can be linked to at most ${LIMITS.linkedShards} others, unlinked ones included`,
    )
  const given = decodeOrigin(origin)
  if (!isLater(link.name, given, recorded)) return putLink(state, { ...link, network })
  const others = links.filter((other) => other.network !== network)
  if (others.reduce((sum, other) => sum + originIn(state, other.network)!.length, origin.length) > ORIGINS_LENGTH)
    throw refusal('TOO_MANY_SHARDS', `the origins of all linked shards may total at most ${ORIGINS_LENGTH} characters`)
  refuseKeysOf(name, ownMembers, membersOf(given))
  refuseSharedKeys(scope, membersOf(given), network)
  putLink(state, { ...link, network }, origin)
}

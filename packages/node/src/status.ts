import { quorumsOf, type Hex } from '@psephos/core'
import type { PeerStatus, ReplicaStatus, ShardStatus } from '@psephos/protocol'
import type { PeerState } from '@psephos/transport'
import type { ControlProblem } from './names/review.js'

export interface NodeStatus extends ReplicaStatus {
  network: { name: string; genesisHash: Hex }
  /** The release of Psephos. */
  version: string
  nodeKey: Hex
  pid: number
  http: string
  links: number
  freeDiskMb: number
  /** Finding them reads the ledger, so only `psephos` commands are told. */
  controls?: ControlProblem[]
  /** With why each one that is not connected could not be reached. */
  peers: (PeerStatus & { problem?: string })[]
  shards: LinkedShardStatus[]
}

export interface LinkedShardStatus extends ShardStatus {
  /** By member, why it could not be reached. */
  problems: Record<string, string>
}

export function describeShard(shard: LinkedShardStatus): string {
  const found = [`${shard.connected} of ${shard.members} members connected`, troubleWith(shard) ?? 'it is sealing']
  return [...found, ...Object.entries(shard.problems).map((entry) => entry.join(': '))].join('; ')
}

export function problemsWith(shard: string, peers: readonly PeerState[]): Record<string, string> {
  return Object.fromEntries(
    peers.flatMap((peer) => (peer.shard === shard && peer.problem ? [[peer.name, peer.problem]] : [])),
  )
}

/** The other shards that are linked, or still waited for. An observer hears nothing from any. */
export function shardsInUse({ member, shards }: NodeStatus): LinkedShardStatus[] {
  return member === undefined ? [] : shards.filter(({ isLinked, waiting }) => isLinked || waiting > 0)
}

/** What keeps a member's node from working with another shard, if anything. */
export function troubleWith({ waiting, isHeard, connected, sealedUs }: ShardStatus): string | undefined {
  if (waiting > 0) {
    return `this shard cannot seal until it decides ${waiting} spanning attempt${waiting === 1 ? '' : 's'}`
  }
  if (isHeard) return undefined
  if (connected === 0) return 'none of its members can be reached'
  if (sealedUs === 0) return 'too few of its members have been heard: it may not have linked this shard yet'
  return 'it has not sealed lately, or its clocks are behind'
}

/** Idle members report every second. */
const SILENT_MS = 3000

/** Why stopping this node now would halt the network, if it would. */
export function dangerOfStopping({ member, peers, faults, shards }: NodeStatus): string | undefined {
  if (member === undefined) return undefined
  const { live, canSpareOne } = quorumsOf(peers.length + 1, faults)
  if (!canSpareOne) return 'this network tolerates no faults, so it needs every node'
  const absent = peers.filter((peer) => !peer.connected || (peer.heardMsAgo ?? Infinity) > SILENT_MS || !peer.voting)
  if (peers.length - absent.length >= live) return undefined
  // Members that cannot seal do not count as voting, and are not to blame.
  const home = shards.find(({ waiting }) => waiting > 0)
  if (home) return `this shard waits for the shard ${home.name}, so nothing shows that the other members can seal`
  return `the network needs ${live} members, and these are down or not voting: ${absent.map(({ member }) => member).join(', ')}`
}

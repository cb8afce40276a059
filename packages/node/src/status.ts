import { quorumsOf, type Hex } from '@psephos/core'
import type { PeerStatus, ReplicaStatus } from '@psephos/protocol'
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
}

/** Idle members report every second. */
const SILENT_MS = 3000

/** Why stopping this node now would halt the network, if it would. */
export function dangerOfStopping({ member, peers, faults }: NodeStatus): string | undefined {
  if (member === undefined) return undefined
  const { live, canSpareOne } = quorumsOf(peers.length + 1, faults)
  if (!canSpareOne) return 'this network tolerates no faults, so it needs every node'
  const absent = peers.filter((peer) => !peer.connected || (peer.heardMsAgo ?? Infinity) > SILENT_MS || !peer.voting)
  if (peers.length - absent.length >= live) return undefined
  return `the network needs ${live} members, and these are down or not voting: ${absent.map(({ member }) => member).join(', ')}`
}

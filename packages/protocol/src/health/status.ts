import type { Faults, Hex } from '@psephos/core'
import type { Counters } from '../counters.js'

export interface PeerStatus {
  member: string
  key: Hex
  connected: boolean
  /** The rest is undefined until its first heartbeat. */
  heardMsAgo: number | undefined
  sealedUs: number | undefined
  /** It has lately closed windows on time, sealed, and voted on what was committed. */
  voting: boolean | undefined
  /** How far its clock is ahead of this machine's, as far as that can be told from a message's delay. */
  clockOffsetMs: number | undefined
}

export interface ShardStatus {
  name: string
  genesisHash: Hex
  isLinked: boolean
  mayBeHome: boolean
  /** The latest that this replica has followed, and how many of its members there are and are connected. */
  epoch: number
  members: number
  connected: number
  /** How far f+1 of them say that they have sealed: 0 until they have said. */
  sealedUs: number
  /** Whether that is recent enough to vote on attempts that it would decide. */
  isHeard: boolean
  /** The attempts that it is home of, and that this shard cannot seal without its decision on. */
  waiting: number
}

export interface ReplicaStatus {
  /** A member is voting; an observer is connected. */
  ready: boolean
  /** Undefined for an observer. */
  member: string | undefined
  epoch: number
  /** What this epoch's members tolerate. */
  faults: Faults
  height: number
  /** It serves no block at or below this height. */
  prunedHeight: number
  head: Hex
  /** The replica's time, or while it has none its clock's. */
  timeUs: number
  sealedUs: number
  closedUs: number
  /** How far this node's seal trails the seals of f+1 members. */
  behindMs: number
  /** Each is explained in docs/monitoring.md. */
  conditions: string[]
  unsealedAttempts: number
  /** A P-256 check counts as several. */
  signatureChecks: number
  peers: PeerStatus[]
  /** This shard's name. */
  shard: string
  shards: ShardStatus[]
  counters: Counters
}

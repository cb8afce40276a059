import { LIMITS } from '@psephos/core'

const MIB = 1024 * 1024

/** docs/limits.md explains each. */
export const TRANSPORT_LIMITS = {
  frameBytes: LIMITS.frameBytes as number,
  /** Inbound connections, in all and from one address. Links that this side dials are not counted. */
  connections: 4096,
  connectionsPerHost: 2048,
  /** What may wait to be sent on one link. */
  unsentBytes: 2 * LIMITS.frameBytes,
  /** With this much unsent, a caller's further requests are left unread. */
  pauseBytes: MIB,
  /** Unsent bytes and unfinished frames, over all callers' links, and over all links with other shards' members. */
  callersBytes: 128 * MIB,
  shardsBytes: 128 * MIB,
  heartbeatMs: 1000,
  /** Heartbeat periods of silence after which a link is closed. A caller's own work may keep it silent for longer. */
  memberPatience: 5,
  callerPatience: 30,
  connectMs: 1500,
  handshakeMs: 20_000,
  redialMs: 600,
}
export type TransportLimits = typeof TRANSPORT_LIMITS

const MIB = 1024 * 1024

/** docs/limits.md explains each. */
export const GATEWAY_LIMITS = {
  /** When there are this many, an address with more than its share gives one up. */
  sessions: 1024,
  /** From one address. Each new session costs every member a handshake. */
  newSessionsPerSecond: 100,
  /** One message from a client: room for the largest transaction, however it is escaped. */
  messageBytes: 16 * MIB,
  /** Unread replies and unfinished messages, in all. Past this, the session that holds the most is closed. */
  heldBytes: 128 * MIB,
  /** How long a client may be silent. */
  idleMs: 30_000,
}
export type GatewayLimits = typeof GATEWAY_LIMITS

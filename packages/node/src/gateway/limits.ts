const MIB = 1024 * 1024

/** docs/limits.md explains each. */
export const GATEWAY_LIMITS = {
  sessions: 1024,
  /** Each new session costs every member a handshake. */
  newSessionsPerSecond: 100,
  /** One message from a client: room for the largest transaction, however it is escaped. */
  messageBytes: 16 * MIB,
  /** What may wait for clients to read it, in all. Past this, the session that holds the most is closed. */
  unreadBytes: 128 * MIB,
  /** How long a client may be silent. */
  idleMs: 30_000,
}
export type GatewayLimits = typeof GATEWAY_LIMITS

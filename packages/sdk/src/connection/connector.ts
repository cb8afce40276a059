import type { Genesis, Member } from '@psephos/core'
import type { LinkListener } from '@psephos/protocol'

/** Keeps a link open to each member: over libp2p, through a gateway, or inside one process. */
export interface Connector {
  /** The committee is known, or has changed. */
  setMembers?(members: readonly Member[], genesis: Genesis): void
  /** Why links are down, for error messages. */
  problems?(): string[]
  /** Whether every route has said that it will not relay. */
  isRefused?(): boolean
  /** Requests are waiting and none is being answered: try another route, if there is one. */
  stalled?(): void
  close(): void | Promise<void>
}

export type Connect = (listener: LinkListener) => Connector | Promise<Connector>

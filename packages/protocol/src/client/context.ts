import type { AttemptId, Epochs, Genesis, Hash, Hex, Signed, Statement } from '@psephos/core'
import type { Finisher, FinisherHost } from '../recovery/finisher.js'
import type { Message, MessageOf } from '../wire/messages.js'
import type { Allowances } from './allowances.js'
import type { Queued } from './backlog.js'
import type { Bundler } from './bundler.js'
import type { CallerSigning } from './caller-signing.js'
import type { Deadlines } from './deadlines.js'
import type { Flights } from './flights.js'
import type { Grants } from './grants.js'
import type { NetworkTime } from './network-time.js'
import type { Pacing } from './pacing.js'
import type { QueryWindow } from './query-window.js'
import type { RollCall } from '../wire/roll-call.js'
import type { Uplink } from './uplink.js'

export type Reply = MessageOf<
  | 'vote'
  | 'logged'
  | 'prepared'
  | 'decided'
  | 'receipt'
  | 'absent'
  | 'held'
  | 'refused'
  | 'answer'
  | 'uploaded'
  | 'holding'
>

/** Whatever waits on an attempt id, or on the hash of a read or a body. */
export interface Listener {
  readonly finisher?: Finisher | undefined
  receive(message: Reply, from: Hex): void
  /** The committee has changed. */
  onEpoch(): void
  /** The client is closing, and this is no part of any operation. */
  stop?(): void
}

/** Something that a caller has asked for, and that has not ended. */
export interface Operation {
  /** Ends it now, with what is known. */
  abandon(): void
}

/** A client, as its transactions and reads see it once it knows the network. */
export interface ClientContext extends FinisherHost {
  readonly key: Hex
  readonly genesis: Genesis
  readonly epochs: Epochs
  readonly time: NetworkTime
  readonly rollCall: RollCall
  readonly pacing: Pacing
  readonly allowances: Allowances
  readonly signing: CallerSigning
  readonly grants: Grants
  readonly bundler: Bundler<ClientContext>
  readonly flights: Flights
  readonly queries: QueryWindow
  readonly uplink: Uplink
  readonly deadlines: Deadlines
  readonly listeners: Map<AttemptId | Hash, Listener>
  readonly operations: Set<Operation>
  random(length: number): Uint8Array
  /** Signs as the driver. */
  sign<S extends Statement>(statement: S): Signed<S['type']>
  broadcast(message: Message): void
  /** Whether enough members are connected for anything to commit. */
  hasQuorum(): boolean
  onPrompt(member: Hex): void
  /** Queues a transaction until enough members are connected and there is room in flight. */
  queue(queued: Queued, isFirst: boolean): void
}

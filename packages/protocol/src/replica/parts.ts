import type { Committee, Genesis, Hex, Signed, Statement, Verifier } from '@psephos/core'
import type { Downloads } from '../admission/downloads.js'
import type { Gate } from '../admission/gate.js'
import type { Quota } from '../admission/quota.js'
import type { Room } from '../admission/room.js'
import type { Strangers } from '../admission/strangers.js'
import type { Waste } from '../admission/waste.js'
import type { Executor } from '../execution/executor.js'
import type { Clock, Link, Logger } from '../host.js'
import type { DecisionLog } from '../recovery/decision-log.js'
import type { Recovery } from '../recovery/recovery.js'
import type { CatchUp } from '../sealing/catch-up.js'
import type { Closer } from '../sealing/closer.js'
import type { Ledger } from '../sealing/ledger.js'
import type { Sealer } from '../sealing/sealer.js'
import type { StateHashes } from '../sealing/state-hashes.js'
import type { SnapshotSource } from '../snapshots/source.js'
import type { Marks } from '../state/marks.js'
import type { Scheduler } from '../state/scheduler.js'
import type { Tail } from '../state/tail.js'
import type { Archive } from '../storage/archive.js'
import type { Evidence } from '../storage/evidence.js'
import type { Journal } from '../storage/journal.js'
import type { Promises } from '../storage/promises.js'
import type { Storage } from '../storage/storage.js'
import type { Attempts } from '../voting/attempts.js'
import type { Conditions } from '../voting/conditions.js'
import type { Decisions } from '../voting/decisions.js'
import type { Priority } from '../voting/priority.js'
import type { Replies } from '../voting/replies.js'
import type { Voter } from '../voting/voter.js'
import type { Message, Refusal } from '../wire/messages.js'
import type { Attendance } from './attendance.js'
import type { Readiness } from './readiness.js'
import type { Counters, ReplicaEvent } from './status.js'
import type { ReplicaTime } from './time.js'

/** Caps on what a replica holds in memory (docs/limits.md). Past them it refuses, and drivers try again. */
export interface Capacity {
  unsealedAttempts: number
  unsealedLength: number
  pendingReads: number
  /** Durable abort votes a second for keys that are not enrolled. */
  strangerVotesPerSecond: number
}

export const DEFAULT_CAPACITY: Capacity = {
  unsealedAttempts: 10_000,
  unsealedLength: 96 * 1024 * 1024,
  pendingReads: 10_000,
  strangerVotesPerSecond: 200,
}

/** The parts of one replica, as each sees the others. They change only inside the replica's step. */
export interface Parts {
  readonly key: Hex
  readonly timing: Genesis['timing']
  readonly capacity: Capacity
  /** Its timers fire inside a step. */
  readonly clock: Clock
  readonly log: Logger
  readonly verifier: Verifier
  readonly executor: Executor
  readonly quota: Quota | undefined
  readonly counters: Counters
  readonly committee: Committee

  readonly storage: Storage
  readonly journal: Journal
  readonly promises: Promises
  readonly archive: Archive
  readonly evidence: Evidence

  readonly tail: Tail
  readonly marks: Marks
  readonly scheduler: Scheduler
  readonly attempts: Attempts

  readonly time: ReplicaTime
  readonly attendance: Attendance
  readonly readiness: Readiness
  readonly gate: Gate
  readonly room: Room
  readonly strangers: Strangers
  readonly waste: Waste
  readonly downloads: Downloads
  readonly voter: Voter
  readonly conditions: Conditions
  readonly priority: Priority
  readonly replies: Replies
  readonly decisions: Decisions
  readonly decisionLog: DecisionLog
  readonly recovery: Recovery
  readonly closer: Closer
  readonly sealer: Sealer
  readonly ledger: Ledger
  readonly stateHashes: StateHashes
  readonly catchUp: CatchUp
  readonly snapshots: SnapshotSource

  /** Signs under the current epoch. */
  sign<S extends Statement>(statement: S): Signed<S['type']>
  /** The message leaves once this step's writes are fsynced. */
  send(link: Link | undefined, message: Message): void
  /** To every member, this one included. */
  broadcast(message: Message): void
  refuse(link: Link, about: string, why: Refusal, detail: string, retryAfterMs?: number): void
  linkTo(key: Hex): Link | undefined
  isMember(link: Link): boolean
  /** Runs an action in the next step. */
  later(action: () => void): void
  /** Watchers hear of it once this step's writes are fsynced. */
  emit(event: ReplicaEvent): void
}

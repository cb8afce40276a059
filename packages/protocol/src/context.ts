import type { Timing, Verifier } from '@psephos/core'
import type { Counters } from './counters.js'
import type { Clock, Logger } from './host.js'
import type { Peers } from './wire/peers.js'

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

/** What every part of a replica is given. Each declares, as its `Needs`, what it uses of the parts below it. */
export interface Context {
  /** Its timers and deferred actions run inside a step, and so does every change to a part. */
  readonly clock: Clock
  readonly timing: Timing
  readonly capacity: Capacity
  readonly counters: Counters
  readonly log: Logger
  readonly verifier: Verifier
  readonly peers: Peers
}

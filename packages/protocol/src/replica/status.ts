import type { Committee, Hex, SealedHeader, Transaction } from '@psephos/core'
import type { AttemptRecord } from '../voting/attempts.js'
import type { Parts } from './parts.js'

/** Counts since the replica started, as they begin. */
export const NO_COUNTS = {
  commitVotes: 0,
  abortVotes: 0,
  holds: 0,
  conditionalVotes: 0,
  /** Conditional votes whose condition failed. */
  withdrawn: 0,
  /** Attempts known from every member's word to commit, before their certificate came. */
  assured: 0,
  refusals: 0,
  /** Requests by callers that were over a quota. */
  rateLimited: 0,
  /** Requests given up, from a long queue, for callers that were using more than their share. */
  shed: 0,
  strangerFramesDropped: 0,
  /** Frames from members and callers that had wasted too much of this replica's time. */
  floodFramesDropped: 0,
  malformedFrames: 0,
  fastCommits: 0,
  slowCommits: 0,
  fastAborts: 0,
  slowAborts: 0,
  recoveries: 0,
  fallbacks: 0,
  effectsFetched: 0,
  queries: 0,
  blocksSealed: 0,
  blocksFetched: 0,
  transactionsSealed: 0,
  /** Attempts that were prepared here, and were sealed past with no decision. */
  dropped: 0,
  equivocations: 0,
}
export type Counters = typeof NO_COUNTS

export type ReplicaEvent =
  | { type: 'voted' | 'decided'; record: Readonly<AttemptRecord> }
  /** The ledger was sealed past this attempt, which did not commit. */
  | { type: 'discarded'; record: Readonly<AttemptRecord> }
  | { type: 'block'; block: SealedHeader; transactions: readonly Transaction[] }
  /** The watermark moved, with or without a block. */
  | { type: 'sealed'; throughUs: number }
  | { type: 'epoch'; committee: Committee }
  /** Its peers have pruned the next block that it needs, so only a snapshot can bring it up to date. */
  | { type: 'stranded' }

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

export interface ReplicaStatus {
  /** A member is voting; an observer is connected. */
  ready: boolean
  /** Undefined for an observer. */
  member: string | undefined
  epoch: number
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
  signatureChecks: number
  peers: PeerStatus[]
  counters: Counters
}

/** A node that has only these conditions still serves and votes. */
const HARMLESS = ['CLOCK_SKEW', 'BACKPRESSURE', 'BLOCK_DAMAGED']

export function statusOf(parts: Parts): ReplicaStatus {
  const { committee, archive, time, clock } = parts
  const conditions = parts.readiness.conditions()
  const peers = committee.members.filter(({ key }) => key !== parts.key)
  return {
    ready: conditions.every((condition) => HARMLESS.includes(condition)),
    member: committee.memberOf(parts.key)?.name,
    epoch: committee.epoch,
    height: archive.sealed.height,
    prunedHeight: archive.prunedHeight,
    head: archive.sealed.head,
    timeUs: time.nowUs() ?? clock.nowUs(),
    sealedUs: archive.sealed.throughUs,
    closedUs: parts.closer.closedUs,
    behindMs: time.behindUs / 1000,
    conditions,
    unsealedAttempts: parts.attempts.size,
    signatureChecks: parts.verifier.checks,
    peers: peers.map(({ name, key }) => {
      const heard = time.heardFrom(key)
      return {
        member: name,
        key,
        connected: parts.linkTo(key) !== undefined,
        heardMsAgo: heard && Math.round((clock.monotonicUs() - heard.atUs) / 1000),
        sealedUs: heard?.sealedUs,
        voting: heard && parts.attendance.isVoting(key),
        clockOffsetMs: heard && Math.round(heard.skewUs / 1000),
      }
    }),
    counters: { ...parts.counters },
  }
}

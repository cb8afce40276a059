/**
 * The life of an attempt at one replica, and every way that it can go on. Each transition names the rule of
 * docs/protocol.md that allows it, and takes only the stages that it may start from.
 *
 *     named ─→ queued ─→ prepared, objected or conditional ─→ prepared, or named again
 *     any of those ─→ aborted, or certified ─→ committed
 */
import type { Attempt, Certificate, Effects, Hash, Hex, Opening, StatementOf, Vote } from '@psephos/core'
import type { Prefetches } from '../state/prefetch.js'
import type { Task } from '../state/scheduler.js'
import type { Writer } from '../state/versions.js'

export interface Contents {
  attempt: Attempt
  transactionId: Hex
}

export interface Executed {
  effects: Effects
  opening: Opening
  digest: Hash
}

/** Effects whose writes are among the replica's versions. */
export interface Installed {
  contents: Contents
  executed: Executed
  writer: Writer
  /** Since when, by the monotonic clock. */
  sinceUs: number
}

type Stage<Name, Fields> = Readonly<{ stage: Name } & Fields>
type AnyVote = StatementOf<'commit' | 'abort'>

/** Known, and no more. */
export type Named = Stage<'named', { contents?: Contents | undefined }>
/** Waiting to be executed, perhaps with its keys reserved. */
export type Queued = Stage<'queued', { contents: Contents; task: Task<Prefetches>; reservation?: Writer | undefined }>
/** Bound to vote commit, should the writers that it read from commit. */
export type Conditional = Stage<'conditional', Installed>
/** Voted commit. `signed` saves signing the vote again. */
export type Prepared = Stage<'prepared', Installed & { vote: StatementOf<'commit'> }> & { signed?: Vote }
/** Voted abort. Should it commit all the same, effects that were executed here need not be fetched. */
export type Objected = Stage<
  'objected',
  Partial<Pick<Installed, 'contents' | 'executed'>> & { vote: StatementOf<'abort'> }
> & { signed?: Vote }
export type Undecided = Named | Queued | Conditional | Prepared | Objected

/** It has committed, and the certified effects are not here yet. Meanwhile this replica's `own` part goes on. */
export type Certified = Stage<'certified', { certificate: Certificate; own: Undecided }>
export type Committed = Stage<'committed', Installed & { certificate: Certificate; vote: AnyVote | undefined }>
export type Aborted = Stage<
  'aborted',
  { certificate: Certificate; contents: Contents | undefined; vote: AnyVote | undefined }
>
export type Life = Undecided | Certified | Committed | Aborted

export const NAMED: Named = { stage: 'named' }

/** "Voting", step 1. It is also how a reservation ends ("Priority", rule 3). */
export function queue(_: Named | Queued, contents: Contents, task: Queued['task'], reservation?: Writer): Queued {
  return { stage: 'queued', contents, task, reservation }
}

/** "Voting", steps 4 and 5; or "Hot keys", once its conditions are met. A restart replays it from `named`. */
export function prepare(_: Named | Queued | Conditional, { contents, executed, writer, sinceUs }: Installed): Prepared {
  const vote = { type: 'commit', attempt: writer.id, digest: executed.digest, rule: executed.effects.rule } as const
  return { stage: 'prepared', contents, executed, writer, sinceUs, vote }
}

/** "Hot keys": it ran on top of prepared writes. */
export function prepareConditionally(_: Named | Queued, installed: Installed): Conditional {
  return { ...installed, stage: 'conditional' }
}

/** "Hot keys": a condition has failed, so its digest can never be certified, and it may run again. */
export function withdraw({ contents }: Conditional): Named {
  return { stage: 'named', contents }
}

/** "Voting", step 5; "Admission"; and "Sealing", step 1. A conditional vote is never aborted. */
export function object({ contents }: Named | Queued, vote: StatementOf<'abort'>, executed?: Executed): Objected {
  return { stage: 'objected', contents, executed, vote }
}

/** "Voting": a certificate decides the attempt, whatever this replica said. */
export function decide(own: Undecided, certificate: Certificate): Certified | Aborted {
  if (certificate.digest !== null) return { stage: 'certified', certificate, own }
  return { stage: 'aborted', certificate, contents: own.contents, vote: voteIn(own) }
}

/** "Voting": the effects that the certificate names are here, whether executed or fetched. */
export function commit({ certificate, own }: Certified, { contents, executed, writer, sinceUs }: Installed): Committed {
  return { stage: 'committed', contents, executed, writer, sinceUs, certificate, vote: voteIn(own) }
}

function voteIn(own: Undecided): AnyVote | undefined {
  return 'vote' in own ? own.vote : undefined
}

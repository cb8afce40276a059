/**
 * The life of an attempt at one replica, and every way that it can go on. Each transition names the rule of
 * docs/protocol.md that allows it, and takes only the stages that it may start from.
 *
 *     named ─→ queued ─→ prepared, objected or conditional ─→ prepared, or named again
 *     any of those ─→ aborted, or certified ─→ committed
 */
import type { Attempt, Certificate, Effects, Hex, Note, Opening, StatementOf, Vote } from '@psephos/core'
import type { Prefetches } from '../state/prefetch.js'
import type { Task } from '../state/scheduler.js'
import type { Writer } from '../state/versions.js'

export interface Contents {
  attempt: Attempt
  /** Of its transactions. */
  ids: readonly Hex[]
}

export interface Executed {
  /** For each intent. */
  effects: readonly Effects[]
  openings: readonly Opening[]
  /** The commit vote on them. */
  vote: StatementOf<'commit'>
  notes: readonly Note[] | undefined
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
export type Cast<Type extends 'commit' | 'abort' = 'commit' | 'abort'> = {
  vote: StatementOf<Type>
  notes: readonly Note[] | undefined
}

export interface AttemptTask extends Task<Prefetches> {
  /** The intents that it last had to wait for. */
  waitsFor: readonly number[]
}

/** Known, and no more. */
export type Named = Stage<'named', { contents?: Contents | undefined }>
/** Waiting to be executed, perhaps with its keys reserved. */
export type Queued = Stage<'queued', { contents: Contents; task: AttemptTask; reservation?: Writer | undefined }>
/** Bound to vote commit, should the writers that it read from commit. */
export type Conditional = Stage<'conditional', Installed>
/** Voted commit. `signed` saves signing the vote again. */
export type Prepared = Stage<'prepared', Installed & Cast<'commit'>> & { signed?: Vote }
/** Voted abort. Should it commit all the same, effects that were executed here need not be fetched. */
export type Objected = Stage<'objected', Partial<Pick<Installed, 'contents' | 'executed'>> & Cast<'abort'>> & {
  signed?: Vote
}
export type Undecided = Named | Queued | Conditional | Prepared | Objected

/** It has committed, and the certified effects are not here yet. Meanwhile this replica's `own` part goes on. */
export type Certified = Stage<'certified', { certificate: Certificate; own: Undecided }>
export type Committed = Stage<'committed', Installed & { certificate: Certificate; cast: Cast | undefined }>
export type Aborted = Stage<
  'aborted',
  { certificate: Certificate; contents: Contents | undefined; cast: Cast | undefined }
>
export type Life = Undecided | Certified | Committed | Aborted

export const NAMED: Named = { stage: 'named' }

/** "Voting", step 1. It is also how a reservation ends ("Priority", rule 3). */
export function queue(_: Named | Queued, contents: Contents, task: Queued['task'], reservation?: Writer): Queued {
  return { stage: 'queued', contents, task, reservation }
}

/** "Voting", steps 4 and 5; or "Hot keys", once its conditions are met. A restart replays it from `named`. */
export function prepare(_: Named | Queued | Conditional, { contents, executed, writer, sinceUs }: Installed): Prepared {
  return { stage: 'prepared', contents, executed, writer, sinceUs, vote: executed.vote, notes: executed.notes }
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
export function object({ contents }: Named | Queued, { vote, notes }: Cast<'abort'>, executed?: Executed): Objected {
  return { stage: 'objected', contents, executed, vote, notes }
}

/** "Voting": a certificate decides the attempt, whatever this replica said. */
export function decide(own: Undecided, certificate: Certificate): Certified | Aborted {
  if (certificate.digest !== null) return { stage: 'certified', certificate, own }
  return { stage: 'aborted', certificate, contents: own.contents, cast: castIn(own) }
}

/** "Voting": the effects that the certificate names are here, whether executed or fetched. */
export function commit({ certificate, own }: Certified, { contents, executed, writer, sinceUs }: Installed): Committed {
  return { stage: 'committed', contents, executed, writer, sinceUs, certificate, cast: castIn(own) }
}

function castIn(own: Undecided): Cast | undefined {
  return 'vote' in own ? { vote: own.vote, notes: own.notes } : undefined
}

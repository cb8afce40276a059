import { Tally, type AttemptId, type Certificate, type Committee, type Vote } from '@psephos/core'
import { explainAbort, type AbortCause } from './abort-cause.js'
import type { Company, Verdict } from './bundled.js'
import { regroup } from './regrouping.js'

/** Of what several shards say of one transaction, it goes by the first of these. */
const GRAVEST_FIRST: AbortCause['type'][] = ['duplicate', 'inadmissible', 'rejected', 'rate-limited', 'retry']

/** How one shard voted on an attempt that aborted. */
export interface ShardVotes {
  committee: Committee
  votes: readonly Vote[]
  certificate: Certificate
}

export interface Verdicts {
  /** For each intent. With no company, it keeps the one that it had. */
  next: { verdict: Verdict; company?: Company }[]
  /** If smaller bundles might have fared better: with `size`, one of that size would have. */
  trouble?: { size: number | undefined } | undefined
}

/** What to tell each transaction of an aborted attempt. `all` has one entry for each part. */
export function verdictsOn(attempt: AttemptId, size: number, all: readonly ShardVotes[]): Verdicts {
  const shards = all.map((shard, part) => ({ ...shard, part }))
  // A shard that would have committed explains nothing, and a liar in it must not get to.
  const unwilling = shards.filter(({ votes, committee }) => !new Tally(votes, committee).commit)
  const causes = unwilling.length > 0 ? unwilling : shards.slice(0, 1)
  const gravest = (causeIn: (at: number) => AbortCause): Verdict =>
    causes
      .map(({ part, certificate }, at) => ({ cause: causeIn(at), part, certificate }))
      .reduce((a, b) => (rankOf(b.cause) < rankOf(a.cause) ? b : a))
  const votes = causes.flatMap((shard) => shard.votes)
  // One that only came late has nothing to regroup, and is better off merging with what has queued since.
  const isLate =
    votes.some(cameLate) &&
    votes.every((vote) => !vote.statement.named && (cameLate(vote) || vote.statement.type === 'commit'))
  if (size === 1 || isLate) {
    const verdict = gravest((at) => explainAbort(causes[at]!.votes, causes[at]!.committee, size === 1 ? 0 : -1))
    return { next: Array.from({ length: size }, () => ({ verdict })) }
  }
  const plans = causes.map((shard) => regroup(attempt, size, shard.votes, shard.committee))
  const [splitAt] = plans.flatMap((plan) => plan.splitAt ?? []).sort((a, b) => a - b)
  const next = Array.from({ length: size }, (_, index) => ({
    verdict: gravest((at) => plans[at]!.next[index]!.cause),
    company: plans.map((plan) => plan.next[index]!.company).reduce(narrowest),
  }))
  const isTroubled = splitAt !== undefined || !plans.some(({ isObjected }) => isObjected)
  return { next, trouble: isTroubled ? { size: splitAt } : undefined }
}

/** A vote that waited for a key or a voter says which. */
export function cameLate({ statement }: Vote): boolean {
  return statement.type === 'abort' && statement.reason === 'late' && statement.path === ''
}

function rankOf(cause: AbortCause): number {
  return GRAVEST_FIRST.indexOf(cause.type) - (cause.type === 'retry' && cause.overtaken ? 0.5 : 0)
}

function narrowest(a: Company, b: Company): Company {
  return typeof a === 'object' && typeof b === 'object' ? { tag: `${a.tag} ${b.tag}` } : 'no one'
}

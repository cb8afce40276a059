/** What one shard would take as another's word, but for exactly one flaw. */
import {
  attemptIdOf,
  hash,
  timeOf,
  voteAbroad,
  type AttemptId,
  type Certificate,
  type Committee,
  type Vote,
} from '@psephos/core'
import { Counterfeiter } from '../actors/counterfeiter.js'
import { ABORT, voteFor } from '../actors/plotter.js'
import { epochsOf } from '../inspect.js'
import type { Draft } from './double-dealer.js'

type Statement = Parameters<Counterfeiter['signAs']>[0]
type Signers = Pick<Draft, 'shard' | 'committee'>

const COMMIT = { digest: hash('forged'), strict: true }

function flawless<S extends Statement>({ shard, committee }: Signers, statement: S, size: number) {
  const counterfeiter = new Counterfeiter(shard)
  return committee.members.slice(0, size).map(({ key }) => counterfeiter.signAs(statement, key, committee.epoch))
}

function flawed<S extends Statement & { attempt: AttemptId }>(
  { shard, committee }: Signers,
  statement: S,
  size: number,
) {
  const elsewhere = { attempt: attemptIdOf('elsewhere', 0, timeOf(statement.attempt)) }
  return new Counterfeiter(shard).quorums(statement, elsewhere, committee, size)
}

/** As a guest's votes travel to home, whether or not they are a commit quorum. */
export function asQuorumOf({ shard, committee }: Signers, votes: readonly Vote[]): Vote[] {
  return votes.map((vote, at) => ({ ...voteAbroad(vote, shard.id, true), roster: at ? undefined : committee.roster }))
}

/** Sets of the guests' commit quorums, for home. The flaw is in the last guest's. */
export function forgedQuorums(guests: readonly Draft[], attempt: AttemptId): Vote[][] {
  const vote = voteFor(attempt, COMMIT)
  const last = guests.at(-1)!
  const others = guests
    .slice(0, -1)
    .flatMap((guest) => asQuorumOf(guest, flawless(guest, vote, guest.committee.quorums.commit)))
  return flawed(last, vote, last.committee.quorums.commit).map((votes) => [...others, ...asQuorumOf(last, votes)])
}

/** Certificates for a guest, of one kind that is drawn at random. */
export function forgedWords(
  home: Draft,
  guest: Draft,
  decision = home.shard.random.pick([COMMIT, ABORT]),
): Certificate[] {
  const { random } = home.shard
  const { id: attempt, committee } = home
  const { live, oneCorrect, fastAbort } = committee.quorums
  const logged = (what = decision) => ({ type: 'logged', attempt, ...what, view: 0, current: 0 }) as const
  const ended = (what = decision) => ({ type: 'ended', attempt, isCommitted: what === COMMIT }) as const
  const opposite = decision === COMMIT ? ABORT : COMMIT
  const quorum = flawless(guest, voteFor(attempt, COMMIT), guest.committee.quorums.commit)
  const by = (word: NonNullable<Certificate['foreign']>['word'], votes = quorum): Certificate => ({
    attempt,
    digest: decision.digest,
    votes: decision === COMMIT ? votes : [],
    logged: [],
    foreign: { votes: [], word },
  })
  const byVotes = (votes: Vote[]) => ({
    ...by([]),
    foreign: { votes: votes.map((vote) => voteAbroad(vote, home.shard.id, false)), word: [] },
  })
  const objection = voteFor(attempt, ABORT)
  const retired = retiredIn(home)
  const kinds = [
    () => flawed(home, logged(), live).map((word) => by(word)),
    () => flawed(home, ended(), oneCorrect).map((word) => by(word)),
    () =>
      (decision === ABORT ? flawed(home, objection, fastAbort) : [flawless(home, objection, fastAbort)]).map(byVotes),
    () => [
      by(flawless(home, logged(opposite), live)),
      by(flawless(home, ended(opposite), oneCorrect)),
      ...(decision === COMMIT ? [by(flawless(home, logged(), live), quorum.slice(1))] : []),
    ],
  ]
  const stale = retired && by(flawless({ ...home, committee: retired }, ended(), retired.quorums.oneCorrect))
  return [...random.pick(kinds)(), ...(stale ? [stale] : [])]
}

/** The committee of home's that has last left office. */
function retiredIn({ shard, committee }: Draft): Committee | undefined {
  const node = shard.correctNodes.find(({ replica }) => replica)
  return node && epochsOf(node).committeeOf(committee.epoch - 1)
}

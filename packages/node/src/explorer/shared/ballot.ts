import {
  isSpanning,
  pathOf,
  ruleOn,
  statementOn,
  Tally,
  type AbortReason,
  type Certificate,
  type Committee,
  type Hash,
  type Rule,
  type StatementOf,
} from '@psephos/core'

/** `objected` is a member's own opinion. `aborted` is any other vote against, and `differed` a vote for other effects. */
export type Mark = 'approved' | 'objected' | 'aborted' | 'differed' | 'absent'

export interface MemberVote {
  member: string
  mark: Mark
  cause?: AbortReason
  detail?: string
  path?: string
  /** Whether the member's signature is one of those that prove the decision. */
  signed?: boolean
}

/** A certificate, member by member. */
export interface Ballot {
  epoch: number
  /** The commit quorum of that epoch. */
  needed: number
  hasFastPath: boolean
  path: 'fast' | 'slow'
  /** In a guest: home's signatures decided it. An abort may then hold none of this shard's votes. */
  isByHome?: boolean
  /** Null for an abort. */
  digest: Hash | null
  rule: Rule | null
  votes: MemberVote[]
}

/** A ballot as lists show it. */
export interface Marks {
  /** One for each member. */
  marks: Mark[]
  needed: number
}

export function marksOf({ votes, needed }: Ballot): Marks {
  return { marks: votes.map(({ mark }) => mark), needed }
}

/** @param digest The effects that count as approved. */
export function voteOf(member: string, vote?: StatementOf<'commit' | 'abort'>, digest?: Hash): MemberVote {
  if (!vote) return { member, mark: 'absent' }
  if (vote.type === 'commit') return { member, mark: (digest ?? vote.digest) === vote.digest ? 'approved' : 'differed' }
  const { reason: cause, detail, path } = vote
  return { member, mark: cause === 'policy' ? 'objected' : 'aborted', cause, detail, path }
}

/** @param index The transaction's place in its bundle. */
export function ballotOf(certificate: Certificate, committee: Committee, index = 0): Ballot {
  const { attempt, votes, logged, digest, foreign } = certificate
  const groups = new Tally(votes, committee).groups.sort((a, b) => b.members.length - a.members.length)
  const group = groups.find((one) => digest === null || one.statement.digest === digest)
  const byKey = new Map(votes.map((vote) => [vote.signature.signer, statementOn(vote, index)]))
  const signers = new Set((logged.length > 0 ? logged : votes).map(({ signature }) => signature.signer))
  return {
    epoch: committee.epoch,
    needed: committee.quorums.commit,
    hasFastPath: committee.quorums.hasFastPath && !isSpanning(attempt),
    path: pathOf(certificate),
    isByHome: foreign && logged.length === 0,
    digest,
    rule: group ? ruleOn(group, index) : null,
    votes: committee.members.map(({ name, key }) => ({
      ...voteOf(name, byKey.get(key), digest ?? group?.statement.digest),
      signed: signers.has(key),
    })),
  }
}

import {
  pathOf,
  statementOn,
  timeOf,
  type AbortReason,
  type Certificate,
  type Committee,
  type Signed,
} from '@psephos/core'

export interface VoteView {
  readonly member: string
  readonly vote: 'commit' | 'abort'
  /** For a commit, the hash of the effects that the member saw. */
  readonly digest?: string
  /** For an abort, its kind: `policy` is the member's own opinion, and `neighbour` an objection to another transaction of its bundle. */
  readonly cause?: AbortReason
  readonly reason?: string
}

/** A certificate whose every signature has been checked. */
export interface CertificateView {
  /** `fast`: the votes alone decided, in one round trip. `slow`: the decision was then logged by a quorum. */
  readonly path: 'fast' | 'slow'
  readonly epoch: number
  /** The transaction's place in the serial order, in milliseconds since 1970. */
  readonly time: number
  /** The hash of the effects. A rejection has none. */
  readonly digest: string | undefined
  /** The members whose signatures prove the decision. */
  readonly signers: readonly string[]
  /** The votes that had arrived when it was decided, in the committee's order. */
  readonly votes: readonly VoteView[]
}

/** @param index The transaction's place in its bundle. */
export function viewCertificate(certificate: Certificate, committee: Committee, index = 0): CertificateView {
  const { attempt, digest, votes, logged } = certificate
  const byMember = <S extends Signed>(all: readonly S[]): [member: string, signed: S][] =>
    committee.members.flatMap(({ name, key }) =>
      all.filter(({ signature }) => signature.signer === key).map((signed): [string, S] => [name, signed]),
    )
  return {
    path: pathOf(certificate),
    epoch: committee.epoch,
    time: Math.floor(timeOf(attempt) / 1000),
    digest: digest ?? undefined,
    signers: byMember<Signed>(logged.length > 0 ? logged : votes).map(([member]) => member),
    votes: byMember(votes).map(([member, vote]) => {
      const statement = statementOn(vote, index)
      return statement.type === 'commit'
        ? { member, vote: 'commit', digest: statement.digest }
        : {
            member,
            vote: 'abort',
            cause: statement.reason,
            reason: statement.reason === 'neighbour' ? 'objected to another transaction' : statement.detail,
          }
    }),
  }
}

/** The members who voted against by their own policy, each with its reason. */
export function objectionsIn({ votes }: CertificateView): { member: string; reason: string }[] {
  return votes.flatMap(({ member, cause, reason = '' }) => (cause === 'policy' ? { member, reason } : []))
}

import type { Hash } from '../crypto/hash.js'
import { encode } from '../encoding/codec.js'
import type { Signed, Verifier } from '../signing/batch.js'
import type { Committee } from './committee.js'
import { isRuleMet, ruleCodec, ruleLength, type Rule } from './rule.js'

export type Vote = Signed<'commit' | 'abort'>

/** Commit with a digest, or with none abort. A strict commit is only ever shown with the votes that met its rule. */
export interface Decision {
  digest: Hash | null
  strict: boolean
}

export const ABORT: Decision = { digest: null, strict: false }

/** Commit votes that agree on both digest and rule. */
export interface VoteGroup {
  digest: Hash
  rule: Rule | null
  members: string[]
}

/** How much text their signers chose to put in these votes. */
export function votesLength(votes: readonly Vote[]): number {
  let length = 0
  for (const { statement } of votes)
    length += statement.type === 'commit' ? ruleLength(statement.rule) : statement.detail.length + statement.path.length
  return length
}

/** Whether it is a member's objection by its own policy. */
export function isRejection({ statement }: Vote): boolean {
  return statement.type === 'abort' && statement.reason === 'policy'
}

export function isSignedByMember(signed: Signed, committee: Committee, verifier: Verifier): boolean {
  const { signer, epoch } = signed.signature
  return epoch === committee.epoch && committee.memberOf(signer) !== undefined && verifier.isValid(signed)
}

/** Whether each statement is validly signed by a different member of the committee. */
export function areFromDistinctMembers(all: readonly Signed[], committee: Committee, verifier: Verifier): boolean {
  return (
    new Set(all.map(({ signature }) => signature.signer)).size === all.length &&
    all.every((signed) => isSignedByMember(signed, committee, verifier))
  )
}

/** What a set of votes on one attempt, by distinct members, allows (docs/protocol.md, "Quorums"). */
export class Tally {
  readonly groups: VoteGroup[] = []

  constructor(
    private readonly votes: readonly Vote[],
    private readonly committee: Committee,
  ) {
    for (const { statement, signature } of votes) {
      if (statement.type !== 'commit') continue
      const { digest, rule } = statement
      let group = this.groups.find((other) => other.digest === digest && isSameRule(other.rule, rule))
      if (!group) this.groups.push((group = { digest, rule, members: [] }))
      group.members.push(committee.memberOf(signature.signer)!.name)
    }
  }

  /** The group with a commit quorum. There is at most one. */
  get leading(): VoteGroup | undefined {
    return this.groups.find(({ members }) => members.length >= this.committee.quorums.commit)
  }

  /** The decision that the votes certify by themselves. */
  get fast(): Decision | undefined {
    const { n, fastAbort } = this.committee.quorums
    const group = this.leading
    if (group?.members.length === n && !group.rule) return { digest: group.digest, strict: false }
    return this.#against(() => true) >= fastAbort ? ABORT : undefined
  }

  /** The commit that may be logged. */
  get commit(): Decision | undefined {
    const group = this.leading
    if (!group || (group.rule && !isRuleMet(group.rule, new Set(group.members)))) return undefined
    return { digest: group.digest, strict: group.rule !== null }
  }

  justifies({ digest, strict }: Decision): boolean {
    // Strict votes never form a fast commit, so they count against it.
    if (digest === null) return !strict && this.#against(({ rule }) => !rule) >= this.committee.quorums.oneCorrect
    const { commit } = this
    return commit?.digest === digest && commit.strict === strict
  }

  /** The votes outside the largest group that counts: those against every digest. */
  #against(counts: (group: VoteGroup) => boolean): number {
    return this.votes.length - Math.max(0, ...this.groups.filter(counts).map(({ members }) => members.length))
  }
}

function isSameRule(a: Rule | null, b: Rule | null): boolean {
  return a === b || (a !== null && b !== null && encode(ruleCodec, a) === encode(ruleCodec, b))
}

import type { Hash } from '../crypto/hash.js'
import { encode } from '../encoding/codec.js'
import { spanOf } from '../ledger/attempt-id.js'
import type { Signed, Verifier } from '../signing/batch.js'
import { statementCodec, type StatementOf } from '../signing/statement.js'
import type { Committee } from './committee.js'
import { isRuleMet, type Rule } from './rule.js'
import { isStrict, statementOn, votesOf, type Vote } from './vote.js'

/** Commit with a digest, or with none abort. A strict commit is only ever shown with the votes that met its rule. */
export interface Decision {
  digest: Hash | null
  strict: boolean
}

export const ABORT: Decision = { digest: null, strict: false }

/** Commit votes that agree on both digest and rules. */
export interface VoteGroup {
  statement: StatementOf<'commit'>
  votes: Vote[]
  members: string[]
}

/** The rule on one intent, if it has one, and a vote of the group shows it. */
export function ruleOn({ votes }: VoteGroup, index = 0): Rule | null {
  for (const vote of votes) {
    const { rule } = statementOn(vote, index) as StatementOf<'commit'>
    if (rule) return rule
  }
  return null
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

/**
 * What a set of votes on one attempt, by distinct members, allows (docs/protocol.md, "Quorums"). Another shard's votes
 * are among them only as a whole commit quorum.
 */
export class Tally {
  readonly groups: VoteGroup[] = []

  private readonly votes: readonly Vote[]

  constructor(
    private readonly withGuests: readonly Vote[],
    private readonly committee: Committee,
  ) {
    this.votes = votesOf(withGuests)
    for (const vote of this.votes) {
      const { statement, signature } = vote
      if (statement.type !== 'commit') continue
      let group = this.groups.find((other) => isSameCommit(other.statement, statement))
      if (!group) this.groups.push((group = { statement, votes: [], members: [] }))
      group.votes.push(vote)
      group.members.push(committee.memberOf(signature.signer)!.name)
    }
  }

  /** The group with a commit quorum. There is at most one. */
  get leading(): VoteGroup | undefined {
    return this.groups.find(({ members }) => members.length >= this.committee.quorums.commit)
  }

  /** The decision that the votes certify by themselves. */
  get fast(): Decision | undefined {
    const { n, fastAbort, hasFastPath } = this.committee.quorums
    const group = this.leading
    if (hasFastPath && group?.members.length === n && !isStrict(group.statement))
      return { digest: group.statement.digest, strict: false }
    return this.#against(() => true) >= fastAbort ? ABORT : undefined
  }

  /** The commit that this shard's votes allow. */
  get commit(): Decision | undefined {
    const group = this.leading
    if (!group || !meetsRules(group)) return undefined
    return { digest: group.statement.digest, strict: isStrict(group.statement) }
  }

  /** The commit that may be logged: every guest must allow it too. */
  get agreed(): Decision | undefined {
    const { commit, withGuests } = this
    if (!commit?.strict) return commit
    const [, ...guests] = spanOf(this.leading!.statement.attempt)
    return guests.every(({ network }) => withGuests.some(({ shard }) => shard === network)) ? commit : undefined
  }

  justifies({ digest, strict }: Decision): boolean {
    if (digest === null) return !strict && this.#justifiesAbort
    const commit = this.agreed
    return commit?.digest === digest && commit.strict === strict
  }

  /** A decision that the votes justify, commit first. */
  get justified(): Decision | undefined {
    return this.agreed ?? (this.#justifiesAbort ? ABORT : undefined)
  }

  get #justifiesAbort(): boolean {
    const { oneCorrect, live, hasFastPath } = this.committee.quorums
    // Strict votes never form a fast commit, so they count against it.
    if (this.#against(({ statement }) => !isStrict(statement)) >= oneCorrect) return true
    // No more votes can be waited for, and there is no fast commit that an abort could contradict.
    return !hasFastPath && this.votes.length >= live && !this.commit
  }

  /** The votes outside the largest group that counts: those against every digest. */
  #against(counts: (group: VoteGroup) => boolean): number {
    return this.votes.length - Math.max(0, ...this.groups.filter(counts).map(({ members }) => members.length))
  }
}

function isSameCommit(a: StatementOf<'commit'>, b: StatementOf<'commit'>): boolean {
  return (
    a.digest === b.digest && (!(isStrict(a) || isStrict(b)) || encode(statementCodec, a) === encode(statementCodec, b))
  )
}

/** A rule that no vote shows is not met. */
function meetsRules(group: VoteGroup): boolean {
  const { statement, members } = group
  const rules = [
    ...(statement.rule ? [statement.rule] : []),
    ...(statement.named ?? []).map(([index]) => ruleOn(group, index)),
  ]
  const approving = new Set(members)
  return rules.every((rule) => rule && isRuleMet(rule, approving))
}

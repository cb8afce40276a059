import {
  decode,
  isRuleMet,
  Malformed,
  membersNamedBy,
  outcomeCodec,
  ruleOn,
  statementOn,
  Tally,
  type AbortReason,
  type Committee,
  type Outcome,
  type StatementOf,
  type Vote,
} from '@psephos/core'
import { decodeExcess, type Excess } from '../admission/quota.js'

export interface Dissent {
  member: string
  reason: string
}

/** Enough members giving one of these alike shows that no retry would fare better. */
const FINAL_REASONS = ['unauthorized', 'invalid', 'limit', 'stale', 'unlinked', 'failed'] as const

/** Why an attempt aborted, as far as the votes prove it. */
export type AbortCause =
  | { type: 'rejected'; reasons: Dissent[] }
  | { type: 'inadmissible'; code: (typeof FINAL_REASONS)[number]; message: string; path: string }
  | { type: 'duplicate'; id: string }
  | { type: 'rate-limited'; excess: Excess }
  /** Another attempt may fare better. */
  | {
      type: 'retry'
      overtaken: boolean
      contendedKey: string | undefined
      silent: string[]
      impasse?: Impasse | undefined
      isUnheard?: boolean
    }

/** Too few objected to block the call by themselves, and those who were silent could have made up a commit quorum. */
export interface Impasse {
  /** By the members' own policies. */
  reasons: Dissent[]
  silent: string[]
}

/** @param index The transaction's place in its bundle. */
export function dissentOf(votes: readonly Vote[], committee: Committee, index = 0): Dissent[] {
  return committee.members.flatMap(({ name, key }) => {
    const vote = votes.find(({ signature }) => signature.signer === key)
    const statement = vote && statementOn(vote, index)
    return statement?.type === 'abort' && statement.reason === 'policy'
      ? [{ member: name, reason: statement.detail }]
      : []
  })
}

/** The outcome in a `failed` vote. One shard's members, however faulty, must not crash a driver that serves others. */
export function failureIn(detail: string): Extract<Outcome, { type: 'failed' }> {
  try {
    const outcome = decode(outcomeCodec, detail)
    if (outcome.type === 'failed') return outcome
  } catch (error) {
    if (!(error instanceof Malformed)) throw error
  }
  return { type: 'failed', kind: 'contract', reason: 'FAILED', message: 'the members gave no cause', data: 'null' }
}

export function isConflict({ statement }: Vote): boolean {
  return statement.type === 'abort' && statement.reason === 'conflict'
}

export function explainAbort(votes: readonly Vote[], committee: Committee, index = 0): AbortCause {
  const { commit, blocking, oneCorrect } = committee.quorums
  const aborts = votes.map((vote) => statementOn(vote, index)).filter((statement) => statement.type === 'abort')
  const agreed = (reasons: readonly AbortReason[], atLeast: number): StatementOf<'abort'> | undefined =>
    aborts.find(
      ({ reason, detail }) =>
        reasons.includes(reason) &&
        aborts.filter((other) => other.reason === reason && other.detail === detail).length >= atLeast,
    )

  const duplicate = agreed(['duplicate'], oneCorrect)
  if (duplicate) return { type: 'duplicate', id: duplicate.detail }
  const refusal = agreed(FINAL_REASONS, Math.max(blocking, oneCorrect))
  if (refusal)
    return { type: 'inadmissible', code: refusal.reason as 'invalid', message: refusal.detail, path: refusal.path }

  const reasons = dissentOf(votes, committee, index)
  // A rule is believed once a correct replica has signed it.
  const { groups } = new Tally(votes, committee)
  const believed = groups.find(({ members }) => members.length >= oneCorrect)
  const rule = believed && ruleOn(believed, index)
  const willing = new Set(committee.members.map(({ name }) => name))
  for (const { member } of reasons) willing.delete(member)
  if (reasons.length >= blocking || (rule && reasons.length > 0 && !isRuleMet(rule, willing)))
    return { type: 'rejected', reasons }

  const excesses = aborts.flatMap(({ reason, detail }) => (reason === 'rate' && decodeExcess(detail)) || [])
  if (excesses.length >= oneCorrect) {
    // The (f+1)-th strictest is no stricter than some correct member's.
    const retryAfterMs = excesses.map((one) => one.retryAfterMs).sort((a, b) => b - a)[oneCorrect - 1]!
    const perSecond = excesses.map((one) => one.perSecond).sort((a, b) => a - b)[oneCorrect - 1]!
    return { type: 'rate-limited', excess: { retryAfterMs, perSecond } }
  }

  const answered = votes.filter(
    ({ statement }) => statement.type === 'commit' || statement.reason !== 'late' || statement.path !== '',
  )
  const heard = new Set(answered.map(({ signature }) => committee.memberOf(signature.signer)!.name))
  const needsSilent = rule && !isRuleMet(rule, new Set([...willing].filter((name) => heard.has(name))))
  const unheard = committee.members.map(({ name }) => name).filter((name) => !heard.has(name))
  const isImpasse = groups.some(
    ({ members: { length } }) => length < Math.min(commit, heard.size) && length + unheard.length >= commit,
  )
  return {
    type: 'retry',
    impasse: isImpasse ? { reasons, silent: unheard } : undefined,
    overtaken: votes.some(isConflict),
    ...(agreed(['unheard'], oneCorrect) && { isUnheard: true }),
    contendedKey: aborts.find(({ reason, path }) => (reason === 'conflict' || reason === 'late') && path)?.path,
    silent: needsSilent ? membersNamedBy(rule).filter((name) => !heard.has(name)) : [],
  }
}

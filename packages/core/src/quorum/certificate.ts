import { encode, hash32, list, nullable, record, type Infer } from '../encoding/codec.js'
import { attemptIdCodec, type AttemptId } from '../ledger/attempt-id.js'
import { LIMITS } from '../limits.js'
import type { Signed, Verifier } from '../signing/batch.js'
import { signed } from '../signing/envelope.js'
import { statementCodec } from '../signing/statement.js'
import type { Committee } from './committee.js'
import { isRuleMet, type Rule } from './rule.js'
import { areFromDistinctMembers, isSignedByMember, Tally, type Decision } from './tally.js'
import { votesCodec, type Vote } from './vote.js'

export const certificateCodec = record({
  attempt: attemptIdCodec,
  /** Null for an abort. */
  digest: nullable(hash32),
  /** The votes that whoever finished the attempt saw, dissent included. On the fast path they are the proof. */
  votes: votesCodec,
  /** On the slow path, the acknowledgements of the logged decision. */
  logged: list(signed('logged'), LIMITS.members),
})
export type Certificate = Infer<typeof certificateCodec>

export function pathOf(certificate: Certificate): 'fast' | 'slow' {
  return certificate.logged.length === 0 ? 'fast' : 'slow'
}

/** Whether statements are all on one attempt, and each validly signed by a different member. */
export function areOnAttempt(
  attempt: AttemptId,
  all: readonly Signed<'commit' | 'abort' | 'logged' | 'unlocked' | 'prepare'>[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  return all.every(({ statement }) => statement.attempt === attempt) && areFromDistinctMembers(all, committee, verifier)
}

export function isJustified(
  attempt: AttemptId,
  decision: Decision,
  votes: readonly Vote[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  return areOnAttempt(attempt, votes, committee, verifier) && new Tally(votes, committee).justifies(decision)
}

/**
 * The one check of a certificate, for nodes, clients, the explorer and audits alike.
 * @param own For a receipt, which shows one intent's rule. Those who logged the commit vouch for the other rules.
 */
export function isCertificateValid(
  certificate: Certificate,
  committee: Committee,
  verifier: Verifier,
  own?: { rule: Rule | null },
): boolean {
  const { attempt, digest, votes, logged } = certificate
  if (!areOnAttempt(attempt, votes, committee, verifier)) return false
  if (logged.length === 0) return new Tally(votes, committee).fast?.digest === digest
  const first = logged[0]!.statement
  const areRulesMet = (tally: Tally): boolean =>
    own
      ? tally.leading?.statement.digest === digest && (!own.rule || isRuleMet(own.rule, new Set(tally.leading.members)))
      : tally.justifies(first)
  return (
    first.digest === digest &&
    logged.length >= committee.quorums.live &&
    logged.every(({ statement }) => isSameLogEntry(statement, first)) &&
    areOnAttempt(attempt, logged, committee, verifier) &&
    (!first.strict || areRulesMet(new Tally(votes, committee)))
  )
}

export function isSameLogEntry(a: Decision & { view: number }, b: Decision & { view: number }): boolean {
  return a.digest === b.digest && a.strict === b.strict && a.view === b.view
}

export const equivocationCodec = record({ first: signed('commit', 'abort'), second: signed('commit', 'abort') })
/** Two different votes by one member on one attempt: proof of misbehaviour that anyone can check. */
export type Equivocation = Infer<typeof equivocationCodec>

export function isEquivocation({ first, second }: Equivocation, committee: Committee, verifier: Verifier): boolean {
  return (
    first.signature.signer === second.signature.signer &&
    first.statement.attempt === second.statement.attempt &&
    encode(statementCodec, first.statement) !== encode(statementCodec, second.statement) &&
    isSignedByMember(first, committee, verifier) &&
    isSignedByMember(second, committee, verifier)
  )
}

import type { Hex } from '../crypto/hash.js'
import { encode, hash32, list, nullable, optional, record, type Infer } from '../encoding/codec.js'
import { attemptIdCodec, epochIn, isHome, isSpanning, mayBeOf, spanOf, type AttemptId } from '../ledger/attempt-id.js'
import { LIMITS } from '../limits.js'
import type { Signed, Verifier } from '../signing/batch.js'
import { signed } from '../signing/envelope.js'
import { statementCodec } from '../signing/statement.js'
import { Committee } from './committee.js'
import { isRuleMet, type Rule } from './rule.js'
import { areFromDistinctMembers, isSignedByMember, Tally, type Decision } from './tally.js'
import { voteAbroad, votesCodec, votesLength, votesOf, type Vote } from './vote.js'

const foreignCodec = record({
  /** At home, each guest's commit quorum. In a guest, the votes of a fast abort at home. */
  votes: votesCodec,
  /** In a guest, home's acknowledgements, or f+1 of its members' word once it is sealed past the attempt. */
  word: list(signed('logged', 'ended'), LIMITS.members),
})

export const certificateCodec = record({
  attempt: attemptIdCodec,
  /** Null for an abort. */
  digest: nullable(hash32),
  /** The votes that whoever finished the attempt saw, dissent included. On the fast path they are the proof. */
  votes: votesCodec,
  /** On the slow path, the acknowledgements of the logged decision. */
  logged: list(signed('logged'), LIMITS.members),
  /** What other shards have signed. The fields above are always this shard's own. */
  foreign: optional(foreignCodec),
})
export type Certificate = Infer<typeof certificateCodec>

export function pathOf(certificate: Certificate): 'fast' | 'slow' {
  return certificate.logged.length > 0 || certificate.foreign?.word.length ? 'slow' : 'fast'
}

/** The epoch of this shard that it claims to be of. */
export function epochOf({ attempt, logged, votes }: Certificate, network: Hex): number | undefined {
  return isSpanning(attempt) ? epochIn(attempt, network) : (logged[0] ?? votes[0])?.signature.epoch
}

/** All the votes that it holds, of any shard. */
export function votesIn({ votes, foreign }: Certificate): readonly Vote[] {
  return foreign ? [...votes, ...foreign.votes] : votes
}

/** What home's certificate is in one guest. It shows nothing of the other guests, nor any reason or rule of home's. */
export function certificateFor(guest: Hex, { attempt, digest, votes, logged, foreign }: Certificate): Certificate {
  const own = votesOf(foreign?.votes ?? [], guest)
  const statement = own[0]?.statement
  const home = spanOf(attempt)[0]!.network
  return {
    attempt,
    digest: statement?.type === 'commit' ? statement.digest : digest,
    votes: own,
    logged: [],
    foreign: { votes: logged.length > 0 ? [] : votes.map((vote) => voteAbroad(vote, home, false)), word: logged },
  }
}

/** Whether statements are all on one attempt, and each validly signed by a different member. */
export function areOnAttempt(
  attempt: AttemptId,
  all: readonly Signed<'commit' | 'abort' | 'logged' | 'unlocked' | 'prepare' | 'ended'>[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  return all.every(({ statement }) => statement.attempt === attempt) && areFromDistinctMembers(all, committee, verifier)
}

/**
 * Whether each is genuine, and those of any other shard are a guest's whole commit quorum. That brings its committee,
 * so replicas at home judge it alike, whatever that guest has told each of its epochs.
 */
export function areVotesValid(
  attempt: AttemptId,
  votes: readonly Vote[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  const own = votesOf(votes)
  if (!areOnAttempt(attempt, own, committee, verifier)) return false
  let unchecked = votes.length - own.length
  if (unchecked === 0) return true
  for (const { network, epoch, committee: named } of spanOf(attempt).slice(1)) {
    const [first, ...rest] = votes.filter(({ shard }) => shard === network)
    if (!first) continue
    if (!first.roster || rest.some(({ roster }) => roster)) return false
    const theirs = new Committee(epoch, first.roster.members, first.roster.faults)
    const quorum = votesOf(votes, network)
    unchecked -= quorum.length
    if (theirs.hash !== named || first.roster.members.some(({ addresses }) => addresses.length > 0)) return false
    const theirVerifier = verifier.shards.get(network)?.verifier ?? verifier.forShard(network)
    if (!areOnAttempt(attempt, quorum, theirs, theirVerifier) || !isWholeQuorum(quorum, theirs)) return false
  }
  return unchecked === 0
}

function isWholeQuorum(votes: readonly Vote[], committee: Committee): boolean {
  const { commit, leading } = new Tally(votes, committee)
  return commit !== undefined && leading!.votes.length === votes.length && votesLength(votes) <= LIMITS.guestVotesLength
}

/** A guest's commit quorum as it travels to home, if these votes hold one. Its rules stand in it once. */
export function quorumAbroad(votes: readonly Vote[], committee: Committee, guest: Hex): Vote[] | undefined {
  const leading = new Tally(votes, committee).leading?.votes ?? []
  const [first, ...rest] = leading.toSorted((a, b) => (b.notes?.length ?? 0) - (a.notes?.length ?? 0))
  if (!first) return undefined
  const quorum = [
    { ...voteAbroad(first, guest, true), roster: committee.roster },
    ...rest.map((vote) => voteAbroad(vote, guest, false)),
  ]
  return isWholeQuorum(votesOf(quorum, guest), committee) ? quorum : undefined
}

export function isJustified(
  attempt: AttemptId,
  decision: Decision,
  votes: readonly Vote[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  return areVotesValid(attempt, votes, committee, verifier) && new Tally(votes, committee).justifies(decision)
}

/**
 * The one check of a certificate, for nodes, clients, the explorer and audits alike.
 * @param own For a receipt, which shows one intent's rule. Those who logged the commit vouch for the other rules.
 * @param isSealed It is in a sealed block, which vouches for home's word if that committee is not known here.
 */
export function isCertificateValid(
  certificate: Certificate,
  committee: Committee,
  verifier: Verifier,
  own?: { rule: Rule | null },
  isSealed = false,
): boolean {
  const { attempt, digest, votes, logged, foreign } = certificate
  if (!mayBeOf(attempt, verifier.network, committee.epoch) || votesOf(votes) !== votes) return false
  if (!areOnAttempt(attempt, votes, committee, verifier)) return false
  if (logged.length === 0 && !foreign) return new Tally(votes, committee).fast?.digest === digest
  const areRulesMet = (tally: Tally): boolean =>
    own
      ? tally.leading?.statement.digest === digest && (!own.rule || isRuleMet(own.rule, new Set(tally.leading.members)))
      : tally.commit?.digest === digest && tally.commit.strict
  if (!isHome(attempt, verifier.network)) {
    // Whatever home says, a guest commits nothing that it did not vote for.
    const isVotedFor = digest === null || areRulesMet(new Tally(votes, committee))
    return logged.length === 0 && isVotedFor && isWordOfHome(certificate, verifier, isSealed)
  }
  if (!isLogged(attempt, logged, committee, verifier)) return false
  const first = logged[0]!.statement
  const needsGuests = digest !== null && isSpanning(attempt) && !own
  return (
    first.digest === digest &&
    (!first.strict || areRulesMet(new Tally(votes, committee))) &&
    (needsGuests ? hasGuestsQuorums(certificate, committee, verifier) : !foreign)
  )
}

function isLogged(
  attempt: AttemptId,
  all: readonly Signed<'logged' | 'ended'>[],
  committee: Committee,
  verifier: Verifier,
): boolean {
  const first = all[0]?.statement
  return (
    first?.type === 'logged' &&
    all.length >= committee.quorums.live &&
    all.every(({ statement }) => statement.type === 'logged' && isSameLogEntry(statement, first)) &&
    areOnAttempt(attempt, all, committee, verifier)
  )
}

/** Home needs them only to hand on: a guest may have no other copy. */
function hasGuestsQuorums(certificate: Certificate, committee: Committee, verifier: Verifier): boolean {
  const { attempt, foreign } = certificate
  const votes = votesIn(certificate)
  return (
    foreign?.word.length === 0 &&
    foreign.votes.every(({ shard }) => shard) &&
    areVotesValid(attempt, votes, committee, verifier) &&
    new Tally(votes, committee).agreed !== undefined
  )
}

/** Whether a guest's certificate shows that home came to the same end. */
function isWordOfHome({ attempt, digest, foreign }: Certificate, verifier: Verifier, isSealed: boolean): boolean {
  const { votes, word } = foreign!
  const { network, epoch } = spanOf(attempt)[0]!
  const [first] = word
  const isCommitted = digest !== null
  const home = verifier.shards.get(network)
  // Once an attempt is sealed past, any later committee can tell how it ended.
  const committee = home?.committeeOf(
    first?.statement.type === 'ended' ? Math.max(first.signature.epoch, epoch) : epoch,
  )
  if (votes.some(({ roster }) => roster)) return false
  if (!home || !committee) return isSealed
  if (!first) {
    const theirs = votesOf(votes, network)
    const isGenuine = theirs.length === votes.length && areOnAttempt(attempt, theirs, committee, home.verifier)
    return !isCommitted && isGenuine && new Tally(theirs, committee).fast?.digest === null
  }
  if (votes.length > 0) return false
  if (first.statement.type === 'logged')
    return isCommitted === (first.statement.digest !== null) && isLogged(attempt, word, committee, home.verifier)
  return (
    word.length >= committee.quorums.oneCorrect &&
    word.every(({ statement }) => statement.type === 'ended' && statement.isCommitted === isCommitted) &&
    areOnAttempt(attempt, word, committee, home.verifier)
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

/** Checks what a spanning attempt's certificate holds of its other shards. */
import {
  areOnAttempt,
  Committee,
  decodeEnvelope,
  Epochs,
  hashGenesis,
  isCertificateValid,
  isHome,
  spanOf,
  Tally,
  Verifier,
  votesCodec,
  votesOf,
  type Certificate,
  type Genesis,
  type Hex,
  type Rule,
  type SealedHeader,
  type Vote,
} from '@psephos/core'
import { ballotOf, type Ballot, type SpanEvidence } from '@psephos/node/explorer-api'
import { decodeOrigin } from '@psephos/protocol/shards'

/** What another shard has signed. `ended` is its word, once it was sealed past the attempt, on how that ended. */
export type Signatures = { shard: Hex } & (
  | { type: 'votes'; ballot: Ballot }
  | { type: 'logged' | 'ended'; committee: Committee; signers: Hex[]; isCommitted: boolean }
)

export function demand(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new Error(problem)
}

export function epochsOf(genesis: Genesis, changes: readonly SealedHeader[]): Epochs {
  const epochs = new Epochs(genesis, new Verifier(hashGenesis(genesis)))
  for (const change of changes) epochs.follow(change)
  return epochs
}

/** Home's origin counts for the hash of its own genesis, so the node cannot pass another shard off as home. */
export function withHome(genesis: Genesis, changes: readonly SealedHeader[], { homeOrigin }: SpanEvidence): Epochs {
  const epochs = epochsOf(genesis, changes)
  if (homeOrigin === undefined) return epochs
  const origin = decodeOrigin(homeOrigin)
  const home = epochsOf(origin.genesis, origin.changes)
  epochs.verifier.shards.set(home.verifier.network, home)
  return epochs
}

/** Home's members have signed the attempt's id, which has the hash of each guest's committee. */
function guestsVotes(attempt: string, all: readonly Vote[], index: number): Signatures[] {
  const [, ...guests] = spanOf(attempt)
  return guests.map(({ network: shard, epoch, committee: named }): Signatures => {
    const votes = votesOf(all, shard)
    const roster = all.find((vote) => vote.shard === shard)?.roster
    const committee = roster && new Committee(epoch, roster.members, roster.faults)
    demand(committee?.hash === named, "another shard's members are not those that the attempt names")
    const isGenuine = areOnAttempt(attempt, votes, committee, new Verifier(shard))
    const digest = isGenuine && new Tally(votes, committee).leading?.statement.digest
    demand(digest, "another shard's votes are not a commit quorum of its members")
    return { shard, type: 'votes', ballot: ballotOf({ attempt, digest, votes, logged: [] }, committee, index) }
  })
}

function wordOfHome(
  certificate: Certificate,
  own: Committee,
  { verifier }: Epochs,
  opening?: { rule: Rule | null },
): Signatures[] {
  const { attempt, digest, foreign } = certificate
  const { network: shard, epoch } = spanOf(attempt)[0]!
  const [first] = foreign?.word ?? []
  const committee = verifier.shards.get(shard)?.committeeOf(Math.max(epoch, first?.signature.epoch ?? 0))
  if (!foreign || !committee) return []
  demand(isCertificateValid(certificate, own, verifier, opening), "its home's members did not sign this decision")
  if (!first) {
    const votes = votesOf(foreign.votes, shard)
    return [{ shard, type: 'votes', ballot: ballotOf({ attempt, digest, votes, logged: [] }, committee) }]
  }
  const signers = foreign.word.map(({ signature }) => signature.signer)
  return [{ shard, type: first.statement.type, committee, signers, isCommitted: digest !== null }]
}

/**
 * For a certificate that holds in this shard. It leaves home out if the node could not show that committee.
 * @param epochs What `withHome` gives.
 */
export function checkSignatures(
  certificate: Certificate,
  own: Committee,
  epochs: Epochs,
  { guestVotes }: SpanEvidence,
  receipt?: { opening: { rule: Rule | null }; position?: { index: number } | undefined },
): Signatures[] {
  if (!isHome(certificate.attempt, epochs.verifier.network))
    return wordOfHome(certificate, own, epochs, receipt?.opening)
  if (guestVotes === undefined) return []
  return guestsVotes(certificate.attempt, decodeEnvelope(votesCodec, guestVotes), receipt?.position?.index ?? 0)
}

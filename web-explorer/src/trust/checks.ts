/** Every check that earns the words "Verified in this browser". Each is made with the functions that nodes use. */
import {
  certificateCodec,
  decodeEnvelope,
  digestOf,
  hashGenesis,
  hashIntent,
  LIMITS,
  openEffects,
  seedOf,
  spanOf,
  timeOf,
  Committee,
  type Certificate,
  type Hex,
  type Infer,
  type Intent,
  type SealedHeader,
} from '@psephos/core'
import { ballotOf, type Ballot, type SpanEvidence, type TransactionDetail } from '@psephos/node/explorer-api'
import { explainAbort, type CommitEvidence } from '@psephos/protocol'
import { checkEvidence, proofCodec, readProof, type Proof, type ProofContents } from '@psephos/sdk/receipts/proof'
import { checkAbort } from '@psephos/sdk/receipts/rejection'
import type { Network } from './network.js'
import { checkSignatures, demand, withHome, type Signatures } from './span.js'

export type Check<T> = { holds: true; value: T } | { holds: false; problem: string }

export interface Proven {
  ballot: Ballot
  timeUs: number
  intent?: Intent
  inclusion?: CommitEvidence['inclusion']
  evidence?: CommitEvidence
  /** The genesis hashes of its shards, home first, if it has several. */
  span: Hex[]
  others?: Signatures[] | undefined
}

/** Whether it is of a commit, and holds fewer approvals than a commit needs. */
export function isShortOfVotes({ ballot: { digest, votes, needed } }: Proven): boolean {
  return digest !== null && votes.filter(({ mark }) => mark === 'approved').length < needed
}

function checked<T>(check: () => T): Check<T> {
  try {
    return { holds: true, value: check() }
  } catch (error) {
    return { holds: false, problem: (error as Error).message }
  }
}

function factsOf({ attempt }: Certificate): Pick<Proven, 'timeUs' | 'span'> {
  return { timeUs: timeOf(attempt), span: spanOf(attempt).map(({ network }) => network) }
}

function demandOwnNetwork({ pinned, genesisHash }: Network): void {
  demand((pinned ?? genesisHash) === genesisHash, 'this node is of another network than the one you pinned')
}

type Written = Infer<typeof proofCodec>

/** For evidence that has been checked. */
function provenBy({ genesis, changes, evidence }: Written): Proven & { evidence: CommitEvidence } {
  const { epoch, certificate, intent, position } = evidence.receipt
  const { nextMembers, nextFaults } = changes[epoch - 1]?.header ?? {
    nextMembers: genesis.members,
    nextFaults: genesis.faults,
  }
  const committee = new Committee(epoch, nextMembers!, nextFaults)
  const ballot = { ...ballotOf(certificate, committee, position?.index), rule: evidence.receipt.opening.rule }
  return { evidence, intent, ballot, ...factsOf(certificate), inclusion: evidence.inclusion }
}

export type OpenedProof = Proven & { receipt: ProofContents; evidence: CommitEvidence }

function openProof(proof: Proof, genesisHash: Hex): OpenedProof {
  return { receipt: readProof(proof, genesisHash), ...provenBy(decodeEnvelope(proofCodec, proof.evidence)) }
}

/** A proof for each shard that has its evidence in this one. If it is damaged, none: `readProof` says how. */
function partsOf(text: string): Map<Hex, Proof> {
  const parts = checked(() => {
    const whole = JSON.parse(text.trim()) as Proof
    return [whole.evidence, ...(whole.parts ?? []).slice(0, LIMITS.spanShards)].map((evidence): [Hex, Proof] => [
      hashGenesis(decodeEnvelope(proofCodec, evidence).genesis),
      { ...whole, evidence },
    ])
  })
  return new Map(parts.holds ? parts.value : [])
}

/** Gives the trusted shard's part, with all the parts. Its certificate vouches for the others' genesis hashes. */
export function checkProof(
  text: string,
  { pinned, genesisHash }: Network,
): Check<OpenedProof & { parts: OpenedProof[] }> {
  return checked(() => {
    const trusted = pinned ?? genesisHash
    const parts = partsOf(text)
    if (!parts.has(trusted)) readProof(text, trusted)
    demand(parts.has(trusted), 'the proof does not hold: it is damaged')
    const own = openProof(parts.get(trusted)!, trusted)
    const open = (shard: Hex) => (shard === trusted ? own : openProof(parts.get(shard)!, shard))
    return { ...own, parts: own.span.length > 0 ? own.span.filter((shard) => parts.has(shard)).map(open) : [own] }
  })
}

/** Until its block is sealed, a guest's part rests on home's signatures, which its proof gives no way to check. */
export function isProofWhole({ ballot, inclusion }: Proven): boolean {
  return !ballot.isByHome || Boolean(inclusion)
}

function openCommit(
  id: Hex,
  proof: Proof,
  span: SpanEvidence | undefined,
  network: Network,
): Proven & { evidence: CommitEvidence } {
  const trusted = network.pinned ?? network.genesisHash
  if (!span) {
    const opened = openProof(proof, trusted)
    demand(opened.receipt.id === id, 'the proof is of another transaction')
    return opened
  }
  const written = decodeEnvelope(proofCodec, proof.evidence)
  const { receipt } = written.evidence
  const epochs = withHome(written.genesis, written.changes, span)
  demand(epochs.verifier.network === trusted, 'the proof is from another network')
  // Or the committee that is shown might not be the one that was checked.
  demand(epochs.changes.length === written.changes.length, 'a change of membership is not sealed')
  demand(proof.id === id && checkEvidence(written.evidence, epochs) === id, 'the members did not sign this')
  const others = checkSignatures(receipt.certificate, epochs.committeeOf(receipt.epoch)!, epochs, span, receipt)
  return { ...provenBy(written), others }
}

function openAbort(id: Hex, { abort, intent, state, repeats, span }: TransactionDetail, network: Network): Proven {
  demandOwnNetwork(network)
  const { genesis, genesisHash } = network
  const epochs = span ? withHome(genesis, network.epochs.changes, span) : network.epochs
  const certificate = decodeEnvelope(certificateCodec, abort!)
  const committee = checkAbort(id, certificate, epochs)
  demand(committee, 'the members did not sign this as the end of an attempt of this transaction')
  demand(!intent || hashIntent(genesisHash, intent) === id, 'the calls shown are not those of this transaction')
  const cause = explainAbort(certificate.votes, committee)
  demand(state !== 'rejected' || (cause.type !== 'retry' && cause.type !== 'duplicate'), 'its votes do not reject it')
  demand(
    state !== 'repeat' || (cause.type === 'duplicate' && cause.id === repeats?.id),
    'its votes do not call it a repeat',
  )
  demand(['pending', 'applicable', 'dropped', 'rejected', 'repeat'].includes(state), 'nothing shows that it committed')
  const others = span && checkSignatures(certificate, committee, epochs, span)
  return { ballot: ballotOf(certificate, committee), ...factsOf(certificate), intent, others }
}

/** Undefined if the node has no certificate to show. `id` is the reader's, never the node's. */
export function checkDetail(id: Hex, detail: TransactionDetail, network: Network): Check<Proven> | undefined {
  const { commit, abort, span } = detail
  if (!commit) return abort ? checked(() => openAbort(id, detail, network)) : undefined
  return checked(() => {
    const opened = openCommit(id, commit.proof, span, network)
    if (!commit.state) return opened
    const { effects, previousSeed } = commit.state
    const { certificate, intent, opening, position } = opened.evidence.receipt
    const salt = position || intent.parts ? { nonce: intent.nonce, previousSeed } : undefined
    demand(
      digestOf(openEffects(seedOf(certificate.attempt, effects, salt), effects)) === digestOf(opening),
      'the effects shown are not those that members signed',
    )
    return opened
  })
}

export function checkBlock(height: number, block: SealedHeader, network: Network): Check<void> {
  return checked(() => {
    demandOwnNetwork(network)
    demand(block.header.height === height, 'the node sent another block')
    demand(network.epochs.isSealed(block), 'the members did not sign this header')
  })
}

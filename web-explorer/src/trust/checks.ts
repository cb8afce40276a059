/** Every check that earns the words "Verified in this browser". Each is made with the functions that nodes use. */
import {
  certificateCodec,
  decodeEnvelope,
  digestOf,
  hashIntent,
  openEffects,
  seedOf,
  timeOf,
  Committee,
  type Hex,
  type Intent,
  type SealedHeader,
} from '@psephos/core'
import { ballotOf, type Ballot, type TransactionDetail } from '@psephos/node/explorer-api'
import { explainAbort, type CommitEvidence } from '@psephos/protocol'
import { proofCodec, readProof, type Proof, type ProofContents } from '@psephos/sdk/receipts/proof'
import { checkAbort } from '@psephos/sdk/receipts/rejection'
import type { Network } from './network.js'

export type Check<T> = { holds: true; value: T } | { holds: false; problem: string }

export interface Proven {
  ballot: Ballot
  timeUs: number
  intent?: Intent
  inclusion?: CommitEvidence['inclusion']
  evidence?: CommitEvidence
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

function demand(holds: unknown, problem: string): asserts holds {
  if (!holds) throw new Error(problem)
}

function demandOwnNetwork({ pinned, genesisHash }: Network): void {
  demand((pinned ?? genesisHash) === genesisHash, 'this node is of another network than the one you pinned')
}

export type OpenedProof = Proven & { receipt: ProofContents; evidence: CommitEvidence }

function openProof(proof: Proof | string, { pinned, genesisHash }: Network): OpenedProof {
  const receipt = readProof(proof, pinned ?? genesisHash)
  const written = (typeof proof === 'string' ? (JSON.parse(proof.trim()) as Proof) : proof).evidence
  const { genesis, changes, evidence } = decodeEnvelope(proofCodec, written)
  const { epoch, certificate, intent, position } = evidence.receipt
  const { nextMembers, nextFaults } = changes[epoch - 1]?.header ?? {
    nextMembers: genesis.members,
    nextFaults: genesis.faults,
  }
  const committee = new Committee(epoch, nextMembers!, nextFaults)
  const ballot = { ...ballotOf(certificate, committee, position?.index), rule: evidence.receipt.opening.rule }
  return { receipt, evidence, intent, ballot, timeUs: timeOf(certificate.attempt), inclusion: evidence.inclusion }
}

export function checkProof(proof: string, network: Network): Check<OpenedProof> {
  return checked(() => openProof(proof, network))
}

function openAbort(id: Hex, { abort, intent, state, repeats }: TransactionDetail, network: Network): Proven {
  demandOwnNetwork(network)
  const { epochs, genesisHash } = network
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
  return { ballot: ballotOf(certificate, committee), timeUs: timeOf(certificate.attempt), intent }
}

/** Undefined if the node has no certificate to show. `id` is the reader's, never the node's. */
export function checkDetail(id: Hex, detail: TransactionDetail, network: Network): Check<Proven> | undefined {
  const { commit, abort } = detail
  if (!commit) return abort ? checked(() => openAbort(id, detail, network)) : undefined
  return checked(() => {
    const opened = openProof(commit.proof, network)
    demand(opened.receipt.id === id, 'the proof is of another transaction')
    if (!commit.state) return opened
    const { effects, previousSeed } = commit.state
    const { certificate, intent, opening, position } = opened.evidence.receipt
    const bundled = position && { nonce: intent.nonce, previousSeed }
    demand(
      digestOf(openEffects(seedOf(certificate.attempt, effects, bundled), effects)) === digestOf(opening),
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

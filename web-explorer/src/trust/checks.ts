/** Every check that earns the words "Verified in this browser". Each is made with the functions that nodes use. */
import {
  attemptIdOf,
  certificateCodec,
  decodeEnvelope,
  digestOf,
  hashIntent,
  isCertificateValid,
  openEffects,
  seedOf,
  timeOf,
  Committee,
  type Hex,
  type Intent,
  type SealedHeader,
} from '@psephos/core'
import { ballotOf, type Ballot, type TransactionDetail } from '@psephos/node/explorer-api'
import type { CommitEvidence } from '@psephos/protocol'
import { proofCodec, readProof, type Proof, type ProofContents } from '@psephos/sdk/receipts/proof'
import type { Network } from './network.js'

export type Check<T> = { holds: true; value: T } | { holds: false; problem: string }

export interface Proven {
  ballot: Ballot
  timeUs: number
  intent?: Intent
  inclusion?: CommitEvidence['inclusion']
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
  const written = (typeof proof === 'string' ? (JSON.parse(proof) as Proof) : proof).evidence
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

function openRejection(id: Hex, { rejection, intent }: TransactionDetail, network: Network): Proven {
  demandOwnNetwork(network)
  const { epochs, genesisHash } = network
  const certificate = decodeEnvelope(certificateCodec, rejection!)
  const committee = epochs.committeeOf(certificate.votes[0]?.signature.epoch ?? -1)
  const timeUs = timeOf(certificate.attempt)
  demand(committee && isCertificateValid(certificate, committee, epochs.verifier), 'the members did not sign this')
  demand(
    certificate.digest === null && certificate.attempt === attemptIdOf(id, committee.epoch, timeUs),
    'the certificate does not reject this transaction',
  )
  demand(!intent || hashIntent(genesisHash, intent) === id, 'the calls shown are not those of this transaction')
  return { ballot: ballotOf(certificate, committee), timeUs, intent }
}

/** Undefined if the node has no certificate to show. `id` is the reader's, never the node's. */
export function checkDetail(id: Hex, detail: TransactionDetail, network: Network): Check<Proven> | undefined {
  const { commit, rejection } = detail
  if (!commit)
    return rejection && detail.state === 'rejected' ? checked(() => openRejection(id, detail, network)) : undefined
  return checked(() => {
    const opened = openProof(commit.proof, network)
    const { certificate, intent, opening, position } = opened.evidence.receipt
    const bundled = position && { nonce: intent.nonce, previousSeed: commit.previousSeed }
    demand(opened.receipt.id === id, 'the proof is of another transaction')
    demand(
      digestOf(openEffects(seedOf(certificate.attempt, commit.effects, bundled), commit.effects)) === digestOf(opening),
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

import {
  checkReceipt,
  codec,
  decodeEnvelope,
  encodeEnvelope,
  Epochs,
  genesisCodec,
  hashEntry,
  hashEvent,
  hashEventList,
  hashGenesis,
  LIMITS,
  Malformed,
  MerkleTree,
  sealedHeaderCodec,
  Tally,
  Verifier,
  type Call,
  type Genesis,
  type Hex,
  type Infer,
} from '@psephos/core'
import { decodeValue } from '@psephos/core/values'
import { evidenceCodec, type CommitEvidence } from '@psephos/protocol'
import type { PreparedCall } from '../calls/types.js'
import { invalidArgument, PsephosError } from '../error.js'
import { viewCertificate, type CertificateView } from './certificate.js'
import { errorOfOutcome, viewOutcome, type OutcomeView } from './outcome.js'

/** Plain JSON, to store or to hand to anyone. Believe only what `verifyReceipt` reads from it. */
export interface Proof {
  readonly format: 'psephos-proof'
  /** One of version 1 is read as a bundle of one. */
  readonly version: 1 | 2
  readonly id: string
  readonly evidence: string
  /** For a spanning transaction, the evidence of each other shard that showed its part. */
  readonly parts?: readonly string[]
  /** The shards whose parts it lacks because they could not answer, if any. No one signs this. */
  readonly unreached?: readonly string[]
}

export type ProofContents = OutcomeView & {
  readonly id: string
  /** The network whose members signed it. */
  readonly genesisHash: string
  /** The public key that signed the calls, in hex. */
  readonly callerKey: string
  readonly calls: readonly PreparedCall[]
  /** The events that whoever took the proof could read. */
  readonly events: readonly { shard?: string; contract: string; name: string; data: unknown }[]
  readonly time: number
  /** Its block, if the proof shows one. */
  readonly height: number | undefined
  readonly certificate: CertificateView
}

type Returned = Extract<ProofContents, { outcome: 'returned' }>

/** One shard's part of a spanning transaction. It has committed, whether or not it is hidden. */
export type VerifiedPart =
  | (Returned & { readonly isHidden: false; readonly result: readonly unknown[] })
  /** The proof lacks it, or its genesis was not given. Its `calls` are there if they were disclosed. */
  | { readonly isHidden: true; readonly genesisHash: string; readonly calls?: readonly PreparedCall[] }

/** For a spanning transaction, `calls`, `result` and `events` are those of every part that is shown, and the rest is the first's. */
export type VerifiedReceipt = Returned & {
  /** Only for a spanning transaction. Home is first. */
  readonly parts?: readonly VerifiedPart[]
}

/** The genesis file, parsed or as text or bytes; or a profile; or just the genesis hash. */
export type GenesisSource = object | string | Uint8Array

export const proofCodec = codec.record({
  genesis: genesisCodec,
  changes: codec.list(sealedHeaderCodec),
  evidence: evidenceCodec,
})

/**
 * Gives the transaction id, if every part of the evidence holds.
 * @throws Malformed
 */
export function checkEvidence({ receipt, events, inclusion }: CommitEvidence, epochs: Epochs): Hex | undefined {
  // An inclusion that does not hold fails the whole, below.
  const id = checkReceipt(receipt, epochs, inclusion !== null)
  const hashes = events.map((part) => (part.type === 'shown' ? hashEvent(part.salt, part.event) : part.hash))
  if (id === undefined || hashEventList(hashes) !== receipt.opening.eventsPart) return undefined
  if (!inclusion) return id
  const { block, index, path } = inclusion
  const leaf = hashEntry(receipt.certificate.attempt, id, receipt.certificate.digest!)
  const isInBlock = MerkleTree.open(block.header.size, [index], [leaf], path).root === block.header.root
  return isInBlock && epochs.isSealed(block) ? id : undefined
}

/**
 * Whether it holds fewer votes for the commit than a commit needs. Those who logged the decision vouch for the votes,
 * so anyone can take some out, and a node that finished another's attempt may never have had them all.
 */
export function lacksVotes({ receipt: { certificate, epoch } }: CommitEvidence, epochs: Epochs): boolean {
  return new Tally(certificate.votes, epochs.committeeOf(epoch)!).leading?.statement.digest !== certificate.digest
}

export function proofOf(id: Hex, evidence: CommitEvidence, genesis: Genesis, epochs: Epochs): Proof {
  const changes = epochs.changes.slice(0, evidence.receipt.epoch)
  return {
    format: 'psephos-proof',
    version: 2,
    id,
    evidence: encodeEnvelope(proofCodec, { genesis, changes, evidence }),
  }
}

/** A file as it was read, or as it was parsed. */
function parsed(source: unknown): unknown {
  const text = ArrayBuffer.isView(source) ? new TextDecoder().decode(source as Uint8Array) : source
  if (typeof text !== 'string') return text
  return /^[0-9a-f]{64}$/i.test(text.trim()) ? { genesisHash: text.trim().toLowerCase() } : JSON.parse(text.trim())
}

function networkOf(source: GenesisSource): Hex {
  try {
    const file = parsed(source) as { genesisHash?: Hex; genesis?: Genesis }
    return file.genesisHash ?? hashGenesis(file.genesis ?? (file as Genesis))
  } catch {
    throw invalidArgument('genesis', "expected the genesis file's contents, a profile, or the genesis hash")
  }
}

function invalid(why: string): PsephosError {
  return new PsephosError('INVALID_PROOF', `the proof does not hold: ${why}`)
}

/**
 * Checks a proof with no network, following every change of membership from the genesis.
 * @param genesis One, or one for each shard. A part whose genesis is not given stays hidden.
 * @throws PsephosError `INVALID_PROOF`; or if what it proves is that the calls had no effect, the error that they threw
 */
export function verifyReceipt(
  proof: Proof | string | Uint8Array,
  genesis: GenesisSource | readonly GenesisSource[],
): VerifiedReceipt {
  const networks = [genesis].flat().map(networkOf)
  if (networks.length === 0) throw invalidArgument('genesis', 'expected one at least')
  return reading(proof, (whole) => {
    const { parts: others = [] } = whole
    if (!Array.isArray(others) || others.length >= LIMITS.spanShards) throw invalid('it is damaged')
    const given = [whole.evidence, ...others].map(opened).filter(({ network }) => networks.includes(network))
    // Whoever is shown a proof of payment must not take a failed one for it.
    const shown = given.map((part) => verify(whole, part, true) as Returned)
    if (!given[0]) throw invalid('it is from another network')
    const { parts: span } = given[0].evidence.receipt.intent
    if (!span) return shown[0]!
    const parts = span.map((part): VerifiedPart => {
      const genesisHash = part.type === 'own' ? given[0]!.network : part.shard
      const one = shown.find((one) => one.genesisHash === genesisHash)
      if (one) return { ...one, isHidden: false, result: one.result as unknown[] }
      return { genesisHash, isHidden: true, ...(part.type === 'shown' && { calls: viewCalls(part.calls) }) }
    })
    const seen = parts.filter((part) => !part.isHidden)
    return {
      ...shown.find(({ genesisHash }) => genesisHash === seen[0]!.genesisHash)!,
      calls: seen.flatMap(({ calls, genesisHash }) => calls.map((call) => ({ shard: genesisHash, ...call }))),
      result: seen.flatMap(({ result }) => result),
      events: seen.flatMap(({ events, genesisHash }) => events.map((event) => ({ shard: genesisHash, ...event }))),
      parts,
    }
  })
}

/** Checks a proof's `evidence` alone, as `verifyReceipt` does, and gives any outcome. */
export function readProof(proof: Proof | string | Uint8Array, genesis: GenesisSource): ProofContents {
  const network = networkOf(genesis)
  return reading(proof, (whole) => {
    const part = opened(whole.evidence)
    if (part.network !== network) throw invalid('it is from another network')
    return verify(whole, part, false)
  })
}

function reading<T>(proof: Proof | string | Uint8Array, read: (proof: Proof) => T): T {
  try {
    return read(checkFormat(Object(parsed(proof)) as Proof))
  } catch (error) {
    throw error instanceof Malformed || error instanceof SyntaxError ? invalid('it is damaged') : error
  }
}

function checkFormat(proof: Proof): Proof {
  if (proof.format !== 'psephos-proof') throw invalid('expected what ledger.proof gives')
  const { version } = proof
  if (Number.isInteger(version) && version > 2) throw invalid('a newer release of Psephos made it, so upgrade')
  if (version !== 1 && version !== 2) throw invalid('no release of Psephos writes its version, so it is damaged')
  return proof
}

type Opened = Infer<typeof proofCodec> & { network: Hex }

function opened(text: unknown): Opened {
  if (typeof text !== 'string') throw invalid('it is damaged')
  const part = decodeEnvelope(proofCodec, text)
  return { ...part, network: hashGenesis(part.genesis) }
}

function viewCalls(calls: readonly Call[]): PreparedCall[] {
  return calls.map((call) => ({ ...call, args: decodeValue(call.args) }))
}

/** `network` must be one that the reader gave. */
function verify(proof: Proof, { network, genesis, changes, evidence }: Opened, mustSucceed: boolean): ProofContents {
  const epochs = new Epochs(genesis, new Verifier(network))
  if (!changes.every((change) => epochs.follow(change))) throw invalid('a change of membership is not sealed')
  const id = checkEvidence(evidence, epochs)
  if (id === undefined || id !== proof.id) throw invalid('the members did not sign this')
  const { receipt, events, inclusion } = evidence
  // 0.1.0 handed out proofs with any votes. No one signs the version, so what is signed must be of that release too.
  const mayBeOld = proof.version === 1 && genesis.format === 1 && !receipt.position
  if (mustSucceed && !inclusion && !mayBeOld && lacksVotes(evidence, epochs))
    throw invalid('it has neither a commit quorum of votes nor a sealed block')
  const certificate = viewCertificate(receipt.certificate, epochs.committeeOf(receipt.epoch)!, receipt.position?.index)
  const { outcome } = receipt.opening
  if (mustSucceed && outcome.type !== 'returned') throw errorOfOutcome(outcome, { id, certificate })
  return {
    id,
    genesisHash: network,
    callerKey: receipt.intent.caller,
    calls: viewCalls(receipt.intent.calls),
    ...viewOutcome(outcome, receipt.intent.parts && true),
    events: events.flatMap((part) => {
      if (part.type !== 'shown') return []
      return { contract: part.event.contract, name: part.event.name, data: decodeValue(part.event.data) }
    }),
    time: certificate.time,
    height: inclusion?.block.header.height,
    certificate,
  }
}

import type { Hash, Hex } from '../crypto/hash.js'
import { MerkleTree } from '../crypto/merkle.js'
import { hash32, integer, list, Malformed, optional, record, type Infer } from '../encoding/codec.js'
import { certificateCodec, isCertificateValid, type Certificate } from '../quorum/certificate.js'
import { withNoteOn } from '../quorum/vote.js'
import { timeOf } from './attempt-id.js'
import { hashBundled, isIdOf, transactionIdsOf, type Attempt } from './attempt.js'
import { openingsOf, seedsOfRun, type Bundle, type Transaction } from './bundle.js'
import { digestOf, eventSalts, openingCodec, type Opening } from './effects.js'
import type { Epochs } from './epochs.js'
import { hashIntent, intentCodec } from './intent.js'

const positionCodec = record({ index: integer, size: integer, idPath: list(hash32, 32), digestPath: list(hash32, 32) })

export const commitReceiptCodec = record({
  intent: intentCodec,
  epoch: integer,
  opening: openingCodec,
  certificate: certificateCodec,
  /** Unless it was alone: its place in its bundle, and its paths to the roots of the ids and of the digests. */
  position: optional(positionCodec),
})
/** Proof that an intent committed with an outcome. It shows nothing else of the effects, and only hashes of its neighbours. */
export type CommitReceipt = Infer<typeof commitReceiptCodec>

/** The receipts of one committed attempt. Most are never shown to anyone, so paths are worked out on demand. */
export class Receipts {
  #trees: Record<'ids' | 'digests', MerkleTree> | undefined
  readonly #hasNotes: boolean

  constructor(
    private readonly network: Hex,
    private readonly attempt: Attempt,
    readonly openings: readonly Opening[],
    private readonly certificate: Certificate,
  ) {
    // At home the acknowledgements vouch for the guests' votes, which may show other callers' rules.
    if (certificate.foreign && certificate.logged.length > 0) this.certificate = { ...certificate, foreign: undefined }
    this.#hasNotes = certificate.votes.some(({ notes }) => notes)
  }

  at(index: number): CommitReceipt {
    const { intents, epoch } = this.attempt
    const whole = this.certificate
    const certificate = this.#hasNotes ? { ...whole, votes: whole.votes.map((vote) => withNoteOn(vote, index)) } : whole
    const position = intents.length > 1 ? new Position(this, index) : undefined
    return { intent: intents[index]!.intent, epoch, opening: this.openings[index]!, certificate, position }
  }

  pathOf(tree: 'ids' | 'digests', index: number): Hash[] {
    this.#trees ??= {
      ids: MerkleTree.of(transactionIdsOf(this.network, this.attempt).map(hashBundled)),
      digests: MerkleTree.of(this.openings.map(digestOf)),
    }
    return MerkleTree.prove([this.#trees[tree]], [index])
  }
}

class Position implements Infer<typeof positionCodec> {
  readonly #receipts: Receipts

  constructor(
    receipts: Receipts,
    readonly index: number,
  ) {
    this.#receipts = receipts
  }

  get size(): number {
    return this.#receipts.openings.length
  }

  get idPath(): Hash[] {
    return this.#receipts.pathOf('ids', this.index)
  }

  get digestPath(): Hash[] {
    return this.#receipts.pathOf('digests', this.index)
  }
}

/** Those who ask for one receipt of a bundle often ask for the rest. */
const opened = new WeakMap<Bundle, { seeds: Hash[]; receipts: Receipts }>()

function open({ network, bundle }: Transaction): { seeds: Hash[]; receipts: Receipts } {
  let known = opened.get(bundle)
  if (known) return known
  const seeds = seedsOfRun(bundle)
  opened.set(
    bundle,
    (known = { seeds, receipts: new Receipts(network, bundle.attempt, openingsOf(bundle, seeds), bundle.certificate) }),
  )
  return known
}

export function receiptOf(transaction: Transaction): CommitReceipt {
  return open(transaction).receipts.at(transaction.index)
}

export function previousSeedOf(transaction: Transaction): Hash | '' {
  return open(transaction).seeds[transaction.index - 1] ?? ''
}

export function eventSaltsOf(transaction: Transaction): Hash[] {
  return eventSalts(open(transaction).seeds[transaction.index]!, transaction.effects)
}

/**
 * Gives the transaction id, if the receipt holds.
 * @param isSealed It has been shown to be in a sealed block.
 */
export function checkReceipt(
  { intent, epoch, opening, certificate, position }: CommitReceipt,
  epochs: Epochs,
  isSealed = false,
): Hex | undefined {
  const { network } = epochs.verifier
  const id = hashIntent(network, intent)
  const committee = epochs.committeeOf(epoch)
  const rootOf = (leaf: Hash, path: readonly Hash[]): Hash =>
    MerkleTree.open(position!.size, [position!.index], [leaf], path).root
  try {
    const ids = position ? rootOf(hashBundled(id), position.idPath) : id
    const digest = position ? rootOf(digestOf(opening), position.digestPath) : digestOf(opening)
    const holds =
      committee !== undefined &&
      isIdOf(
        certificate.attempt,
        network,
        { intents: [{ intent }], epoch, timeUs: timeOf(certificate.attempt) },
        ids,
      ) &&
      certificate.digest === digest &&
      isCertificateValid(certificate, committee, epochs.verifier, opening, isSealed)
    return holds ? id : undefined
  } catch (error) {
    if (error instanceof Malformed) return undefined
    throw error
  }
}

import {
  checkAttempt,
  isBundleValid,
  ruleOn,
  transactionsOf,
  type Bundle,
  encode,
  hashEntry,
  hashHeader,
  idAfter,
  isCertificateValid,
  MerkleTree,
  ruleCodec,
  Tally,
  type Epochs,
  type Hash,
  type Header,
  type Hex,
  type SealedHeader,
  type Transaction,
} from '@psephos/core'
import { nextEpochAfter, type NextEpoch } from '../sealing/block.js'

/** The first thing that an audit finds wrong. */
export class Discrepancy extends Error {}

/** Checks all that one block claims, short of executing it, as its transactions come. It keeps only their hashes. */
export class BlockCheck {
  readonly header: Header
  readonly #leaves: Hash[] = []
  #lastAttempt: string
  #next: NextEpoch = { nextMembers: null, nextFaults: undefined }

  /** @param previous The block before it, if that is known. */
  constructor(
    block: SealedHeader,
    previous: { height: number; head: Hex; throughUs: number } | undefined,
    private readonly epochs: Epochs,
  ) {
    const { height, epoch, throughUs } = (this.header = block.header)
    this.#lastAttempt = idAfter(previous?.throughUs ?? 0)
    const ended = epochs.changes[epoch]?.header.height ?? Infinity
    if (!epochs.isSealed(block) || height > ended)
      throw new Discrepancy('its seal is not that of a quorum of its members')
    if (!previous) return
    if (height !== previous.height + 1) throw new Discrepancy(`it comes where block ${previous.height + 1} should`)
    if (this.header.previous !== previous.head || throughUs <= previous.throughUs) {
      throw new Discrepancy('it does not follow the block before it')
    }
  }

  get count(): number {
    return this.#leaves.length
  }

  /** Takes the block's next bundle, and gives its transactions. */
  add(bundle: Bundle): Transaction[] {
    const { attempt, certificate } = bundle
    const { epoch, throughUs, size } = this.header
    if (this.count + bundle.effects.length > size)
      throw new Discrepancy(`the block's header counts only ${size} transactions`)
    if (attempt.epoch !== epoch) throw new Discrepancy("it is not of the block's epoch")
    if (!isBundleValid(bundle, this.epochs)) throw new Discrepancy(this.#faultOf(bundle))
    if (certificate.attempt <= this.#lastAttempt || attempt.timeUs > throughUs) {
      throw new Discrepancy('its timestamp is out of order')
    }
    this.#lastAttempt = certificate.attempt
    const transactions = transactionsOf(this.epochs.verifier.network, [bundle])
    for (const { id, index, effects } of transactions) {
      if (this.#next.nextMembers) throw new Discrepancy("it is not of the block's epoch")
      if (effects.rule) {
        const tally = new Tally(certificate.votes, this.epochs.committeeOf(epoch)!)
        const signed = tally.commit?.digest === certificate.digest && ruleOn(tally.leading!, index)
        if (!signed || encode(ruleCodec, signed) !== encode(ruleCodec, effects.rule)) {
          throw new Discrepancy('its votes do not meet the quorum rule that its policies set')
        }
      }
      this.#leaves.push(hashEntry(certificate.attempt, id, certificate.digest!))
      this.#next = nextEpochAfter(effects)
    }
    return transactions
  }

  /** Gives the block's hash, if the transactions were exactly its own. */
  finish(): Hex {
    const { header, count } = this
    if (count < header.size) throw new Discrepancy(`it has ${count} of its ${header.size} transactions`)
    const head = hashHeader(header)
    if (hashHeader({ ...header, root: MerkleTree.of(this.#leaves).root, ...this.#next }) === head) return head
    throw new Discrepancy('its transactions are not those that were sealed')
  }

  #faultOf({ attempt, certificate }: Bundle): string {
    const { verifier } = this.epochs
    if (!checkAttempt(attempt, verifier)) return 'its calls are not what its caller and its driver signed'
    return isCertificateValid(certificate, this.epochs.committeeOf(attempt.epoch)!, verifier)
      ? 'its effects are not those that the members voted for'
      : 'its certificate is not signed by a quorum of the members'
  }
}

import { Committee } from '../quorum/committee.js'
import type { Verifier } from '../signing/batch.js'
import { isSealedBy, type SealedHeader } from './block.js'
import type { Genesis } from './genesis.js'

/** Every committee so far, each vouched for by the one before it, from the genesis. */
export class Epochs {
  /** The last block of each epoch that has ended. */
  readonly changes: SealedHeader[] = []
  readonly #committees: Committee[]

  constructor(
    genesis: Genesis,
    readonly verifier: Verifier,
  ) {
    this.#committees = [new Committee(0, genesis.members)]
  }

  get current(): Committee {
    return this.#committees.at(-1)!
  }

  committeeOf(epoch: number): Committee | undefined {
    return this.#committees[epoch]
  }

  /** Moves to the next epoch, if this is the current committee's last block. */
  follow(change: SealedHeader): boolean {
    const { nextMembers } = change.header
    if (!nextMembers || !isSealedBy(change, this.current, this.verifier)) return false
    this.changes.push(change)
    this.#committees.push(new Committee(this.changes.length, nextMembers))
    return true
  }

  isSealed(block: SealedHeader): boolean {
    const committee = this.committeeOf(block.header.epoch)
    return committee !== undefined && isSealedBy(block, committee, this.verifier)
  }
}

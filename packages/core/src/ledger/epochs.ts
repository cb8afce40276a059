import type { Hex } from '../crypto/hash.js'
import { Committee } from '../quorum/committee.js'
import { mayState } from '../quorum/quorums.js'
import type { Verifier } from '../signing/batch.js'
import { hashHeader, isSealedBy, type SealedHeader } from './block.js'
import type { Genesis } from './genesis.js'

/** Names an epoch after the first, in one history alone. */
export interface EpochMark {
  number: number
  /** The hash of the header that named its committee. */
  header: Hex
}

/** Every committee so far, each vouched for by the one before it, from the genesis. */
export class Epochs {
  /** The last block of each epoch that has ended. */
  readonly changes: SealedHeader[] = []
  readonly #committees: Committee[]

  constructor(
    genesis: Genesis,
    readonly verifier: Verifier,
    /** An epoch that the history is known to hold. */
    private readonly known?: EpochMark,
  ) {
    this.#committees = [new Committee(0, genesis.members, genesis.faults)]
  }

  get current(): Committee {
    return this.#committees.at(-1)!
  }

  /** Undefined in the first epoch, which the genesis names. */
  get mark(): EpochMark | undefined {
    const last = this.changes.at(-1)
    return last && { number: this.changes.length, header: hashHeader(last.header) }
  }

  get isUpToMark(): boolean {
    return this.changes.length >= (this.known?.number ?? 0)
  }

  committeeOf(epoch: number): Committee | undefined {
    return this.#committees[epoch]
  }

  /** Moves to the next epoch, if this is the current committee's last block. */
  follow(change: SealedHeader): boolean {
    const { nextMembers, nextFaults } = change.header
    if (!nextMembers || !isSealedBy(change, this.current, this.verifier)) return false
    // Another shard's members may sign anything.
    if (nextFaults && !mayState(nextMembers.length, nextFaults)) return false
    if (this.changes.length + 1 === this.known?.number && hashHeader(change.header) !== this.known.header) return false
    this.changes.push(change)
    this.#committees.push(new Committee(this.changes.length, nextMembers, nextFaults))
    return true
  }

  isSealed(block: SealedHeader): boolean {
    const committee = this.committeeOf(block.header.epoch)
    return committee !== undefined && isSealedBy(block, committee, this.verifier)
  }
}

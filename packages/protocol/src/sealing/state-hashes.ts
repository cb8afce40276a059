import type { Hex } from '@psephos/core'
import type { Context } from '../context.js'
import type { Storage } from '../storage/storage.js'
import type { Archive } from '../storage/archive.js'
import { differenceOf } from '../storage/checksums.js'
import type { MessageOf } from '../wire/messages.js'

/** A member that is further behind than this many blocks is compared once it has caught up. */
const REMEMBERED_HEIGHTS = 256

type Claim = MessageOf<'stateHash'>

interface Needs extends Context {
  storage: Pick<Storage, 'stateHash' | 'condemn'>
  archive: Pick<Archive, 'sealed'>
}

/** Compares the running hash of the sealed state with the other members' (docs/protocol.md, "Damage"). */
export class StateHashes {
  readonly #own = new Map<number, number>()
  /** For each member, what it said of a block that is yet to be sealed here. */
  readonly #early = new Map<Hex, Claim>()
  /** Two states that differ by one row go on differing by the same amount, so heights need not line up. */
  readonly #differences = new Map<Hex, number>()
  #toldUs = -Infinity

  constructor(private readonly needs: Needs) {}

  /** The seal has moved. */
  sealed(): void {
    const { archive, storage, clock, timing } = this.needs
    const { height } = archive.sealed
    const hash = storage.stateHash
    this.#own.set(height, hash).delete(height - REMEMBERED_HEIGHTS)
    for (const [member, claim] of this.#early) if (claim.height <= height) this.hear(member, claim)
    if (this.needs.peers.isObserver || clock.monotonicUs() - this.#toldUs < timing.idleMs * 1000) return
    this.#toldUs = clock.monotonicUs()
    this.needs.peers.broadcast(this.claim)
  }

  get claim(): Claim {
    return { type: 'stateHash', height: this.needs.archive.sealed.height, hash: this.needs.storage.stateHash }
  }

  hear(member: Hex, claim: Claim): void {
    const { archive, storage, peers } = this.needs
    const { height } = archive.sealed
    if (claim.height > height) {
      // The earliest is kept, or a replica that always trails would never compare.
      if (claim.height < (this.#early.get(member)?.height ?? Infinity)) this.#early.set(member, claim)
      return
    }
    this.#early.delete(member)
    const own = claim.height === height ? storage.stateHash : this.#own.get(claim.height)
    if (own === undefined) return
    const difference = differenceOf(claim.hash, own)
    this.#differences.set(member, difference)
    if (difference === 0) return
    // f+1 would not do: f liars could side with one damaged member, and stop all the sound ones.
    const agreeing = peers.committee.members.filter(({ key }) => this.#differences.get(key) === difference).length
    if (agreeing >= peers.committee.quorums.commit) {
      storage.condemn(`its state after block ${claim.height} is not the one that ${agreeing} members share`)
    }
  }
}

import type { Member } from '@psephos/core'
import type { CallOptions, WaitOptions } from '../calls/types.js'
import type { LedgerAccess } from './access.js'
import { decide, hexOf, type Decision, type PublicKey } from './decision.js'
import { withHexKeys, type NewUser } from './users.js'

export interface NewBoard {
  officers: readonly Pick<NewUser, 'name' | 'key'>[]
  /** By default, a majority of them. */
  threshold?: number
}

export interface NewMember extends NewBoard {
  name: string
  /** The node key. */
  key: PublicKey
  addresses: readonly string[]
}

export interface CommitteeChange {
  readonly member: string
  /** The epoch that starts once the change is sealed. */
  readonly epoch: number
  readonly n: number
  readonly f: number
  readonly previousF: number
}

export interface Membership {
  readonly epoch: number
  readonly f: number
  /** How many members must approve a deployment or a change of membership. */
  readonly quorum: number
  readonly members: readonly (Member & { readonly officers: readonly string[]; readonly threshold: number })[]
}

/** The consortium's members. An officer proposes each change, and a quorum of members approves it. */
export class Members {
  readonly #ledger: LedgerAccess
  readonly #contract

  constructor(ledger: LedgerAccess) {
    this.#ledger = ledger
    this.#contract = ledger.contract('_members')
  }

  list(options: WaitOptions = {}): Promise<Membership> {
    return this.#contract.committee({}, options)
  }

  add(
    { name, key, addresses, officers, threshold }: NewMember,
    options: CallOptions = {},
  ): Promise<Decision<CommitteeChange>> {
    return decide(
      this.#contract.add({ name, key: hexOf(key), addresses, officers: withHexKeys(officers), threshold }, options),
    )
  }

  /** If f would fall, it fails with the reason `LOWERS_F` unless `acceptLowerF` is given. */
  remove(
    name: string,
    { acceptLowerF, ...options }: CallOptions & { acceptLowerF?: boolean } = {},
  ): Promise<Decision<CommitteeChange>> {
    return decide(this.#contract.remove({ name, acceptLowerF }, options))
  }

  /** For your own member. */
  setAddress(
    name: string,
    addresses: readonly string[],
    options: CallOptions = {},
  ): Promise<Decision<CommitteeChange>> {
    return decide(this.#contract.setAddress({ name, addresses }, options))
  }

  /** For your own member. */
  rotateNodeKey(name: string, key: PublicKey, options: CallOptions = {}): Promise<Decision<CommitteeChange>> {
    return decide(this.#contract.rotateNodeKey({ name, key: hexOf(key) }, options))
  }

  /** Revokes a member's officers and appoints these, for when it has lost too many of their keys to act. */
  replaceBoard(member: string, { officers, threshold }: NewBoard, options: CallOptions = {}): Promise<Decision> {
    return decide(
      this.#ledger.contract('_identity').replaceBoard({ member, officers: withHexKeys(officers), threshold }, options),
    )
  }
}

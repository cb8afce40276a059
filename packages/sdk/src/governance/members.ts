import { memberStatement, toText, type Member } from '@psephos/core'
import type { CallOptions, WaitOptions } from '../calls/types.js'
import type { LedgerAccess } from './access.js'
import { decide, hexOf, type Decision } from './decision.js'
import { agreedKey, isSigner, signStatement, withAgreedKeys, type NewKey } from './enrolment.js'
import type { NewUser } from './users.js'

export interface NewBoard {
  officers: readonly Pick<NewUser, 'name' | 'key'>[]
  /** By default, a majority of them. */
  threshold?: number
}

/** The contents of a member's public file, or the same with signers for keys. */
export interface NewMember extends NewBoard {
  name: string
  /** The node key. */
  key: NewKey
  addresses: readonly string[]
  signature?: string
}

export interface CommitteeChange {
  /** None where only f changes. */
  readonly member?: string
  /** The epoch that starts once the change is sealed. */
  readonly epoch: number
  readonly n: number
  /** How many members may lie. */
  readonly f: number
  /** How many may be down, liars included. */
  readonly t: number
  readonly previousF: number
  readonly previousT: number
}

export interface Membership {
  readonly epoch: number
  readonly f: number
  readonly t: number
  /** How many members must approve a deployment or a change of membership. */
  readonly quorum: number
  readonly members: readonly (Member & { readonly officers: readonly string[]; readonly threshold: number })[]
}

export interface SizeOptions extends CallOptions {
  /** The f of the new committee. By default it follows the size, unless the members have voted for another. */
  faults?: number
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

  async add(newcomer: NewMember, { faults, ...options }: SizeOptions = {}): Promise<Decision<CommitteeChange>> {
    const { name, addresses, threshold = Math.floor(newcomer.officers.length / 2) + 1 } = newcomer
    const key = hexOf(newcomer.key)
    const officers = await withAgreedKeys(newcomer.officers, name, { nodeKey: key })
    const member = { name, key, addresses, officers, threshold }
    const signature = isSigner(newcomer.key)
      ? toText(await signStatement(newcomer.key, memberStatement(member)), 'base64url')
      : newcomer.signature
    return decide(this.#contract.add({ ...member, signature, faults }, options))
  }

  /** If f or t would fall, it fails with the reason `LOWERS_F` unless `acceptLowerF` is given. */
  remove(
    name: string,
    { acceptLowerF, faults, ...options }: SizeOptions & { acceptLowerF?: boolean } = {},
  ): Promise<Decision<CommitteeChange>> {
    return decide(this.#contract.remove({ name, acceptLowerF, faults }, options))
  }

  /** Sets f, how many members may lie: fewer than a third of them. */
  setFaults(faults: number, options: CallOptions = {}): Promise<Decision<CommitteeChange>> {
    return decide(this.#contract.setFaults({ faults }, options))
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
  async rotateNodeKey(name: string, key: NewKey, options: CallOptions = {}): Promise<Decision<CommitteeChange>> {
    const agreed = await agreedKey(key, `node@${name}`, { genesisHash: this.#ledger.genesisHash })
    return decide(this.#contract.rotateNodeKey({ name, ...agreed }, options))
  }

  /** Revokes a member's officers and appoints these, for when it has lost too many of their keys to act. */
  async replaceBoard(member: string, { officers, threshold }: NewBoard, options: CallOptions = {}): Promise<Decision> {
    const agreed = await withAgreedKeys(officers, member, { genesisHash: this.#ledger.genesisHash })
    return decide(this.#ledger.contract('_identity').replaceBoard({ member, officers: agreed, threshold }, options))
  }
}

import type { CallOptions, WaitOptions } from '../calls/types.js'
import type { LedgerAccess } from './access.js'
import { decide, type Decision } from './decision.js'
import { agreedKey, withAgreedKeys, type NewKey } from './enrolment.js'

/** The most that one `add` takes. */
export const USERS_PER_CALL = 100

export interface NewUser {
  /** The part of the id before the `@`. The rest is your own member's name. */
  name: string
  key: NewKey
  roles?: readonly string[]
}

export interface EnrolledUser {
  readonly id: string
  readonly member: string
  readonly key: string
  /** What its secrets are sealed to, if not `key`. */
  readonly encryptionKey?: string
  readonly roles: readonly string[]
  readonly revoked?: boolean
}

export interface BoardOptions extends CallOptions {
  /** Also sets how many of your member's officers must agree from now on. */
  threshold?: number
}

/** Your own member's users. An officer is a user with the role `officer`. */
export class Users {
  readonly #ledger: LedgerAccess
  readonly #contract
  /** A key never changes its member. */
  #member: string | undefined

  constructor(ledger: LedgerAccess) {
    this.#ledger = ledger
    this.#contract = ledger.contract('_identity')
  }

  /** Enrols all of them or none, and gives their ids. */
  async add(
    users: NewUser | readonly NewUser[],
    { threshold, ...options }: BoardOptions = {},
  ): Promise<Decision<string[]>> {
    const { genesisHash } = this.#ledger
    this.#member ??= (await this.#ledger.whoami({ timeoutMs: options.timeoutMs, signal: options.signal })).member
    const agreed = await withAgreedKeys([users].flat(), this.#member, { genesisHash })
    return decide(this.#contract.add({ users: agreed, threshold }, options))
  }

  revoke(id: string, { threshold, ...options }: BoardOptions = {}): Promise<Decision> {
    return decide(this.#contract.revoke({ id, threshold }, options))
  }

  /** Replaces a user's key. Its id, roles and data stay; its open proposals and votes on them do not. */
  async rotate(id: string, key: NewKey, options: CallOptions = {}): Promise<Decision> {
    const { genesisHash } = this.#ledger
    return decide(this.#contract.rotate({ id, ...(await agreedKey(key, id, { genesisHash })) }, options))
  }

  setRoles(id: string, roles: readonly string[], { threshold, ...options }: BoardOptions = {}): Promise<Decision> {
    return decide(this.#contract.setRoles({ id, roles, threshold }, options))
  }

  /** How many of your member's officers must agree for it to act. */
  setThreshold(threshold: number, options: CallOptions = {}): Promise<Decision> {
    return decide(this.#contract.setThreshold({ threshold }, options))
  }

  /** A user of any member. */
  get(id: string, options: WaitOptions = {}): Promise<EnrolledUser | undefined> {
    return this.#contract.user({ id }, options)
  }

  /** In order of id. By default, those of your own member. */
  async list({ member, ...options }: WaitOptions & { member?: string } = {}): Promise<EnrolledUser[]> {
    member ??= (await this.#ledger.whoami(options)).member
    const users: EnrolledUser[] = []
    let after: string | undefined
    do {
      const page = await this.#contract.users({ member, after }, options)
      users.push(...page.users)
      after = page.next
    } while (after !== undefined)
    return users
  }
}

import type { Principal } from '../execution/executor.js'
import { Bucket } from './bucket.js'

/** Abort votes for a caller that is over its quota. The burst covers all that two drivers can have in flight. */
const OBJECTIONS_PER_SECOND = 256
const OBJECTIONS_BURST = 1024
/** A user that has asked for nothing through this many periods has no share. */
const IDLE_PERIODS = 2

/** What one user has cost this replica lately. */
export class Account {
  costUs = 0
  idlePeriods = 0
  readonly objections = new Bucket(OBJECTIONS_PER_SECOND, OBJECTIONS_BURST)

  constructor(readonly member: string) {}
}

/** Splits a replica evenly among the members that are using it, and each member's part among its users. */
export class Shares {
  readonly #accounts = new Map<string, Account>()
  readonly #usersOf = new Map<string, number>()
  #totalUs = 0

  accountOf({ id, member }: Principal): Account {
    let account = this.#accounts.get(id)
    if (!account) {
      this.#accounts.set(id, (account = new Account(member)))
      this.#usersOf.set(member, (this.#usersOf.get(member) ?? 0) + 1)
    }
    return account
  }

  charge(account: Account, costUs: number): void {
    account.costUs += costUs
    account.idlePeriods = 0
    this.#totalUs += costUs
  }

  /** What it has used, as a multiple of its share: 1 for a user that is alone. */
  useOf({ costUs, member }: Account): number {
    return (costUs / (this.#totalUs || 1)) * this.#usersOf.size * (this.#usersOf.get(member) ?? 0)
  }

  /** Ends a period: what came before counts half. */
  age(): void {
    this.#totalUs = 0
    this.#usersOf.clear()
    for (const [id, account] of this.#accounts) {
      if (++account.idlePeriods > IDLE_PERIODS) this.#accounts.delete(id)
      else {
        this.#totalUs += account.costUs /= 2
        this.#usersOf.set(account.member, (this.#usersOf.get(account.member) ?? 0) + 1)
      }
    }
  }
}

import assert from 'node:assert/strict'
import type { ContractHandle, Ledger, PreparedCall, Receipt } from 'psephos'
import { OPENING_BALANCE, USERS } from '../contracts/accounts.js'
import type transfers from '../contracts/transfers.js'
import type { Bench, Workload } from '../harness/bench.js'
import { inSpans, type Step } from '../harness/load.js'
import { below } from './random.js'

const AMOUNT = 5

export interface Payer {
  transfer(args: { from: number; to: number; amount: bigint }): Promise<Receipt>
}

/** What a process's receipts give. */
export interface Tally {
  readonly gains: Int32Array
  readonly committed: number
}

/** Transfers between uniformly chosen accounts. */
export class Transfers implements Workload {
  readonly #handles: ContractHandle<typeof transfers>[]
  /** What each account has gained, by the receipts. */
  #gains = new Int32Array()
  /** How many transfers have committed. */
  committed = 0

  private constructor(
    readonly contract: string,
    ledgers: readonly Ledger[],
  ) {
    this.#handles = ledgers.map((ledger) => ledger.contract<typeof transfers>(contract))
  }

  static async open(
    bench: Bench,
    contract: string,
    accounts: number,
    ledgers = bench.cluster.ledgers,
  ): Promise<Transfers> {
    const workload = new Transfers(contract, ledgers)
    await workload.growTo(Math.max(bench.scaled(accounts), 1000))
    return workload
  }

  /** For another process, on accounts that are open already. It must hand back its `tally`. */
  static among(contract: string, accounts: number): Transfers {
    const workload = new Transfers(contract, [])
    workload.#gains = new Int32Array(accounts)
    return workload
  }

  get tally(): Tally {
    return { gains: this.#gains, committed: this.committed }
  }

  add({ gains, committed }: Tally): void {
    gains.forEach((gain, account) => (this.#gains[account]! += gain))
    this.committed += committed
  }

  get accounts(): number {
    return this.#gains.length
  }

  /** By the receipts. */
  get balances(): bigint[] {
    return Array.from(this.#gains, (gain) => OPENING_BALANCE + BigInt(gain))
  }

  /** Opens more accounts. No transfer may be under way. */
  async growTo(accounts: number): Promise<void> {
    const first = this.accounts
    await inSpans(accounts - first, ({ from, count }) => this.#handles[0]!.open({ from: first + from, count }))
    const gains = new Int32Array(accounts)
    gains.set(this.#gains)
    this.#gains = gains
  }

  /** One of a user's own accounts, and any other. */
  choose(user: number): { from: number; to: number } {
    const from = below(Math.ceil((this.accounts - user) / USERS)) * USERS + user
    return { from, to: this.#otherThan(from) }
  }

  #otherThan(account: number): number {
    return (account + 1 + below(this.accounts - 1)) % this.accounts
  }

  readonly transfer = (lane: number): Promise<Receipt> => this.#transferBy(this.#handles[lane % USERS]!, lane % USERS)

  /** The same, through these ledgers, which are those of the users from `firstUser` on. */
  transfersThrough(ledgers: readonly Ledger[], firstUser = 0): Step {
    return this.transfersBy(
      ledgers.map((ledger) => ledger.contract<typeof transfers>(this.contract)),
      firstUser,
    )
  }

  transfersBy(handles: readonly Payer[], firstUser = 0): Step {
    return (lane) => this.#transferBy(handles[lane % handles.length]!, firstUser + (lane % handles.length))
  }

  /** Transfers of the first user's for another program to make, which are counted as if it had. Its accounts take turns. */
  plan(count: number): [from: number, to: number, amount: number][] {
    return Array.from({ length: count }, (_, at) => {
      const from = (at % Math.ceil(this.accounts / USERS)) * USERS
      const to = this.#otherThan(from)
      this.#count(from, to)
      return [from, to, AMOUNT]
    })
  }

  #count(from: number, to: number): void {
    this.#gains[from]! -= AMOUNT
    this.#gains[to]! += AMOUNT
    this.committed++
  }

  /** A transfer for a batch, and what counts it once that has committed. */
  prepare(lane: number): { call: PreparedCall; count(): void } {
    const { from, to } = this.choose(lane % USERS)
    const call = this.#handles[lane % USERS]!.transfer.prepare({ from, to, amount: BigInt(AMOUNT) })
    return { call, count: () => this.#count(from, to) }
  }

  /** A transfer that is meant to fail, and so counts for no balance. */
  uncounted(lane: number, amount: bigint): Promise<Receipt> {
    return this.#handles[lane % USERS]!.transfer({ ...this.choose(lane % USERS), amount })
  }

  async #transferBy(handle: Payer, user: number): Promise<Receipt> {
    const { from, to } = this.choose(user)
    const receipt = await handle.transfer({ from, to, amount: BigInt(AMOUNT) })
    this.#count(from, to)
    return receipt
  }

  readonly balance = async (lane: number): Promise<void> => {
    assert.equal(typeof (await this.#handles[lane % USERS]!.balance({ account: below(this.accounts) })), 'bigint')
  }

  async page(count: number): Promise<void> {
    const balances = await this.#handles[0]!.page({ from: below(this.accounts - count + 1), count })
    assert.equal(balances.length, count)
  }

  /** Every balance, and so their sum: a transfer that was lost whole, or applied twice, would leave the sum right. */
  async check(): Promise<void> {
    const { balances } = this
    await inSpans(this.accounts, async ({ from, count }) => {
      const expected = balances.slice(from, from + count)
      const found = await this.#handles[0]!.page({ from, count })
      assert.deepEqual(found, expected, `${this.contract}: the balances from account ${from} differ from the receipts`)
    })
  }
}

/** 100,000 accounts under a `vote` hook. */
export const governedTransfers = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'transfers', 100_000)

/** 10,000 accounts under a rule that names two members. */
export const ruledTransfers = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'ruled', 10_000)

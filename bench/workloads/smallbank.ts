import assert from 'node:assert/strict'
import type { ContractHandle, Receipt } from 'psephos'
import type smallbank from '../contracts/smallbank.js'
import type { Bench, Workload } from '../harness/bench.js'
import type { Step } from '../harness/load.js'
import { below, weighted } from './random.js'

type Bank = ContractHandle<typeof smallbank>

const ACCOUNTS = 1_000_000
const HOT_ACCOUNTS = 1000
const HOT_SHARE = 0.9

const anyAccount = (): number =>
  Math.random() < HOT_SHARE ? below(HOT_ACCOUNTS) : HOT_ACCOUNTS + below(ACCOUNTS - HOT_ACCOUNTS)

const pick = weighted<(bank: Bank, account: number) => Promise<Receipt<number> | void>>([
  [15, (bank, account) => bank.amalgamate({ account, to: anyAccount() })],
  [15, async (bank, account) => void (await bank.balance({ account }))],
  [15, (bank, account) => bank.depositChecking({ account, amount: 130 })],
  [25, (bank, account) => bank.sendPayment({ account, to: anyAccount(), amount: 500 })],
  [15, (bank, account) => bank.transactSavings({ account, amount: 2020 })],
  [15, (bank, account) => bank.writeCheck({ account, amount: 500 })],
])

export async function openSmallbank({ cluster }: Bench): Promise<Workload & { step: Step }> {
  const banks = cluster.ledgers.map((ledger) => ledger.contract<typeof smallbank>('smallbank'))
  let broughtInCents = 0
  return {
    async step(lane) {
      const receipt = await pick()(banks[lane % banks.length]!, anyAccount())
      if (receipt) broughtInCents += receipt.result
      return receipt
    },
    async check() {
      let surplusCents = 0
      for (const of of ['savings', 'checking'] as const) {
        let after: number | undefined
        do {
          const page = await banks[0]!.surplus({ of, after })
          surplusCents += page.cents
          after = page.next
        } while (after !== undefined)
      }
      assert.equal(surplusCents, broughtInCents, "Smallbank's money differs from the receipts")
    },
  }
}

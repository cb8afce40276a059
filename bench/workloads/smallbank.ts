import assert from 'node:assert/strict'
import type { ContractHandle, Receipt } from 'psephos'
import type smallbank from '../contracts/smallbank.js'
import type { Bench, Workload } from '../harness/bench.js'
import { inSpans, type Step } from '../harness/load.js'
import { below, weighted } from './random.js'

type Bank = ContractHandle<typeof smallbank>

const ACCOUNTS = 1_000_000
const HOT_ACCOUNTS = 1000
const HOT_SHARE = 0.9

const pick = weighted<(bank: Bank, account: number, anyAccount: () => number) => Promise<Receipt<number> | void>>([
  [15, (bank, account, anyAccount) => bank.amalgamate({ account, to: anyAccount() })],
  [15, async (bank, account) => void (await bank.balance({ account }))],
  [15, (bank, account) => bank.depositChecking({ account, amount: 130 })],
  [25, (bank, account, anyAccount) => bank.sendPayment({ account, to: anyAccount(), amount: 500 })],
  [15, (bank, account) => bank.transactSavings({ account, amount: 2020 })],
  [15, (bank, account) => bank.writeCheck({ account, amount: 500 })],
])

export async function openSmallbank(bench: Bench): Promise<Workload & { step: Step }> {
  const banks = bench.cluster.ledgers.map((ledger) => ledger.contract<typeof smallbank>('smallbank'))
  const accounts = Math.max(bench.scaled(ACCOUNTS), 2 * HOT_ACCOUNTS)
  await inSpans(accounts, (span) => banks[0]!.open(span))

  const used = new Set<number>()
  function anyAccount(): number {
    const account = Math.random() < HOT_SHARE ? below(HOT_ACCOUNTS) : HOT_ACCOUNTS + below(accounts - HOT_ACCOUNTS)
    used.add(account)
    return account
  }
  let broughtInCents = 0
  return {
    async step(lane) {
      const receipt = await pick()(banks[lane % banks.length]!, anyAccount(), anyAccount)
      if (receipt) broughtInCents += receipt.result
      return receipt
    },
    async check() {
      const all = [...used]
      let surplusCents = 0
      await inSpans(all.length, async ({ from, count }) => {
        const cents = await banks[0]!.surplus({ accounts: all.slice(from, from + count) })
        surplusCents += cents
      })
      assert.equal(surplusCents, broughtInCents, "Smallbank's money differs from the receipts")
    },
  }
}

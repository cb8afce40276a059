import { setTimeout as sleep } from 'node:timers/promises'
import type { Ledger, Proposal } from '@psephos/sdk'
import { hasCode } from '@psephos/sdk/error'
import { describeUpgrade } from '@psephos/sdk/governance/upgrade-words'
import type { Output } from '../frame/output.js'

const LOOK_MS = 2000

/** As `proposals.wait`. While its tables are being checked it shows how far that is, and does not time out. */
export async function awaitEnactment<Result>(
  ledger: Ledger,
  output: Output,
  id: string,
  timeoutMs = Infinity,
): Promise<Proposal<Result>> {
  for (let untilMs = performance.now() + timeoutMs; ;) {
    try {
      return await ledger.proposals.wait<Result>(id, { timeoutMs: Math.min(LOOK_MS, untilMs - performance.now()) })
    } catch (error) {
      if (!hasCode(error, 'NEEDS_APPROVAL')) throw error
      const own = (await ledger.contracts.upgrades()).filter(({ proposal }) => proposal === id)
      for (const upgrade of own) output.note(describeUpgrade(upgrade))
      if (own.length > 0) untilMs = performance.now() + timeoutMs
      else if (performance.now() >= untilMs) throw error
    }
  }
}

/** The code is live by then, so nothing here may report the change as failed. */
export async function followRewriting(ledger: Ledger, output: Output, wait = false): Promise<void> {
  for (; ; await sleep(LOOK_MS)) {
    const left = (await ledger.contracts.upgrades().catch(() => [])).filter(({ stage }) => stage !== 'checking')
    for (const upgrade of left) output.note(describeUpgrade(upgrade))
    if (left.length === 0) return
    if (!wait) return output.note('The nodes go on with that: psephos contract list shows how far they are.')
  }
}

import { LEDGER } from '@psephos/core'
import { RUNTIME_LIMITS } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'

const FEWEST_ROWS = 16
/** A step that takes longer than this keeps calls waiting, and risks being overtaken by them each time that it is tried. */
const SLOW_MS = 1000
const TIMEOUT_MS = 3000

/** Takes the steps of a contract's table upgrades, each as large as the members can bear, until none is left. */
export async function upgradeRows(ledger: Ledger, contract: string, goesOn: () => boolean): Promise<void> {
  const most: number = RUNTIME_LIMITS.upgradeRows
  for (let rows = most; goesOn();) {
    const startMs = performance.now()
    try {
      const { result } = await ledger.contract(LEDGER).upgradeRows({ contract, rows }, { timeoutMs: TIMEOUT_MS })
      if (result.complete) return
      rows *= performance.now() - startMs > SLOW_MS ? 0.5 : 1.25
    } catch (error) {
      if (rows === FEWEST_ROWS) throw error
      rows /= 4
    }
    rows = Math.min(Math.max(Math.ceil(rows), FEWEST_ROWS), most)
  }
}

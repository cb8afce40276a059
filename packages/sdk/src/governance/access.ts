import type { UntypedContract, WaitOptions } from '../calls/types.js'

/** What governance uses of a `Ledger`. */
export interface LedgerAccess {
  contract(name: string): UntypedContract
  whoami(options?: WaitOptions): Promise<{ member: string }>
}

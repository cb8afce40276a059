import type { UntypedContract, WaitOptions } from '../calls/types.js'

/** What governance uses of a `Ledger`. */
export interface LedgerAccess {
  readonly genesisHash: string
  contract(name: string): UntypedContract
  whoami(options?: WaitOptions): Promise<{ member: string }>
}

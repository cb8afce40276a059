import { connectBy, type ConnectOptions } from './connection/connect.js'
import type { Ledger } from './ledger.js'

export * from './shared.js'
export { verifyReceipt } from './receipts/proof.js'

/** Connects through a node's gateway. */
export function connect(options: ConnectOptions): Promise<Ledger> {
  return connectBy(options)
}

import type { Ledger, Receipt } from 'psephos'
import type { ArgsOf } from 'psephos/contract'
import type bonds from './contracts/bonds.js'
import type cash from './contracts/cash.js'

export type Trade = ArgsOf<(typeof bonds)['methods']['settle']>

/** Pays in `main` and takes delivery in `bonds`: both, or neither. The ledger's own shard is home. */
export async function buy(ledger: Ledger, trade: Trade, amount = trade.price): Promise<Receipt<unknown>> {
  const dealers = await ledger.shard('bonds').ready()
  const destination = { genesisHash: dealers.genesisHash, contract: 'bonds' }
  const payment = ledger
    .shard('main')
    .contract<typeof cash>('cash')
    .pay.prepare({ to: trade.seller, amount, destination })
  const delivery = dealers.contract<typeof bonds>('bonds').settle.prepare(trade)
  // The dealers see the payment. Of the delivery, the other members get only a salted hash.
  return ledger.batch([payment, delivery], { disclose: ['main'] })
}

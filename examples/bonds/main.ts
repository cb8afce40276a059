import type { Ledger } from 'psephos'
import { connectAs, refusal, type DevNetwork } from '../network.js'
import { buy, type Trade } from './buy.js'
import type bonds from './contracts/bonds.js'
import type cash from './contracts/cash.js'

const [ALICE, BOB] = ['alice@member-1', 'bob@member-2']
const ISIN = 'XS2031000017'

const bondsOf = (ledger: Ledger) => ledger.shard('bonds').contract<typeof bonds>('bonds')

async function positionOf(ledger: Ledger): Promise<string> {
  const balance = await ledger.contract<typeof cash>('cash').balance()
  return `${balance} in cash and ${await bondsOf(ledger).held({ isin: ISIN })} units`
}

export async function main(network: DevNetwork): Promise<void> {
  const [alice, bob] = [await connectAs(network, 'alice'), await connectAs(network, 'bob')]
  const outsider = await connectAs(network, 'officer-4')
  async function offer(reference: string, units: bigint, price: bigint): Promise<Trade> {
    const terms = { reference, isin: ISIN, units, price }
    await bondsOf(alice).offer({ ...terms, buyer: BOB })
    return { ...terms, seller: ALICE }
  }
  const show = async () => console.log(`   Alice has ${await positionOf(alice)}. Bob has ${await positionOf(bob)}.`)

  console.log('\n1. In the bond shard, Alice issues 5,000 units, and offers Bob 100 of them for 98,500.')
  await bondsOf(alice).issue({ isin: ISIN, coupon: '4.25% until 2031', units: 5000n })
  const trade = await offer('TRADE-1', 100n, 98_500n)

  console.log('\n2. Bob pays too little, so the cash does not move either.')
  console.log(`   ${(await refusal('CONTRACT_FAILED', buy(bob, trade, 98_000n))).message}`)
  await show()

  console.log('\n3. He pays the price, and gets the bonds in the same transaction.')
  const { id } = await buy(bob, trade)
  await show()

  console.log('\n4. He cannot pay for another 2,000, so the bonds do not move either.')
  const large = await offer('TRADE-2', 2000n, 1_970_000n)
  console.log(`   ${(await refusal('CONTRACT_FAILED', buy(bob, large))).message}`)
  await bondsOf(alice).withdraw({ reference: large.reference })
  await show()

  console.log('\n5. An officer of member-4, which is outside the bond shard, finds the payment and no more.')
  console.log(`   In main, the transaction is ${(await outsider.status(id)).state}.`)
  console.log(`   ${(await refusal('UNAUTHORIZED', bondsOf(outsider).held({ isin: ISIN }))).message}`)
  await Promise.all([alice.close(), bob.close(), outsider.close()])
}

import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Ledger } from 'psephos'
import { connectAs, type DevNetwork } from '../network.js'
import type auctionContract from './contracts/auction.js'
import type coin from './contracts/coin.js'
import { sealOf } from './seal.js'

const PHASE_MS = 8000
const AMOUNTS = { alice: 300n, bob: 420n, carol: 450n }

const house = (ledger: Ledger) => ledger.contract<typeof auctionContract>('auction')
const balanceOf = (ledger: Ledger) => ledger.contract<typeof coin>('coin').balance()

export async function main(network: DevNetwork): Promise<void> {
  const seller = await connectAs(network, 'officer-1')
  const bidders = await Promise.all(
    Object.entries(AMOUNTS).map(async ([name, amount]) => {
      const ledger = await connectAs(network, name)
      return { name, amount, ledger, id: (await ledger.whoami()).id, salt: randomUUID() }
    }),
  )

  console.log(`\n1. A painting is put up, with a deposit of 500. Bids are taken for ${PHASE_MS / 1000} seconds.`)
  const terms = { lot: 'Harbour at dusk', deposit: 500n, biddingMs: PHASE_MS, revealingMs: PHASE_MS }
  const { auction, bidsUntil } = (await house(seller).open(terms)).result
  await Promise.all(
    bidders.map(({ ledger, id, amount, salt }) =>
      house(ledger).bid({ auction, seal: sealOf(id, { auction, amount, salt }) }),
    ),
  )
  console.log(`   Alice, Bob and Carol have bid. In escrow: ${await house(seller).escrow()}`)

  await sleep(bidsUntil + 500 - Date.now())
  console.log('\n2. Alice reveals 300, and Bob 420. Carol keeps her bid sealed.')
  await Promise.all(
    bidders.slice(0, 2).map(({ ledger, amount, salt }) => house(ledger).reveal({ auction, amount, salt })),
  )

  console.log('\n3. No one makes another call. The auction closes by itself, and pays out.')
  let unsettled = bidders.length
  for await (const event of seller.events<typeof auctionContract>({ contract: 'auction', from: 0 })) {
    if (event.name === 'Closed') console.log(`   ${event.data.best?.bidder} wins, for ${event.data.best?.amount}.`)
    else console.log(`   ${event.data.bidder} gets back ${event.data.refund}.`)
    if (event.name === 'Settled' && --unsettled === 0) break
  }

  const balances = await Promise.all(bidders.map(async ({ name, ledger }) => `${name} ${await balanceOf(ledger)}`))
  console.log(
    `\nBalances: ${balances.join(', ')}, seller ${await balanceOf(seller)}, escrow ${await house(seller).escrow()}`,
  )
  await Promise.all([seller, ...bidders.map(({ ledger }) => ledger)].map((ledger) => ledger.close()))
}

import { PsephosError, type Ledger, type Secret } from 'psephos'
import { connectAs, type DevNetwork } from '../network.js'
import type custody from './contracts/custody.js'

const custodyOf = (ledger: Ledger) => ledger.contract<typeof custody>('custody')

async function sell(lot: string, seller: Ledger, buyer: Ledger, amount: bigint): Promise<void> {
  const [from, to] = [(await seller.whoami()).id, (await buyer.whoami()).id]
  const price = await seller.encrypt(amount, { to: [from, to] })
  await custodyOf(seller).offer({ lot, buyer: to, price })

  for (const { key, value } of (await custodyOf(buyer).offersToMe({})).rows) {
    console.log(`   ${to} takes ${value.lot} from ${value.seller} for ${await buyer.decrypt(value.price)}`)
    await custodyOf(buyer).accept({ offer: key })
  }
}

/** The holders of a lot, oldest first, with the prices that this reader can open. */
async function trace(lot: string, reader: Ledger): Promise<string> {
  const steps = []
  for await (const { value } of reader.history<{ holder: string; price?: Secret<bigint> }>('custody', 'lots', lot)) {
    const { holder, price } = value!
    steps.push(price ? `${holder} (${await reader.decrypt(price).catch(unreadable)})` : holder)
  }
  return steps.join(' > ')
}

function unreadable(error: unknown): string {
  if (error instanceof PsephosError && error.code === 'UNAUTHORIZED') return 'secret'
  throw error
}

export async function main(network: DevNetwork): Promise<void> {
  const as = (user: string) => connectAs(network, user)
  const [alice, bob, carol, auditor] = await Promise.all([as('alice'), as('bob'), as('carol'), as('auditor')])

  console.log('\n1. Alice, a grower, registers three lots in one transaction.')
  const { register } = custodyOf(alice)
  await alice.batch([
    register.prepare({ lot: 'lot-1', product: 'coffee' }),
    register.prepare({ lot: 'lot-2', product: 'coffee' }),
    register.prepare({ lot: 'lot-3', product: 'cocoa' }),
  ])

  console.log('\n2. One goes to Bob, a roaster, and on to Carol, a grocer.')
  await sell('lot-1', alice, bob, 1200n)
  await sell('lot-1', bob, carol, 1950n)

  console.log('\n3. Indexes find lots by holder and, for a recall, by product.')
  const held = await custodyOf(auditor).heldBy({ holder: 'alice@member-1' })
  console.log(`   Alice holds ${held.rows.map(({ key }) => key).join(', ')}`)
  const coffee = await custodyOf(auditor).lotsOf({ product: 'coffee' })
  console.log(`   Coffee: ${coffee.rows.map(({ key, value }) => `${key} with ${value.holder}`).join(', ')}`)

  console.log('\n4. Anyone can trace the lot, but only the two parties to a sale can read its price.')
  const readers = Object.entries({ alice, bob, carol, auditor })
  const lines = await Promise.all(
    readers.map(async ([name, reader]) => `   ${name} sees ${await trace('lot-1', reader)}`),
  )
  console.log(lines.join('\n'))
  await Promise.all(readers.map(([, reader]) => reader.close()))
}

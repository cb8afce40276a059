import pg from 'pg'
import { connectAs, type DevNetwork } from '../network.js'
import type token from './contracts/token.js'
import { mirror } from './mirror.js'
import { startPostgres } from './postgres.js'

export async function main(network: DevNetwork): Promise<void> {
  const databaseUrl = startPostgres()
  const as = (user: string) => connectAs(network, user)
  const [officer, alice, auditor] = await Promise.all([as('officer-1'), as('alice'), as('auditor')])

  console.log('\n1. Alice is given 1,000, and pays Bob and Carol three times each.')
  await officer.contract<typeof token>('token').mint({ to: 'alice@member-1', amount: 1000n })
  const { transfer } = alice.contract<typeof token>('token')
  for (const amount of [10n, 20n, 30n]) {
    await transfer({ to: 'bob@member-2', amount })
    await transfer({ to: 'carol@member-3', amount: 2n * amount })
  }
  await Promise.all([officer.close(), alice.close()])

  console.log('\n2. The mirror catches up, and SQL gives a report.')
  await mirror(auditor, databaseUrl, 'now')
  const db = new pg.Client(databaseUrl)
  await db.connect()
  console.table((await db.query('SELECT * FROM statements ORDER BY account')).rows)
  await db.end()

  console.log(`\n3. It now follows the ledger. For reports of your own: psql '${databaseUrl}'`)
  void mirror(auditor, databaseUrl)
}

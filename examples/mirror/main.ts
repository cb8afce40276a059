import { fork } from 'node:child_process'
import { once } from 'node:events'
import pg from 'pg'
import { connectAs, type DevNetwork } from '../network.js'
import type token from './contracts/token.js'
import { startPostgres } from './postgres.js'

const REPORT = `
  SELECT split_part(key, '@', 2) AS member, sum(value) AS held
  FROM token.balances GROUP BY member ORDER BY member`

export async function main(network: DevNetwork, cli: string): Promise<void> {
  const databaseUrl = startPostgres()
  const [officer, alice] = await Promise.all([connectAs(network, 'officer-1'), connectAs(network, 'alice')])

  console.log('\n1. Alice is given 1,000, and pays Bob and Carol three times each.')
  await officer.contract<typeof token>('token').mint({ to: 'alice@member-1', amount: 1000n })
  const { transfer } = alice.contract<typeof token>('token')
  for (const amount of [10n, 20n, 30n]) {
    await transfer({ to: 'bob@member-2', amount })
    await transfer({ to: 'carol@member-3', amount: 2n * amount })
  }
  await Promise.all([officer.close(), alice.close()])

  console.log('\n2. psephos mirror copies the tables, and SQL gives a report.')
  const command = ['mirror', databaseUrl, '--profile', network.profile, '--as', 'auditor']
  const [code] = await once(fork(cli, [...command, '--once']), 'exit')
  if (code !== 0) throw new Error('the mirror failed')
  const db = new pg.Client(databaseUrl)
  await db.connect()
  console.table((await db.query(REPORT)).rows)
  await db.end()

  console.log(`\n3. It now follows the ledger. For reports of your own: psql '${databaseUrl}'`)
  // It ends with this process, and must not keep that alive.
  const following = fork(cli, command)
  following.unref()
  following.channel?.unref()
}

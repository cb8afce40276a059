import { createRequire } from 'node:module'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from '@jest/globals'
import pg from 'pg'
import { root, Running, until } from '../cluster/index.js'
import { needs } from '../jest/needs.js'
import { PATIENCE_MS, useExample } from './example.js'

const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href

needs('postgresql').describe('the mirror', () => {
  const example = useExample('mirror')

  test('reports on the payments', () => {
    expect(example.running.stdout).toMatch(/alice@member-1\W+1000\W+180\W+820\W/)
    expect(example.running.stdout).toMatch(/carol@member-3\W+120\W+0\W+120\W/)
  })

  test(
    'applies each change once, though it is killed within and between transactions',
    async () => {
      // A second database on the example's throwaway server, beside the one that the example goes on filling.
      const exampleUrl = /psql '(.*)'/.exec(example.running.stdout)[1]
      const url = exampleUrl.replace('/postgres?', '/killed?')
      const [unharmed, db] = [new pg.Client(exampleUrl), new pg.Client(url)]
      const env = { PSEPHOS_PROFILE: example.profile, PSEPHOS_KEY: example.keyPath('auditor'), DATABASE_URL: url }
      const script = join(root, 'examples/mirror/follow.ts')
      const mirrors = []
      const start = () => mirrors.push(new Running([], { script, env, cwd: example.dir, execArgv: ['--import', TSX] }))
      const killOldest = async () => expect(await mirrors.shift().stop('SIGKILL')).toBe('SIGKILL')

      const rows = async (client, sql) => (await client.query({ text: sql, rowMode: 'array' })).rows
      const holds = (sql, client = db) => until(sql, async () => (await rows(client, sql)).length > 0, PATIENCE_MS)
      const isWaiting = (condition) => holds(`SELECT FROM pg_locks WHERE NOT granted AND ${condition}`)
      const hasPaid = (amount, client = db) =>
        holds(`SELECT FROM movements WHERE account = 'bob@member-2' AND amount = ${amount}`, client)
      const coin = (await example.connect('alice')).contract('token')
      const pay = (amount) => coin.transfer({ to: 'bob@member-2', amount })

      try {
        await unharmed.connect()
        await unharmed.query('CREATE DATABASE killed')
        await db.connect()
        start()
        await pay(1n)
        await holds("SELECT WHERE to_regclass('movements') IS NOT NULL")
        await hasPaid(1)

        // A lock stops the mirror with some of a payment's rows written, and then with all but its cursor.
        for (const [table, amount] of [
          ['volume', 2n],
          ['progress', 3n],
        ]) {
          start()
          await db.query(`BEGIN; LOCK ${table} IN EXCLUSIVE MODE`)
          await pay(amount)
          await isWaiting(`relation = '${table}'::regclass`)
          await isWaiting("locktype = 'advisory'")
          expect(await rows(db, 'SELECT sum(amount) FROM balances')).toEqual([['1000']])
          await killOldest()
          await db.query('ROLLBACK')
          await hasPaid(amount)
        }

        await killOldest()
        await pay(4n)
        start()
        await Promise.all([hasPaid(4), hasPaid(4, unharmed)])

        expect(await rows(db, 'SELECT * FROM volume')).toEqual([['all', String(await coin.volume())]])
        expect(await rows(db, 'SELECT count(*) FROM movements')).toEqual([['21']])
        expect(await rows(db, 'SELECT * FROM balances ORDER BY account')).toEqual([
          ['alice@member-1', '810'],
          ['bob@member-2', '70'],
          ['carol@member-3', '120'],
        ])
        const movements = 'SELECT * FROM movements ORDER BY transaction_id, account'
        expect(await rows(db, movements)).toEqual(await rows(unharmed, movements))
      } finally {
        await Promise.all([...mirrors.map((mirror) => mirror.stop()), db.end(), unharmed.end()])
      }
    },
    2 * PATIENCE_MS,
  )
})

import { expect, test } from '@jest/globals'
import pg from 'pg'
import { until } from '../cluster/index.js'
import { needs } from '../jest/needs.js'
import { PATIENCE_MS, useExample } from './example.js'

needs('postgresql').describe('the mirror', () => {
  const example = useExample('mirror')

  test('reports on the payments', () => {
    expect(example.running.stdout).toMatch(/member-1\W+820\W.*member-2\W+60\W.*member-3\W+120\W/s)
  })

  test('goes on following the ledger', async () => {
    const db = new pg.Client(/psql '(.*)'/.exec(example.running.stdout)[1])
    await db.connect()
    await (await example.connect('alice')).contract('token').transfer({ to: 'bob@member-2', amount: 5n })
    const volume = async () => (await db.query('SELECT value FROM token.volume')).rows[0].value
    await until('the payment is in', async () => (await volume()) !== '180', PATIENCE_MS)
    expect(await volume()).toBe('185')
    await db.end()
  })
})

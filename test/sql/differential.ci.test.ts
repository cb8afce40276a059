/** The same random statements on the ledger and on a real PostgreSQL. SQL_SEEDS=100 tries more. */
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import pg from 'pg'
import { approve, policy } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import { startPostgres } from '../../examples/mirror/postgres.js'
import { needs } from '../jest/needs.js'
import { Random } from '../simulator/world/random.js'
import { Generator, KEYS, POSTGRES_TABLES, render, sample } from './generate.js'

const SEEDS = Array.from({ length: Number(process.env.SQL_SEEDS ?? 6) }, (_, at) => at + 1)
const QUERIES = 40

needs('postgresql').describe('beside PostgreSQL', () => {
  let network, db, stop

  beforeAll(async () => {
    db = new pg.Client(startPostgres((given) => (stop = given)))
    await db.connect()
    await db.query(['create schema sample', ...POSTGRES_TABLES].join(';'))
    const rules = policy({ name: 'sample-rules', governs: ['sample'], vote: () => approve() })
    network = await testLedger({ contracts: [sample], policies: [rules], members: 1 })
  })
  afterAll(async () => {
    await Promise.all([db?.end(), network?.close()])
    stop?.()
  })

  /** PostgreSQL pads a decimal with zeros. */
  const textOf = (cell) => (cell === null ? null : `${cell}`.replace(/^(-?\d+)(?:(\.\d*[1-9])0*|\.0+)$/, '$1$2'))

  async function compare(runner, query) {
    const expected = (await db.query({ text: render(query), rowMode: 'array' })).rows.map((row) => row.map(textOf))
    for (const text of [render(query), render(query, false)]) {
      const { columns, rows } = await runner.sql(text).catch((cause) => Promise.reject(new Error(text, { cause })))
      expect({ text, rows: rows.map((row) => columns.map((name) => textOf(row[name]))) }).toEqual({
        text,
        rows: expected,
      })
    }
    return expected.length
  }

  async function write(tx, statement) {
    const text = render(statement)
    expect({ text, changes: (await tx.sql(text)).changes }).toEqual({ text, changes: (await db.query(text)).rowCount })
  }

  test.each(SEEDS)('seed %i gives the same rows, with and without push-down, and over unsent writes', async (seed) => {
    const generator = new Generator(new Random(seed))
    const alice = network.as('alice')
    await alice.transaction(async (tx) => {
      for (const name of Object.keys(KEYS)) {
        await write(tx, `delete from sample.${name}`)
        await write(tx, generator.insert(name))
      }
    })
    let rows = 0
    for (let count = 0; count < QUERIES; count++) rows += await compare(alice, generator.query())
    await alice.transaction(
      async (tx) => {
        for (let count = 0; count < QUERIES / 4; count++) {
          await write(tx, generator.write())
          rows += await compare(tx, generator.query())
        }
      },
      { isolation: 'snapshot', timeoutMs: 600_000 },
    )
    expect(rows).toBeGreaterThan(0)
  })
})

import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import pg from 'pg'
import { connect, loadKey } from 'psephos'
import { startPostgres } from '../../examples/mirror/postgres.js'
import { psephos, psephosJson, root, Running, startCluster, temporaryFolder, until } from '../cluster/index.js'
import { needs } from '../jest/needs.js'

const STOCK = JSON.stringify(join(root, 'test/operations/contracts/stock.ts'))
const ITEM = {
  name: 'a\tb\\\n"é\0',
  price: 10n ** 40n,
  count: 3,
  weight: 0.1,
  isSold: true,
  photo: Uint8Array.of(0, 92),
  tags: ['\ud800', '\\u0000'],
}
const LONG_KEY = Array.from({ length: 700 }, (_, at) => ((at * 2654435761) % 2 ** 25).toString(36)).join('')

needs('postgresql').describe('psephos mirror', () => {
  const cwd = temporaryFolder()
  const mirrors = []
  let cluster, url, stopServer, db, alice, stock
  let ticks = 0

  const deploy = (definition) =>
    writeFileSync(
      join(cwd, 'stock.ts'),
      `import { t } from 'psephos/contract'; import { ITEM, stock } from ${STOCK}; export default ${definition}`,
    )
  const start = () => mirrors[mirrors.push(new Running(['mirror', url], { cwd })) - 1]
  const killOldest = async () => expect(await mirrors.shift().stop('SIGKILL')).toBe('SIGKILL')
  const rows = async (text) => (await db.query({ text, rowMode: 'array' })).rows
  const holds = (sql) => until(sql, async () => (await rows(sql)).length > 0)
  const tick = (count) => Promise.all(Array.from({ length: count }, () => stock.tick({ number: ticks++ })))
  const caughtUp = async () => holds(`SELECT FROM _psephos.mirror WHERE height >= ${await alice.height()}`)
  const counted = () => rows('SELECT (SELECT value::int FROM stock.totals), (SELECT count(*)::int FROM stock.seen)')

  beforeAll(async () => {
    url = startPostgres((stop) => (stopServer = stop))
    deploy('stock()')
    cluster = await startCluster({ files: ['stock.ts'], args: ['--nodes', '1'], cwd })
    alice = await connect({ profile: cluster.profile, signer: await loadKey(join(cwd, '.psephos/keys/alice.key')) })
    stock = alice.contract('stock')
    await (db = new pg.Client(url)).connect()
  })
  afterAll(async () => {
    await Promise.all([...mirrors.map((mirror) => mirror.stop()), db?.end(), alice?.close()])
    await cluster?.dev.stop()
    stopServer?.()
    rmSync(cwd, { recursive: true })
  })

  test('a copy and a block give the same typed rows, whatever they hold', async () => {
    await Promise.all([stock.put({ number: 1, item: ITEM }), tick(1100)])
    for (const key of [10, '10', LONG_KEY]) await stock.note({ key, value: 'copied' })
    await start().printed(/Following the ledger/)
    await stock.put({ number: 2, item: ITEM })
    for (const key of [10n, [10], `${LONG_KEY}!`, '\0', '\ufffd0000']) await stock.note({ key, value: { by: 5n } })
    await stock.note({ key: 10 })
    await caughtUp()

    const { rows: items } = await db.query('SELECT * FROM stock.items ORDER BY key_2')
    const expected = {
      name: 'a\tb\\\n"é\ufffd0000',
      price: `${ITEM.price}`,
      count: '3',
      weight: 0.1,
      isSold: true,
      tags: ['\ufffdd800', '\\u0000'],
      value_xmin: null,
    }
    expect(items).toMatchObject(
      [1, 2].map((n) => ({ ...expected, key: ['alice@member-1', n], key_1: 'alice@member-1', key_2: `${n}` })),
    )
    expect(items.map(({ photo }) => photo.toString('hex'))).toEqual(['005c', '005c'])
    expect(await rows("SELECT _key_type, value FROM stock.loose WHERE key = '10' ORDER BY 1")).toEqual([
      ['bigint', { by: '5' }],
      ['string', 'copied'],
    ])
    expect(await rows('SELECT count(DISTINCT key)::int, count(*)::int FROM stock.loose')).toEqual([[6, 7]])
    expect(await counted()).toEqual([[ticks, ticks]])
  })

  test('each block goes in whole and once, though the mirror is killed inside it', async () => {
    // A lock stops it with some of a block's tables written, and then with all but the height.
    for (const table of ['stock.totals', '_psephos.mirror']) {
      await start().printed(/Another mirror/)
      await db.query(`BEGIN; LOCK ${table} IN EXCLUSIVE MODE`)
      const before = ticks
      await tick(5)
      await holds(`SELECT FROM pg_locks WHERE NOT granted AND relation = '${table}'::regclass`)
      expect(await counted()).toEqual([[before, before]])
      await killOldest()
      await db.query('ROLLBACK')
      await caughtUp()
      expect(await counted()).toEqual([[ticks, ticks]])
    }
  })

  test('it connects again when its connection is ended', async () => {
    await rows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'psephos mirror'")
    await tick(5)
    await caughtUp()
    expect(await counted()).toEqual([[ticks, ticks]])
  })

  test('an upgrade changes the columns, and leaves a view standing', async () => {
    await db.query('CREATE VIEW prices AS SELECT key_2, price FROM stock.items')
    const migrate = `migrate(ctx) { for (const { key, value } of ctx.state.items.scan().rows) ctx.state.items.put(key, { price: value.price + 1n, count: 'many' }) }`
    deploy(`stock({ price: t.bigint(), count: t.string() }, { version: 2, ${migrate} })`)
    await Promise.all([cluster.dev.printed(/Deployed stock/), tick(50)])
    await stock.put({ number: 3, item: { price: 7n, count: 'one' } })
    await caughtUp()
    expect(await rows('SELECT key_2::int, price % 10, count FROM stock.items ORDER BY 1')).toEqual([
      [1, '1', 'many'],
      [2, '1', 'many'],
      [3, '7', 'one'],
    ])
    expect(await rows('SELECT count(*)::int FROM prices')).toEqual([[3]])
    expect(await counted()).toEqual([[ticks, ticks]])
  })

  test("a table's upgrade shows in every row from the block of its switch", async () => {
    const upgrade = '{ upgrade: (row, fromVersion) => ({ ...row, count: `${row.count} in ${fromVersion}` }) }'
    // The later rewriting must find each row changed already.
    await db.query(`
      CREATE TABLE late (count text);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO late VALUES (OLD.count); RETURN NULL; END $$;
      CREATE TRIGGER note AFTER UPDATE ON stock.items FOR EACH ROW WHEN (OLD.count <> NEW.count) EXECUTE FUNCTION note()`)
    deploy(`stock({ price: t.bigint(), count: t.string() }, { version: 3 }, ${upgrade})`)
    await cluster.dev.printed(/Deployed stock[^]*Deployed stock/)
    await until('the rows are rewritten', async () => (await alice.contracts.upgrades()).length === 0)
    await caughtUp()
    expect(await rows('SELECT count FROM stock.items ORDER BY key_2')).toEqual([
      ['many in 2'],
      ['many in 2'],
      ['one in 2'],
    ])
    expect(await rows('SELECT * FROM late')).toEqual([])
  })

  test('it copies again if the blocks that it lacks are pruned', async () => {
    await killOldest()
    await Promise.all([tick(5), stock.note({ key: '10' })])
    await alice.height()
    await tick(5)
    await psephosJson(['node', 'prune', '--before', `${await alice.height()}`, '--dir', cluster.nodes[0].dir])
    expect(await psephos(['mirror', url, '--once'], { cwd })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('pruned'),
    })
    expect(await counted()).toEqual([[ticks, ticks]])
    expect(await rows('SELECT count(*)::int FROM stock.loose')).toEqual([[6]])
  })

  test('each mistake gets one line that says what to do', async () => {
    const refusal = async (...args) => (await psephos(['mirror', ...args, '--once'], { cwd })).stderr
    expect(await refusal(url, '--as', 'bob')).toContain("use an auditor's key")
    expect(await refusal(url, '--contract', 'stok')).toContain('no contract is named "stok"')
    expect(await refusal(url.replace('/postgres?', '/absent?'))).toContain('"absent" does not exist')
    await db.query("UPDATE _psephos.mirror SET genesis = 'other'")
    expect(await refusal(url)).toContain('mirrors another network')
  })
})

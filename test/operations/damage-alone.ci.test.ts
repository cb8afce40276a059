/** The only node of a network, as 0.1.0 left it: its upgrade, its backups, and its repair with no peer to ask. */
import { createHash } from 'node:crypto'
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync, gzipSync } from 'node:zlib'
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals'
import { restoreBackup, takeBackup } from '@psephos/node'
import { KEYS } from '@psephos/protocol/rows'
import { ClassicLevel } from 'classic-level'
import { upgradeDatabase } from '../../packages/node/src/upgrade/database.js'
import { choosePorts, ClusterNode, until } from '../cluster/index.js'
import { unpack } from '../fixtures/releases.js'
import { Random } from '../simulator/world/random.js'
import { HARMS } from './harms.js'
import { withDatabase } from './support.js'

const env = { PSEPHOS_LISTEN: '/ip4/127.0.0.1/tcp/0', PSEPHOS_HTTP_PORT: '0' }
const BALANCES = /^s\/token\//
let cwd, dir, db, node

beforeEach(() => {
  cwd = unpack('release-0.1.0.tar.gz')
  ;[dir, db] = [join(cwd, 'node'), join(cwd, 'node/db')]
  node = new ClusterNode({ member: 'member-1', dir, http: '' })
})
afterEach(async () => {
  await node.kill()
  rmSync(cwd, { recursive: true })
})

const rowsOf = (folder, pattern = /^/) =>
  withDatabase(folder, async (level) => (await level.iterator().all()).filter(([key]) => pattern.test(key)))
const backUp = (name) => takeBackup(dir, join(cwd, name), () => {})
const restore = (name, adopt = false) => restoreBackup(dir, join(cwd, name), () => {}, { adopt })

/** Changes a backup's rows, and gives the file a checksum to match. */
function rewrite(from, to, change) {
  const [header, ...pages] = String(gunzipSync(readFileSync(join(cwd, from))))
    .split('\n')
    .slice(0, -2)
  const text = `${header}\n${JSON.stringify(change(pages.flatMap((page) => JSON.parse(page))))}\n`
  const sha256 = createHash('sha256').update(text).digest('hex')
  writeFileSync(join(cwd, to), gzipSync(`${text}${JSON.stringify({ sha256 })}\n`))
}

test.each([1, 2])('an upgrade that is cut short after write %d goes on to the same rows', async (writes) => {
  cpSync(dir, join(cwd, 'whole'), { recursive: true })
  const level = new ClassicLevel(db)
  await level.open()
  const batch = level.batch.bind(level)
  jest.spyOn(level, 'batch').mockImplementation(() => {
    if (writes-- === 0) throw new Error('the power is cut')
    return batch()
  })
  await expect(upgradeDatabase(level)).rejects.toThrow('the power is cut')
  expect(await level.get(KEYS.identity)).toMatch(/^\[2,/)
  await level.close()
  expect(await rowsOf(dir)).toEqual(await rowsOf(join(cwd, 'whole')))
})

test('a backup is refused, old or new, if a row is changed or missing, or it has none', async () => {
  await backUp('new.backup')
  const changes = [
    (rows) => rows.map(([key, value]) => [key, BALANCES.test(key) ? `${value}0` : value]),
    (rows) => rows.filter(([key]) => !BALANCES.test(key)),
    (rows) => rows.filter(([key]) => key !== KEYS.block(2)),
    () => [],
  ]
  for (const name of ['node.backup', 'new.backup']) {
    for (const change of changes) {
      rewrite(name, 'bad.backup', change)
      for (const adopt of [false, true]) await expect(restore('bad.backup', adopt)).rejects.toThrow('damaged database')
    }
  }
  expect(readdirSync(dir).filter((name) => name.startsWith('db'))).toEqual(['db'])
  const rows = await rowsOf(dir)
  await restore('new.backup')
  expect(await rowsOf(dir)).toEqual(rows)
})

test.each([
  ['a changed row', () => HARMS['row changed'](db, new Random(1), BALANCES), 'DATABASE_DAMAGED'],
  ['a missing row', () => HARMS['row removed'](db, new Random(1), BALANCES), 'DATABASE_DAMAGED'],
  ['a missing block', () => HARMS['row removed'](db, new Random(1), /^b/), 'DATABASE_DAMAGED'],
  ['no rows', () => rmSync(db, { recursive: true }), 'INVALID_FOLDER'],
])('no backup is made of a database with %s', async (_, harm, code) => {
  await withDatabase(dir, () => {})
  await harm()
  await expect(backUp('bad.backup')).rejects.toMatchObject({ code })
  expect(existsSync(join(cwd, 'bad.backup'))).toBe(false)
})

test.each(['CURRENT removed', 'row changed'])('%s: it rebuilds its state from its own blocks', async (harm) => {
  cpSync(dir, join(cwd, 'whole'), { recursive: true })
  // A row is changed under 0.1.0, which the upgrade must not vouch for.
  if (harm !== 'row changed') await withDatabase(dir, () => {})
  await HARMS[harm](db, new Random(1), BALANCES)
  await node.launch({ env }).printed(/DATABASE_DAMAGED[^]*from its own blocks[^]*"msg":"ready"/)
  await node.kill()
  const sound = await rowsOf(join(cwd, 'whole'), /^(s\/token|s\/store|s\/!tx|h\/token|b)/)
  expect(await rowsOf(dir)).toEqual(expect.arrayContaining(sound))
  expect(readdirSync(dir).filter((name) => name.startsWith('db.damaged-'))).toHaveLength(1)
})

test('if its votes are lost it says so, changes nothing, and stays up but not ready until a backup is recovered', async () => {
  await node.start({ env })
  await node.kill()
  await HARMS['log removed'](db, new Random(1))
  const [port] = await choosePorts(1)
  await node.launch({ env: { ...env, PSEPHOS_HTTP_PORT: String(port) } }).printed(/DAMAGED_BEYOND_REPAIR/)
  const reply = await fetch(`http://127.0.0.1:${port}/readyz`)
  expect([reply.status, await reply.json()]).toEqual([503, { ready: false, conditions: ['DATABASE_DAMAGED'] }])
  expect(await node.stop()).toBe(0)
  expect(readdirSync(dir).filter((name) => name.startsWith('db'))).toEqual(['db'])
  await restore('node.backup', true)
  await node.start({ env })
  await until('it seals', async () => (await node.status()).sealedUs > (Date.now() - 5000) * 1000)
})

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { loadKey, verifyReceipt } from 'psephos'
import { root, startCluster } from '../cluster/index.js'
import { Project } from '../packaging/project.js'
import { openWebApp } from './web-app.js'

const files = ['purse', 'purse-rules'].map((name) => join(root, `packages/sdk/test/contracts/${name}.ts`))
const project = new Project()
let cluster

const both = (ledger, name) =>
  [ledger, ledger.shard('bonds')].map((shard) => shard.contract('purse').add.prepare({ name, by: 1n }))

beforeAll(async () => {
  cluster = await startCluster({ files, args: ['--nodes', '2', '--shards', 'bonds=member-2'] })
  project.link('node_modules/@psephos/sdk', 'packages/sdk')
})
afterAll(() => Promise.all([cluster?.close(), project.remove()]))

test('an outside signer signs once for each shard: for a batch, or for a whole session', async () => {
  const key = await loadKey(cluster.keyPath('bob'))
  let prompts = 0
  const signer = { publicKey: key.publicKey, sign: async (bytes) => (prompts++, key.sign(bytes)) }
  const inSession = await cluster.connect('bob', { signer, session: { expiresIn: '1h', contracts: ['purse'] } })
  await inSession.proof((await inSession.batch(both(inSession, 'a'))).id)
  await inSession.transaction(async (tx) => {
    tx.table('purse', 'coins').put('a', await tx.shard('bonds').table('purse', 'coins').get('a'))
  })
  expect(prompts).toBe(2)
  const each = await cluster.connect('bob', { signer })
  await each.batch(both(each, 'a'))
  prompts = 0
  expect([(await each.batch(both(each, 'a'))).result, prompts]).toEqual([[3n, 3n], 2])
})

test('many batches that start together all commit, and so does a call that is submitted', async () => {
  const bob = await cluster.connect('bob')
  const receipts = await Promise.all(Array.from({ length: 200 }, (_, at) => bob.batch(both(bob, `many-${at}`))))
  expect(receipts.map(({ result }) => result)).toEqual(Array(200).fill([1n, 1n]))
  const sent = await bob.shard('bonds').contract('purse').add.submit({ name: 'last', by: 1n })
  expect(await sent.wait()).toMatchObject({ id: sent.id, result: 1n })
})

test("a gateway that is outside a shard leaves only that shard's users in doubt", async () => {
  const bob = await cluster.connect('bob')
  const { id, certificate } = await bob.batch(both(bob, 'relayed'))
  await bob.height()
  const gateway = cluster.nodesOf('main')[0].http
  const statusesOf = async (user, ...subjects) => {
    const ledger = await cluster.connect(user, { gateway })
    return Promise.all(subjects.map((subject) => ledger.status(subject)))
  }
  const lost = { id: '0'.repeat(64), deadline: certificate.time }
  expect(await Promise.all([statusesOf('alice', lost), statusesOf('bob', lost, id)])).toMatchObject([
    [{ state: 'dropped' }],
    [
      { state: 'unknown', unreached: ['bonds'] },
      { result: [1n], hidden: [], unreached: ['bonds'] },
    ],
  ])
})

test("a page spans shards through one gateway, and a guest's own reader needs no other shard", async () => {
  const { page, errors, close } = await openWebApp(project)
  const [main, bonds] = ['main', 'bonds'].map((shard) => cluster.nodesOf(shard).at(-1))
  const [mainGenesis, bondsGenesis] = [main, bonds].map(({ dir }) => join(dir, 'genesis.json'))
  const seen = await page
    .evaluate(
      async ({ key, profile, ...options }) => {
        const byProfile = await window.sdk.connect({ profile, signer: await window.sdk.parseKey(key) })
        const refusal = await byProfile
          .shard('bonds')
          .whoami()
          .catch(({ message }) => message)
        await byProfile.close()
        const ledger = await window.sdk.connect({ ...options, signer: await window.sdk.parseKey(key) })
        const calls = [ledger, ledger.shard('bonds')].map((one) =>
          one.contract('purse').add.prepare({ name: 'web', by: 2n }),
        )
        const { id } = await ledger.batch(calls)
        const sql =
          "select sum(value) as sum from (select * from purse.coins union all select * from bonds.purse.coins) where key = 'web'"
        const { rows } = await ledger.sql(sql)
        const { value: event } = await ledger.shard('bonds').events({ name: 'Added' }).next()
        const proof = await ledger.proof(id)
        const { members } = await ledger.shard('bonds').members.list()
        await ledger.close()
        return { id, sum: rows[0].sum, event: event.name, members: members.length, proof, refusal }
      },
      {
        gateway: main.http,
        profile: { ...cluster.profile, gateways: [main.http] },
        genesisHash: cluster.profile.genesisHash,
        key: readFileSync(cluster.keyPath('bob'), 'utf8'),
      },
    )
    .finally(close)
  expect([seen, errors]).toMatchObject([{ sum: 4n, event: 'Added', members: 1 }, []])
  expect(seen.refusal).toMatch(/member-1, which is outside this shard: give connect your own member's gateway/)
  expect(verifyReceipt(seen.proof, [mainGenesis, bondsGenesis]).result).toEqual([2n, 2n])

  await Promise.all(cluster.nodesOf('main').map((node) => node.kill()))
  const reader = await cluster.connect('bob', { profile: join(bonds.dir, 'profile.json'), gateway: bonds.http })
  expect(await reader.status(seen.id)).toMatchObject({ state: 'sealed', result: [2n], hidden: [], unreached: ['main'] })
  expect(verifyReceipt(await reader.proof(seen.id), bondsGenesis).parts.map(({ isHidden }) => isHidden)).toEqual([
    true,
    false,
  ])
})

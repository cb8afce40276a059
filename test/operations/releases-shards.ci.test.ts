import { rmSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { verifyReceipt } from 'psephos'
import { shiftedClock } from '../cluster/clock.js'
import { startCluster, until } from '../cluster/index.js'
import { factsIn, SHARDED_NETWORKS, unpack } from '../fixtures/releases.js'

describe.each(SHARDED_NETWORKS)('the shards in %s', (archive) => {
  let cwd, facts, cluster, shards, hashes
  const nodesOf = (shard: string) => cluster.nodes.filter((_, at) => cluster.ready.nodes[at].shard === shard)
  const orderInBoth = (ref: string, options = {}) =>
    shards[0].batch(
      shards.map((shard) => shard.contract('desk').order.prepare({ ref, amount: 2n })),
      { disclose: ['main'], ...options },
    )

  beforeAll(async () => {
    cwd = unpack(archive)
    facts = factsIn(cwd)
    // For every process that this file starts, the job has just fallen due.
    process.env.NODE_OPTIONS = `--import "${shiftedClock(facts.dueMs - Date.now())}"`
    cluster = await startCluster({ cwd })
    const alice = await cluster.connect('alice')
    shards = [alice, alice.shard('shard-2')]
    await shards[1].ready()
    hashes = shards.map(({ genesisHash }) => genesisHash)
  })
  afterAll(async () => {
    await cluster?.close()
    delete process.env.NODE_OPTIONS
    rmSync(cwd, { recursive: true })
  })

  test('are still linked, and commit a spanning transaction once', async () => {
    expect((await orderInBoth('both', { idempotencyKey: 'both' })).id).toBe(facts.ids.spanning)
    expect((await orderInBoth('new')).result).toEqual(['new', 'new'])
  })

  test('keep their proofs valid, and give new ones of old calls', async () => {
    for (const proof of [facts.proofs.spanning, await shards[0].proof(facts.ids.spanning)])
      expect(verifyReceipt(proof, hashes).result).toEqual(['both', 'both'])
    expect(verifyReceipt(facts.proofs.bundled, hashes[0]).id).toBe(facts.ids.bundled)
  })

  test('run the job that was waiting', async () => {
    const ordered = () => shards[1].contract('desk').ordersBy({ user: 'desk@_contract' })
    await until('the job has run', async () => (await ordered()).length > 0)
    expect(await ordered()).toEqual(['later'])
  })

  test("restore a guest's backup, and that node catches up", async () => {
    const [node] = nodesOf('shard-2')
    const height = await shards[1].height()
    await node.stop()
    expect((await cluster.json('node', 'restore', 'shard-2.backup', '--dir', node.dir)).rows).toBeGreaterThan(0)
    await node.start()
    await until('it has caught up', async () => (await node.status()).height >= height)
  })

  test('pass an audit against each other, of their old exports and of their whole history', async () => {
    const verify = (...files: string[]) =>
      cluster.json('audit', 'verify', ...files, ...hashes.flatMap((hash) => ['--genesis-hash', hash]))
    const heights = await Promise.all(shards.map((shard) => shard.height()))
    const nodes = ['main', 'shard-2'].map((shard) => nodesOf(shard)[0])
    for (const [at, node] of nodes.entries())
      await until('it has every block', async () => (await node.status()).height >= heights[at])
    const [old, whole] = await Promise.all([
      verify('main.jsonl', 'shard-2.jsonl'),
      verify(...nodes.map(({ dir }) => dir)),
    ])
    const audited = (spanning: number) => ({ unchecked: 0, shards: Array(2).fill({ executed: true, spanning }) })
    expect([old, whole]).toMatchObject([audited(1), audited(2)])
  })
})

import { expect, test } from '@jest/globals'
import { sharedHead, startCluster } from '../cluster/index.js'
import { failure, STORE, withDatabase } from './support.js'

test('a repeated call whose receipt no member has ends, names the first call, and repeats nothing', async () => {
  const cluster = await startCluster({ files: [STORE], args: ['--nodes', '1'] })
  try {
    const [node] = cluster.nodes
    const store = (await cluster.connect('alice')).contract('store')
    const pay = () => store.note({ key: 'a', text: 'paid' }, { idempotencyKey: 'invoice-1' })
    const { id } = await pay()
    await sharedHead([node])
    await node.stop()
    await cluster.json('node', 'prune', '--keep', '0s', '--dir', node.dir)
    // As on a node that began from a snapshot.
    await withDatabase(node.dir, (db) => db.clear({ gte: 'k/', lt: 'k0' }))
    await node.start()
    expect(await failure(pay())).toMatchObject({ code: 'OUTCOME_UNKNOWN', id })
    expect(await store.calls({})).toBe(1n)
  } finally {
    await cluster.close()
  }
})

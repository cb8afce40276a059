import { expect, test } from '@jest/globals'
import { startCluster } from '../start.js'

test('a member is not ready while the ledger stands still with every link open', () => {
  const { cluster } = startCluster()
  const [{ replica }, ...others] = cluster.nodes
  cluster.network.partition((from) => others.slice(0, 2).some(({ host }) => host === from))
  cluster.run(7000)
  expect(replica.status()).toMatchObject({ ready: false, conditions: ['NOT_SEALING'] })
  cluster.network.heal()
  cluster.run(2000)
  expect(replica.status()).toMatchObject({ ready: true, conditions: [] })
})

test('the return of a quorum is not taken for a ledger that stands still', () => {
  const { cluster } = startCluster()
  const away = cluster.nodes.slice(0, 2)
  for (const node of away) node.crash()
  cluster.run(10_000)
  for (const node of away) node.start()
  cluster.run(20)
  expect(cluster.nodes[5].replica.status().conditions).toEqual([])
  cluster.run(3000)
  expect(cluster.paths['warning NOT_SEALING']).toBeUndefined()
})

import { expect, test } from '@jest/globals'
import { encode, membersCodec } from '@psephos/core'
import { Client } from '@psephos/protocol'
import { startCluster } from './start.js'
import { Host } from './world/network.js'

test('a new client that hears of a smaller committee from the member that left has the right time once it is ready', () => {
  const { cluster, alice } = startCluster()
  const { genesis, nodes, keys, callers, jitter, network } = cluster
  alice.transact([['members', encode(membersCodec, genesis.members.slice(0, 5))]], { timeoutMs: 5000 })
  cluster.demand(5000, () => (nodes[0].replica.status().epoch === 1 ? undefined : 'the epoch has not changed'))

  for (const { host } of nodes.slice(0, 5)) host.lagUs = 10_000
  const host = new Host('bob')
  host.wall.skewUs = 600e6
  let errorUs
  const client = new Client({
    network: cluster.id,
    key: callers.bob,
    clock: network.boot(host),
    random: (length) => jitter.bytes(length),
    verify: keys.verify,
    onReady: () => (errorUs = client.nowUs() - cluster.nowUs),
  })
  cluster.attach(host)
  network.listen(host, client)
  cluster.run(100)
  expect(Math.abs(errorUs)).toBeLessThan(20_000)
})

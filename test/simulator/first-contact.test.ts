import { expect, test } from '@jest/globals'
import { encode, membersCodec } from '@psephos/core'
import { Client, encodeFrame } from '@psephos/protocol'
import { Forger } from './actors/forger.js'
import { epochsOf } from './inspect.js'
import { startCluster } from './start.js'
import { Host } from './world/network.js'

test('a new client that hears of a smaller committee from the member that left has the right time once it is ready', () => {
  const { cluster, alice } = startCluster()
  const { genesis, nodes, keys, callers, jitter } = cluster
  alice.transact([['members', encode(membersCodec, genesis.members.slice(0, 5))]], { timeoutMs: 5000 })
  const epochs = epochsOf(nodes[0])
  cluster.demand(5000, () => (epochs.current.epoch === 1 ? undefined : 'the epoch has not changed'))

  const clock = cluster.network.boot(new Host('bob'))
  const random = (length) => jitter.bytes(length)
  const client = new Client({ network: cluster.id, key: callers.bob, clock, random, verify: keys.verify })
  const welcome = ({ key, member }, changes) => {
    const time = new Forger(cluster, key).sign({ type: 'time', clockUs: cluster.nowUs }, 0)
    const message = { type: 'welcome', sentUs: clock.monotonicUs(), time, genesis, changes }
    client.received({ remoteKey: member.key, send() {} }, encodeFrame([message]))
  }
  welcome(nodes[0], [])
  expect(client.isReady).toBe(false)
  welcome(nodes[5], epochs.changes)
  expect([client.isReady, client.nowUs()]).toEqual([true, cluster.nowUs])
})

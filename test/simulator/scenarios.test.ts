import { describe, expect, test } from '@jest/globals'
import { attemptIdOf, DEFAULT_TIMING } from '@psephos/core'
import { decodeFrame, encodeFrame } from '@psephos/protocol'
import { settleAndJudge } from './checks/verdict.js'
import { placeOf } from './inspect.js'
import { runCall, startCluster } from './start.js'
import { ROWS } from './workload/program.js'

// Every duration here is simulated time under the default timing, so none depends on the machine.
const TEN_MINUTES_MS = 600_000
const UPDATE = [['mix', `${ROWS}a`, 1]]

function commitWithin(cluster, user, withinMs) {
  expect(runCall(cluster, user, UPDATE, withinMs).result.type).toBe('committed')
}

describe('a client that is killed between its votes and its certificate', () => {
  const seeds = [1, 2, 3, 4, 5, 6]
  test.each([
    ['with every replica up', 'decided', 0],
    ['before it logs, with a replica down', 'log', 1],
    ['after it logs, with a replica down', 'decided', 1],
  ])('%s leaves its keys usable within a second', (_, lastWord, down) => {
    for (const seed of seeds) {
      const { cluster, alice, bob } = startCluster({ seed, users: ['alice', 'bob'] })
      if (down) cluster.nodes[seed - 1].crash()
      cluster.run(20)
      alice.host.tamper = (frame) => {
        if (decodeFrame(frame).some(({ type }) => type === lastWord)) alice.crash()
        return alice.host.process ? [frame] : []
      }
      const orphan = alice.transact(UPDATE, { timeoutMs: 10_000 })
      cluster.demand(100, () => (alice.host.process ? 'the client lives' : undefined))

      commitWithin(cluster, bob, 1000)
      cluster.nodes[seed - 1].start()
      settleAndJudge(cluster, 5000)
      expect(placeOf(cluster.nodes[0], orphan.id)).toEqual({ height: 1, index: 0 })
    }
  })
})

describe.each([TEN_MINUTES_MS, -TEN_MINUTES_MS])('a clock that is %d ms off', (skewMs) => {
  test("does not matter if it is a client's", () => {
    const { cluster } = startCluster()
    const carol = cluster.addUser('carol')
    carol.host.wall.skewUs = skewMs * 1000
    carol.start()
    commitWithin(cluster, carol, 50)
    const read = carol.query([['get', `${ROWS}a`]], { timeoutMs: 50 })
    settleAndJudge(cluster, 5000)
    expect(read.result.type).toBe('answered')
  })

  test("is reported if it is a node's, and the others carry on", () => {
    const { cluster, alice } = startCluster()
    const [wrong] = cluster.nodes
    wrong.host.wall.skewUs = skewMs * 1000
    for (let round = 0; round < 5; round++) {
      commitWithin(cluster, alice, 250)
      cluster.run(700)
    }
    const statuses = cluster.nodes.map(({ replica }) => replica.status())
    expect(statuses.map(({ conditions }) => conditions)).toEqual([['CLOCK_SKEW'], [], [], [], [], []])
    expect(Math.max(...statuses.map(({ closedUs }) => closedUs))).toBeLessThan(cluster.nowUs)
    settleAndJudge(cluster, 5000)
  })
})

test.each([
  ['frames vanish', false],
  ['links close', true],
])('after ten minutes of a 3-3 partition in which %s, commits resume within two seconds', (_, closes) => {
  const { cluster, alice, bob } = startCluster({ users: ['alice', 'bob'] })
  const side = new Set([...cluster.nodes.slice(0, 3), alice].map(({ host }) => host))
  const isCut = (from, to) => side.has(from) !== side.has(to)
  cluster.network.partition(isCut)
  if (closes) cluster.network.reset(isCut)
  const patient = alice.transact(UPDATE, { timeoutMs: 2 * TEN_MINUTES_MS })
  bob.transact(UPDATE, { timeoutMs: 1000 })
  cluster.run(TEN_MINUTES_MS)
  expect(patient.result).toBeUndefined()

  cluster.network.heal()
  const fresh = bob.transact(UPDATE, { timeoutMs: 10_000 })
  cluster.demand(2000, () => (patient.result && fresh.result ? undefined : 'commits have not resumed'))
  expect([patient.result.type, fresh.result.type]).toEqual(['committed', 'committed'])
  settleAndJudge(cluster, 5000)
})

test('while sealing is stalled, what a replica holds is capped, and all goes on once it seals again', () => {
  const cap = 40
  const { cluster, alice } = startCluster({ capacity: { unsealedAttempts: cap } })
  for (const { host } of cluster.nodes) {
    host.tamper = (frame) => [encodeFrame(decodeFrame(frame).filter(({ type }) => type !== 'seal'))]
  }
  const held = () => cluster.nodes.map(({ replica, drive }) => [replica.status().unsealedAttempts, drive.rows.size])
  const load = (count) => {
    for (let index = 0; index < count; index++) {
      alice.transact([['put', `${ROWS}${index}`, index]], { timeoutMs: 100 })
      cluster.run(20)
    }
  }
  load(2 * cap)
  const whenFull = held()
  load(8 * cap)
  // One caller is refused once the replica is past seven eighths full: the rest is kept for others.
  expect(whenFull.map(([attempts]) => attempts)).toEqual(Array(6).fill((cap * 7) / 8 + 1))
  expect(held()).toEqual(whenFull)
  for (const { replica } of cluster.nodes) expect(replica.status().conditions).toEqual(['NOT_SEALING', 'BACKPRESSURE'])

  for (const { host } of cluster.nodes) host.tamper = undefined
  commitWithin(cluster, alice, 2000)
  settleAndJudge(cluster, 5000)
  expect(held().map(([attempts]) => attempts)).toEqual(Array(6).fill(0))
})

test('a member that makes up attempts to finish neither fills a replica nor crowds clients out', () => {
  const cap = 40
  const { cluster, alice } = startCluster({ capacity: { unsealedAttempts: cap } })
  const [liar, victim] = cluster.nodes
  let madeUp = 0
  const finish = () => {
    const attempt = attemptIdOf(`${madeUp++}`, 0, victim.replica.status().closedUs)
    return { type: 'finish', attempt, contents: null }
  }
  for (const { host } of cluster.nodes) {
    host.tamper = (frame) => {
      const unsealed = decodeFrame(frame).filter(({ type }) => type !== 'seal')
      return [encodeFrame(host === liar.host ? [...unsealed, ...Array.from({ length: 50 }, finish)] : unsealed)]
    }
  }
  cluster.run(4000)
  expect(madeUp).toBeGreaterThan(10 * cap)
  expect(victim.replica.status()).toMatchObject({ unsealedAttempts: 2 * cap, conditions: [] })
  commitWithin(cluster, alice, 1000)
})

test('a replica that was down fetches a block of many chunks, in several replies', () => {
  const { cluster, alice } = startCluster()
  const [absent] = cluster.nodes
  absent.crash()
  const padding = ['oppose', ['x'.repeat(20_000)]]
  for (let index = 0; index < 100; index++)
    alice.transact([['put', `${ROWS}${index}`, index], padding], { timeoutMs: 1000 })
  cluster.run(2000)
  let replies = 0
  cluster.eavesdroppers.push((frame) => (replies += frame.includes('["blocks",[[')))
  absent.start()
  settleAndJudge(cluster, 2000)
  expect(absent.replica.status().counters).toMatchObject({ blocksFetched: 1, transactionsSealed: 100 })
  expect(replies).toBeGreaterThan(1)
})

test('a replica whose seal stands still catches up within a window of hearing that a peer is ahead', () => {
  const { cluster, alice } = startCluster()
  const [leftOut, ...others] = cluster.nodes
  cluster.run(2000)
  leftOut.host.intercept = (frame) => encodeFrame(decodeFrame(frame).filter(({ type }) => type !== 'seal'))
  commitWithin(cluster, alice, 50)
  cluster.demand(2000, () => (others[0].replica.status().height === 1 ? undefined : 'it is not sealed'))
  const isAhead = ({ sealedUs }) => sealedUs >= cluster.chain.headers[0]?.throughUs
  cluster.demand(2000, () => (leftOut.replica.status().peers.some(isAhead) ? undefined : 'it has not heard'))
  cluster.run(DEFAULT_TIMING.windowMs + 20)
  expect(leftOut.replica.status()).toMatchObject({ height: 1, counters: { blocksFetched: 1 } })
})

test('an observer that is restored from a backup has no votes to forget, and is ready', () => {
  const { cluster, alice } = startCluster({ observers: 1 })
  const observer = cluster.nodes.at(-1)
  observer.crash()
  observer.markedLost = true
  observer.start()
  commitWithin(cluster, alice, 50)
  settleAndJudge(cluster, 5000)
  expect(observer.replica.status()).toMatchObject({ ready: true, height: 1 })
})

import { expect, test } from '@jest/globals'
import { Plotter } from './actors/plotter.js'
import { goBackTo } from './adoption.js'
import { committeeOf, placeOf } from './inspect.js'
import { runCall, startCluster } from './start.js'
import { ROWS } from './workload/program.js'

const UPDATE = ['mix', `${ROWS}a`, 1]

test.each([1, 2, 3])('all can adopt the disk of a member that was outvoted, as it was after write %d', (writes) => {
  const { cluster, alice } = startCluster()
  const [survivor] = cluster.nodes
  cluster.network.partition((...ends) => ends.includes(survivor.host) && ends.includes(alice.host))
  runCall(cluster, alice, [UPDATE])
  cluster.run(20)
  cluster.network.heal()
  const backups = []
  survivor.drive.onWrite = () => backups.push(new Map(survivor.drive.rows))
  expect(runCall(cluster, alice, [UPDATE]).result.receipt.certificate.logged).not.toEqual([])
  cluster.run(20)
  expect(survivor.replica.status().counters.effectsFetched).toBe(1)
  goBackTo(cluster, backups[writes] ?? survivor.drive.rows)
})

test('a call that was rejected stays so, when all adopt the disk of a member that voted for it', () => {
  const { cluster, alice } = startCluster()
  const [survivor] = cluster.nodes
  const { id, result } = runCall(cluster, alice, [UPDATE, ['oppose', ['m2', 'm3', 'm4', 'm5', 'm6']]])
  expect(result.type).toBe('rejected')
  cluster.run(20)
  goBackTo(cluster, survivor.drive.rows)
  expect(placeOf(survivor, id)).toBeUndefined()
})

test.each([
  ['earlier', -1],
  ['later', 1],
])('of two updates that missed each other, only the certified one is adopted, if it is the %s', (_, offsetUs) => {
  const { cluster } = startCluster()
  const [survivor] = cluster.nodes
  const plotter = Plotter.join(cluster)
  cluster.run(20)
  const committee = committeeOf(survivor)
  const others = plotter.links.filter(({ remoteKey }) => remoteKey !== survivor.member.key)
  const own = plotter.links.filter((link) => !others.includes(link))
  const stale = plotter.attempt(plotter.intend([UPDATE]), committee, cluster.nowUs, own)
  const certified = plotter.attempt(plotter.intend([UPDATE]), committee, cluster.nowUs + offsetUs, others)
  for (const move of ['log', 'certify']) {
    cluster.run(20)
    plotter[move](certified, plotter.commitOf(certified), move === 'log' ? others : plotter.links)
  }
  cluster.run(20)
  expect([...stale.votes.values()].map(({ statement }) => statement.type)).toEqual(['commit'])

  goBackTo(cluster, survivor.drive.rows)
  const sealed = cluster.chain.readFrom(survivor.drive.rows).flatMap(({ bundles }) => bundles)
  const isSealed = ({ id }) => sealed.some(({ certificate }) => certificate.attempt === id)
  expect([certified, stale].map(isSealed)).toEqual([true, false])
})

const [ROW, PAID] = [`${ROWS}new`, ['put', `${ROWS}paid`, 1]]
const SCAN = ['scan', ROWS, `${ROWS}~`, 100, false]

/** Alice's calls reach every member but the first, which learns of one only when it is told. */
function startWithSurvivor() {
  const { cluster, alice, bob } = startCluster({ users: ['alice', 'bob'] })
  const [survivor] = cluster.nodes
  cluster.network.partition((...ends) => ends.includes(survivor.host) && ends.includes(alice.host))
  const courier = Plotter.join(cluster)
  cluster.run(410)
  const adopt = (...told) => {
    for (const { result } of told)
      courier.send(courier.links, { type: 'decided', certificate: result.receipt.certificate })
    cluster.run(30)
    cluster.network.heal()
    goBackTo(cluster, new Map(survivor.drive.rows))
  }
  return { cluster, alice, bob, survivor, adopt }
}

test.each([
  ['read', ['get', ROW], [['delete', ROW]]],
  ['scanned', SCAN, [['delete', ROW]]],
  [
    'scanned, after a put,',
    SCAN,
    [
      ['put', ROW, 1],
      ['delete', ROW],
    ],
  ],
])('a fast commit that %s where the survivor missed a delete is kept', (_, read, writes) => {
  const { cluster, alice, bob, survivor, adopt } = startWithSurvivor()
  const missed = writes.map((write) => runCall(cluster, alice, [write]))
  const paid = runCall(cluster, bob, [read, PAID])
  expect(paid.result.receipt.certificate.logged).toEqual([])
  adopt(...missed)
  expect(placeOf(survivor, paid.id)).toBeDefined()
})

test.each([
  ['put', ['put', ROW, 2]],
  ['delete', ['delete', ROW]],
])('a fast commit is kept though a later call read a %s of its row that the survivor never saw', (_, unseen) => {
  const { cluster, alice, bob, survivor, adopt } = startWithSurvivor()
  const paid = runCall(cluster, bob, [['put', ROW, 1]])
  expect(paid.result.receipt.certificate.logged).toEqual([])
  runCall(cluster, alice, [unseen])
  adopt(runCall(cluster, alice, [['get', ROW], PAID]))
  expect(placeOf(survivor, paid.id)).toBeDefined()
})

test('a vote on a scan that missed the delete of a row that was there is not adopted', () => {
  const { cluster, alice, bob, survivor, adopt } = startWithSurvivor()
  runCall(cluster, bob, [['put', ROW, 1]])
  cluster.run(2000)
  const missed = runCall(cluster, alice, [['delete', ROW]])
  cluster.network.partition((...ends) => ends.includes(bob.host) && !ends.includes(survivor.host))
  const stale = bob.transact([SCAN, PAID], { timeoutMs: 1000 })
  cluster.run(20)
  adopt(missed)
  expect([missed, stale].map(({ id }) => placeOf(survivor, id) !== undefined)).toEqual([true, false])
})

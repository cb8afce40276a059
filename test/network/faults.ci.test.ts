import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals'
import { portOf, sharedHead, startCluster, startProxy, until } from '../cluster/index.js'
import { connectTapped, contend, TALLY } from './support.js'

let cluster, nodes, ledgers
beforeAll(async () => {
  cluster = await startCluster({ files: [TALLY] })
  nodes = cluster.nodes
  // Each has a driver of its own, so they race as separate processes would.
  ledgers = await Promise.all(['alice', 'bob'].map(async (user) => (await connectTapped(cluster, user)).ledger))
})
afterAll(async () => {
  await Promise.all(ledgers.map((ledger) => ledger.close()))
  await cluster.close()
})

const logged = (node, code) => until(`${node.member} logs ${code}`, () => node.log.some((line) => line.code === code))

async function expectOneChain(load) {
  await load.finish()
  await sharedHead(nodes)
  for (const node of nodes) expect((await node.status()).counters.equivocations).toBe(0)
}

test('nothing is lost when one replica is killed under contended load, and then all six', async () => {
  const load = contend(ledgers)
  await load.progress()
  await nodes[1].kill()
  await load.progress()
  await nodes[1].start()
  await load.progress()
  await Promise.all(nodes.map((node) => node.kill()))
  await Promise.all(nodes.map((node) => node.start()))
  await load.progress()
  await expectOneChain(load)
  expect(nodes.flatMap((node) => node.log).filter(({ code }) => code === 'LOST_STATE')).toEqual([])
})

test('commits and seals go on while a replica is frozen, and it catches up', async () => {
  const load = contend(ledgers)
  await load.progress()
  nodes[4].signal('SIGSTOP')
  await load.progress()
  const { height } = await nodes[0].status()
  await until('more blocks are sealed', async () => (await nodes[0].status()).height > height + 4)
  nodes[4].signal('SIGCONT')
  await load.progress()
  await expectOneChain(load)
})

test('a folder that is put back by hand is caught, and votes again once that is safe', async () => {
  const node = nodes[2]
  const [db, copy] = [join(node.dir, 'db'), join(cluster.cwd, 'copy')]
  await node.stop()
  cpSync(db, copy, { recursive: true })
  await node.start()
  const load = contend(ledgers)
  const { closedUs } = await node.status()
  await until('it has promised more', async () => (await node.status()).closedUs > closedUs + 500_000)
  await node.kill()
  rmSync(db, { recursive: true })
  cpSync(copy, db, { recursive: true })

  await node.start()
  await logged(node, 'LOST_STATE')
  await until('it votes', async () => (await node.status()).counters.commitVotes > 0)
  await expectOneChain(load)
})

test.each([600_000, -600_000])('a node whose clock is %i ms off says so, and the others carry on', async (offsetMs) => {
  await nodes[3].stop()
  nodes[3].launch({ clockOffsetMs: offsetMs })
  await logged(nodes[3], 'CLOCK_SKEW')
  const load = contend(ledgers)
  await load.progress()
  await load.finish()
  await sharedHead(nodes.filter((node) => node !== nodes[3]))
  expect((await nodes[0].status()).conditions).toEqual([])
})

test.each([600_000, -600_000])('a client whose clock is %i ms off works', async (offsetMs) => {
  const now = Date.now
  const skewed = jest.spyOn(Date, 'now').mockImplementation(() => now() + offsetMs)
  try {
    const { ledger } = await connectTapped(cluster, 'carol')
    const key = `skew ${offsetMs}`
    expect((await ledger.contract('tally').increment({ key })).result).toBe(1)
    expect(await ledger.contract('tally').count({ key })).toBe(1)
    await ledger.close()
  } finally {
    skewed.mockRestore()
  }
})

test('a 3-3 partition commits nothing, and heals with one chain', async () => {
  const { members } = cluster.profile
  const proxies = await Promise.all(members.map(({ addresses }) => startProxy(portOf(addresses[0]))))
  const sideOf = (index) => (index < 3 ? 0 : 1)
  const viewFrom = (side) =>
    members.map((member, index) =>
      sideOf(index) === side ? member : { ...member, addresses: [proxies[index].address] },
    )
  const dial = (side) => JSON.stringify(Object.fromEntries(viewFrom(side).map((one) => [one.name, one.addresses])))
  try {
    await Promise.all(nodes.map((node) => node.stop()))
    await Promise.all(nodes.map((node, index) => node.start({ env: { PSEPHOS_DIAL: dial(sideOf(index)) } })))
    const connectFrom = (side) => cluster.connect('alice', { profile: { ...cluster.profile, members: viewFrom(side) } })
    const load = contend([await connectFrom(0), await connectFrom(1)])
    await load.progress()

    for (const proxy of proxies) proxy.cut()
    await until('a side finds no quorum', async () => (await nodes[0].status()).conditions.includes('NO_QUORUM'))
    const [count, { height }] = [load.count, await nodes[0].status()]
    await sleep(500)
    expect([load.count, (await nodes[0].status()).height]).toEqual([count, height])
    expect((await fetch(`${nodes[0].http}/readyz`)).status).toBe(503)

    for (const proxy of proxies) proxy.heal()
    await load.progress()
    await expectOneChain(load)
  } finally {
    for (const proxy of proxies) proxy.close()
  }
})

import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { approveWith } from '@psephos/sdk/governance'
import { loadKey, verifyReceipt } from 'psephos'
import { choosePorts, ClusterNode, sharedHead, startCluster, until } from '../cluster/index.js'
import { contend, TALLY } from './support.js'

/** One network, which starts with three members, grows to seven and shrinks again. */
let cluster, nodes, officers, ledgers
const proofs = []

beforeAll(async () => {
  cluster = await startCluster({ files: [TALLY], args: ['--nodes', '3'] })
  nodes = cluster.nodes
  officers = await Promise.all([1, 2, 3].map((number) => cluster.connect(`officer-${number}`)))
  ledgers = await Promise.all(['alice', 'bob'].map((user) => cluster.connect(user)))
})
afterAll(() => cluster?.close())

/** One caller that never repeats a call, so that any error shows. */
function callSteadily() {
  const key = crypto.randomUUID()
  const load = { count: 0, errors: [], isRunning: true }
  const ended = (async () => {
    while (load.isRunning) {
      const call = ledgers[0].contract('tally').increment({ key }, { timeoutMs: 30_000 })
      await call.then(
        () => load.count++,
        (error) => load.errors.push(error),
      )
      await new Promise((resolve) => setTimeout(resolve, 30))
    }
  })()
  return {
    progress(target = load.count + 2) {
      return until('more calls commit', () => load.count >= target || load.errors.length > 0)
    },
    async finish() {
      load.isRunning = false
      await ended
      expect(load.errors).toEqual([])
      expect(await ledgers[0].contract('tally').count({ key })).toBe(load.count)
    },
  }
}

async function survivesKillsAndRestarts() {
  const load = contend(ledgers)
  await load.progress()
  await nodes[0].kill()
  await load.progress()
  const { height } = await nodes[1].status()
  await until('the others seal', async () => (await nodes[1].status()).height > height)
  // Neither of them could start if it needed every member.
  await nodes[1].kill()
  await nodes[0].start()
  await load.progress()
  await nodes[1].start()
  await load.finish()

  const steady = callSteadily()
  for (const node of nodes) {
    await node.stop()
    await steady.progress()
    await node.start()
  }
  await steady.finish()
  await sharedHead(nodes)
}

async function keepProof() {
  const { id } = await ledgers[0].contract('tally').increment({ key: 'proved' })
  proofs.push(await ledgers[0].proof(id))
}

async function add(name: string) {
  const [port, httpPort] = await choosePorts(2)
  await cluster.json('key', 'new', `${name}.key`)
  await cluster.json(
    'member',
    'init',
    name,
    '--dir',
    name,
    '--address',
    `127.0.0.1:${port}`,
    '--officer',
    `ann=${name}.key`,
  )
  const change = await approveWith(
    officers,
    await cluster.json('member', 'add', `${name}.member.json`, '--as', 'officer-1'),
  )
  await cluster.json(
    'node',
    'join',
    '.psephos/genesis.json',
    '--profile',
    '.psephos/profile.json',
    '--dir',
    name,
    '--http-port',
    `${httpPort}`,
  )
  nodes.push(new ClusterNode({ member: name, dir: join(cluster.cwd, name), http: `http://127.0.0.1:${httpPort}` }))
  await nodes.at(-1).start()
  officers.push(await cluster.connect('alice', { signer: await loadKey(join(cluster.cwd, `${name}.key`)) }))
  await keepProof()
  return change
}

test('three members carry on through kills and a rolling restart', async () => {
  await keepProof()
  await survivesKillsAndRestarts()
  const { stdout } = await cluster.run('node', 'status', '--dir', nodes[0].dir)
  expect(stdout).toContain('3 members survive 1 that is down, and none that lies')
})

test('of three, a database that was put back forms no quorum with a member that was away', async () => {
  const [restored, away, witness] = nodes
  const [db, copy] = [join(restored.dir, 'db'), join(cluster.cwd, 'copy')]
  const tally = ledgers[0].contract('tally')
  await Promise.all([restored.stop(), away.stop()])
  cpSync(db, copy, { recursive: true, preserveTimestamps: true })
  await restored.start()
  await tally.increment({ key: 'fork' })
  await Promise.all([restored.kill(), witness.kill()])
  rmSync(db, { recursive: true })
  cpSync(copy, db, { recursive: true, preserveTimestamps: true })

  restored.launch()
  away.launch()
  await until('it waits', async () => (await restored.status())?.conditions.includes('DISK_IN_DOUBT'))
  await expect(tally.increment({ key: 'other' }, { timeoutMs: 1000 })).rejects.toThrow()
  await witness.start()
  await until('it votes again', async () => (await restored.status()).ready)
  expect((await tally.increment({ key: 'fork' })).result).toBe(2)
  await sharedHead(nodes)
})

test('a fourth joins, and four carry on through kills and a rolling restart', async () => {
  expect(await add('fourth')).toMatchObject({ n: 4, f: 1, t: 1 })
  await survivesKillsAndRestarts()
})

test('it grows to seven, votes for f = 2, and shrinks to three, under load', async () => {
  const load = callSteadily()
  for (const name of ['fifth', 'sixth', 'seventh']) expect(await add(name)).toMatchObject({ f: 1, t: 1 })
  const proposed = await cluster.run('network', 'faults', '2', '--as', 'officer-1')
  expect(proposed.stdout).toContain('7 members survive 2 that are down or lie. A commit takes two round trips')
  await approveWith(officers, { state: 'proposed', id: /[0-9a-f]{64}/.exec(proposed.stdout)[0] })
  await keepProof()
  for (const f of [1, 1, 1, 0]) {
    const node = nodes.at(-1)
    const removal = await officers[0].members.remove(node.member, { acceptLowerF: true })
    expect(await approveWith(officers, removal)).toMatchObject({ n: nodes.length - 1, f, t: 1 })
    await keepProof()
    officers.pop()
    await nodes.pop().stop()
    await load.progress()
  }
  await load.finish()
}, 180_000)

test('the proofs of every size still verify, and the audit is clean', async () => {
  expect(proofs.map((proof) => verifyReceipt(proof, cluster.profile.genesisHash).result)).toEqual(
    proofs.map((_, at) => at + 1),
  )
  await sharedHead(nodes)
  await cluster.json('audit', 'export', 'ledger.jsonl', '--dir', nodes[0].dir)
  const audit = await cluster.run('audit', 'verify', 'ledger.jsonl', '--genesis-hash', cluster.profile.genesisHash)
  expect(audit).toMatchObject({ code: 0 })
})

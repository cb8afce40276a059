import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { approveWith } from '@psephos/sdk/governance'
import { connect, generateKey, loadKey, verifyReceipt } from 'psephos'
import { choosePorts, ClusterNode, root, sharedHead, startCluster, TOKEN, until } from '../cluster/index.js'

const FUNDS = 1_000_000n
let cluster, officers, load, oldProof

/** Four callers pay without a pause. Any error fails the test. */
function startLoad(coin) {
  const receipts = []
  const errors = []
  let isRunning = true
  async function pay() {
    while (isRunning) {
      await coin.transfer({ to: 'carol@member-3', amount: 1n }).then(
        (receipt) => receipts.push(receipt),
        (error) => errors.push(error),
      )
      await new Promise((resolve) => setTimeout(resolve, 20))
    }
  }
  const callers = Array.from({ length: 4 }, pay)
  return {
    receipts,
    errors,
    reaches: (epoch, signers) =>
      until(`${signers} members sign in epoch ${epoch}`, () => {
        const { certificate } = receipts.at(-1) ?? {}
        return certificate?.epoch === epoch && certificate.signers.length === signers
      }),
    stop: () => ((isRunning = false), Promise.all(callers)),
  }
}

/** Proposes from the command line, and has the other officers approve. */
async function decide(...command) {
  return approveWith(officers, await cluster.json(...command))
}

beforeAll(async () => {
  cluster = await startCluster({ files: TOKEN })
  officers = await Promise.all([1, 2, 3, 4, 5, 6].map((number) => cluster.connect(`officer-${number}`)))
  const { id } = await officers[0].contract('token').mint({ to: 'alice@member-1', amount: FUNDS })
  oldProof = await officers[0].proof(id)
  load = startLoad((await cluster.connect('alice')).contract('token'))
})

afterAll(async () => {
  await load?.stop()
  await cluster?.close()
})

test('a seventh member joins under load, and votes', async () => {
  const [port, httpPort] = await choosePorts(2)
  await cluster.json('key', 'new', 'ann.key')
  await cluster.json(
    'member',
    'init',
    'initech',
    '--dir',
    'initech',
    '--address',
    `127.0.0.1:${port}`,
    '--officer',
    'ann=ann.key',
  )
  expect(await decide('member', 'add', 'initech.member.json', '--as', 'officer-1')).toMatchObject({
    n: 7,
    f: 1,
    epoch: 1,
  })
  const profile = join(cluster.nodes[0].dir, 'profile.json')
  await until(
    'the profile lists the newcomer',
    () => existsSync(profile) && readFileSync(profile, 'utf8').includes('initech'),
  )
  await cluster.json(
    'node',
    'join',
    '.psephos/genesis.json',
    '--profile',
    profile,
    '--dir',
    'initech',
    '--http-port',
    `${httpPort}`,
  )
  const node = new ClusterNode({
    member: 'initech',
    dir: join(cluster.cwd, 'initech'),
    http: `http://127.0.0.1:${httpPort}`,
  })
  cluster.nodes.push(node)
  await node.start()
  await load.reaches(1, 7)
  expect(await cluster.json('user', 'list', '--key', 'ann.key')).toMatchObject([
    { id: 'ann@initech', roles: ['officer'] },
  ])
})

test('a founder leaves under load', async () => {
  expect(await decide('member', 'remove', 'member-6', '--as', 'officer-1')).toMatchObject({ n: 6, f: 1, epoch: 2 })
  await load.reaches(2, 6)
  await cluster.nodes.splice(5, 1)[0].stop()
  await expect(officers.pop().whoami()).rejects.toMatchObject({ code: 'UNAUTHORIZED' })
})

test('a node gets a new key and a new address under load', async () => {
  const node = cluster.nodes[1]
  const [port] = await choosePorts(1)
  const address = `/ip4/127.0.0.1/tcp/${port}`
  await cluster.json('key', 'new', 'next.key')
  await decide('member', 'rotate-node-key', 'member-2', 'next.key', '--as', 'officer-2')
  await load.reaches(3, 5)
  await node.stop()
  await decide('member', 'set-address', 'member-2', address, '--as', 'officer-2')
  copyFileSync(join(cluster.cwd, 'next.key'), join(node.dir, 'node.key'))
  const config = join(node.dir, 'config.json')
  writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, 'utf8')), listen: [address] }))
  await node.start()
  await load.reaches(4, 6)
})

test("a user's and an officer's keys are replaced under load", async () => {
  const [lost, next] = [await cluster.connect('bob'), generateKey()]
  await officers[1].users.rotate('bob@member-2', next)
  await expect(lost.whoami()).rejects.toMatchObject({ code: 'UNAUTHORIZED' })
  await cluster.json('key', 'new', 'officer.key')
  await cluster.json('user', 'rotate', 'officer-3', 'officer.key', '--as', 'officer-3')
  await expect(officers.splice(2, 1)[0].whoami()).rejects.toMatchObject({ code: 'UNAUTHORIZED' })
  expect((await cluster.json('user', 'list', '--key', 'officer.key')).map(({ id }) => id)).toContain('carol@member-3')
})

test('nothing was lost, and a client with only the genesis hash verifies the oldest receipt and the newest', async () => {
  await load.stop()
  expect(load.errors).toEqual([])
  await sharedHead(cluster.nodes)
  const { genesisHash } = cluster.profile
  const ledger = await connect({
    gateway: cluster.nodes[0].http,
    genesisHash,
    signer: await loadKey(cluster.keyPath('alice')),
  })
  try {
    const paid = BigInt(load.receipts.length)
    const { balance } = ledger.contract('token')
    expect([await balance({ account: 'alice@member-1' }), await balance({ account: 'carol@member-3' })]).toEqual([
      FUNDS - paid,
      paid,
    ])
    expect(verifyReceipt(oldProof, genesisHash)).toMatchObject({ result: FUNDS })
    for (const { id } of [load.receipts[0], load.receipts.at(-1)])
      expect(verifyReceipt(await ledger.proof(id), genesisHash).id).toBe(id)
  } finally {
    await ledger.close()
  }
})

test('an approved proposal outlasts a member that its rule needs, and a crash of every node', async () => {
  await decide('contract', 'deploy', join(root, 'test/governance/slow-mint.ts'), '--as', 'officer-1')
  await cluster.nodes[4].kill()
  const [{ proposals }, coin] = [officers[0], officers[0].contract('token')]
  const { proposalId: id } = await coin.mint({ to: 'bob@member-2', amount: 7n }).catch((error) => error)
  await proposals.approve(id)
  const hasTried = ({ log }) => log.some(({ proposal, problem }) => proposal === id && problem?.includes('member-5'))
  await until('a node has tried to enact it', () => cluster.nodes.some(hasTried))
  await Promise.all(cluster.nodes.map((node) => node.kill()))
  await Promise.all(cluster.nodes.map((node) => node.start()))
  expect((await proposals.wait(id, { timeoutMs: 30_000 })).result).toBe(7n)
  expect(await coin.balance({ account: 'bob@member-2' })).toBe(7n)
})

test('a profile of version 1 opens, remembers the latest epoch, and then refuses any other history', async () => {
  const path = join(cluster.cwd, 'kept.json')
  const read = () => JSON.parse(readFileSync(path, 'utf8'))
  const { genesisHash } = cluster.profile
  writeFileSync(path, JSON.stringify({ ...cluster.profile, version: 1, epoch: undefined, note: 'ours' }))
  const signer = await loadKey(cluster.keyPath('alice'))
  await (await connect({ profile: path, signer })).close()
  const { epoch } = read()
  expect(read()).toMatchObject({ version: 2, genesisHash, note: 'ours', epoch: cluster.profile.epoch })
  expect(epoch.number).toBeGreaterThan(0)

  const profile = { ...read(), epoch: { ...epoch, header: genesisHash } }
  await expect(connect({ profile, signer, timeoutMs: 1000 })).rejects.toThrow(`has seen epoch ${epoch.number}`)
})

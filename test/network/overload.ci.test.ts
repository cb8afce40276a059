import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { portOf, root, startCluster } from '../cluster/index.js'
import { startUplink } from '../cluster/uplink.js'

/** Starts all its calls at once, with the default timeout, and prints how they ended. */
const PROGRAM = `
import { connect, loadKey } from 'psephos'
const { route, key, count, first, keys = count, length = 0 } = JSON.parse(process.argv[1])
const ledger = await connect({ ...route, signer: await loadKey(key), timeoutMs: 30_000 })
const ends = {}
await Promise.all(Array.from({ length: count }, async (_, at) => {
  const call = ledger.contract('bumps').bump({ key: first + (at % keys), padding: 'x'.repeat(length) })
  const end = await call.then(() => 'committed', (error) => error.code + ' ' + error.message.replace(/[0-9a-f]{64}/, ''))
  ends[end] = (ends[end] ?? 0) + 1
}))
console.log(JSON.stringify(ends))
await ledger.close()
`

let cluster
beforeAll(async () => (cluster = await startCluster({ files: [join(root, 'test/network/contracts/bumps.ts')] })))
afterAll(() => cluster.close())

async function callFromProcess(user, job) {
  const given = JSON.stringify({ route: { profile: cluster.profile }, key: cluster.keyPath(user), ...job })
  const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', PROGRAM, given], { cwd: root })
  return JSON.parse((await run).stdout)
}

test.each(['its own links', 'a gateway'])(
  '1 MiB commits over 2 Mbit/s, by %s, and is not sent to each',
  async (way) => {
    const { profile, nodes } = cluster
    const isDirect = way === 'its own links'
    const ports = isDirect
      ? profile.members.map(({ addresses }) => portOf(addresses[0]))
      : [Number(new URL(nodes[0].http).port)]
    const uplink = await startUplink(ports, 2e6)
    const members = profile.members.map((member, at) => ({
      ...member,
      addresses: [`/ip4/127.0.0.1/tcp/${uplink.ports[at]}`],
    }))
    const route = isDirect
      ? { profile: { ...profile, members } }
      : { gateway: `http://127.0.0.1:${uplink.ports[0]}`, genesisHash: profile.genesisHash }
    try {
      expect(await callFromProcess('alice', { route, count: 1, first: -1, length: 2 ** 20 - 100 })).toEqual({
        committed: 1,
      })
      expect(Math.floor(uplink.sent.bytes / 2 ** 20)).toBeGreaterThanOrEqual(1)
      expect(uplink.sent.bytes / 2 ** 20).toBeLessThan(3)
    } finally {
      uplink.close()
    }
  },
)

test('4,500 calls started at once all commit', async () => {
  expect(await callFromProcess('alice', { count: 4500, first: 100 })).toEqual({ committed: 4500 })
})

test('three processes each commit 1,000 calls on the same four keys', async () => {
  const users = ['alice', 'bob', 'carol']
  const ends = await Promise.all(users.map((user) => callFromProcess(user, { count: 1000, first: 0, keys: 4 })))
  expect(ends).toEqual(users.map(() => ({ committed: 1000 })))
  const bumps = (await cluster.connect('alice')).contract('bumps')
  expect(await Promise.all([0, 1, 2, 3].map((key) => bumps.count({ key })))).toEqual([750, 750, 750, 750])
})

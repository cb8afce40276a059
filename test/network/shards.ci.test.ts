import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { choosePorts, psephos, startCluster, temporaryFolder, TOKEN, until } from '../cluster/index.js'
import { TALLY } from './support.js'

const cwd = temporaryFolder()
const source = readFileSync(TALLY, 'utf8')
const save = (step) => writeFileSync(join(cwd, 'tally.ts'), source.replace('?? 0) + 1', `?? 0) + ${step}`))
const files = ['tally.ts', `bonds=${TOKEN[0]}`]
let cluster, bob

const talliesOf = (ledger) => [ledger, ledger.shard('bonds')].map((shard) => shard.contract('tally'))
async function incrementBoth(ledger, key, options = {}) {
  return (
    await ledger.batch(
      talliesOf(ledger).map(({ increment }) => increment.prepare({ key })),
      options,
    )
  ).result
}
const metricsOf = async ({ http }) => (await fetch(`${http}/metrics`)).text()

beforeAll(async () => {
  save(1)
  cluster = await startCluster({ files, args: ['--nodes', '2', '--shards', 'bonds=member-2'], cwd })
  bob = await cluster.connect('bob')
})
afterAll(async () => {
  await cluster?.close()
  rmSync(cwd, { recursive: true })
})

test('dev starts linked shards, each with its members and contracts, and deploys what is saved in all', async () => {
  const names = cluster.ready.nodes.map(({ shard, member }) => `${shard}/${member}`)
  expect(names).toEqual(['main/member-1', 'main/member-2', 'bonds/member-2'])
  expect(await incrementBoth(bob, 'a')).toEqual([1, 1])
  expect((await bob.shard('bonds').manifest('token')).name).toBe('token')
  await expect(bob.manifest('token')).rejects.toThrow('token')
  save(10)
  await cluster.dev.printed(/Deployed tally/)
  expect(await incrementBoth(bob, 'a')).toEqual([11, 11])
})

test("a gateway relays for its own member's shards alone", async () => {
  const [outside, inside] = await Promise.all(
    cluster.nodesOf('main').map(({ http }) => cluster.connect('bob', { gateway: http })),
  )
  expect(await incrementBoth(inside, 'b')).toEqual([10, 10])
  await expect(incrementBoth(outside, 'b')).rejects.toThrow("use a gateway of one of this shard's members")
})

test('status, doctor and the metrics say when a guest waits for its home, and a restart loses nothing', async () => {
  const [guest] = cluster.nodesOf('bonds')
  const command = async (name, { dir }) => (await cluster.run('node', name, '--dir', dir)).stdout
  expect(await command('status', guest)).toMatch(/shard main +2 of 2 members connected; it is sealing/)
  expect(await metricsOf(guest)).toContain('psephos_shard_heard{other="main"} 1')

  const signalHome = (signal) => cluster.nodesOf('main').forEach((node) => node.signal(signal))
  let key = 0
  // The guest must vote before it misses home's seals, which a busy machine may not manage.
  const { ended } = await until('the guest has voted while home is frozen', async () => {
    await incrementBoth(bob, 'warm')
    const { counters } = await guest.status()
    signalHome('SIGSTOP')
    const ended = incrementBoth(bob, `${++key}`, { timeoutMs: 120_000 }).catch(() => {})
    const hasVoted = async () => (await guest.status()).counters.commitVotes > counters.commitVotes
    if (await until('it votes', hasVoted, 5000).catch(() => false)) return { ended }
    signalHome('SIGCONT')
    await ended
  })
  const isWaiting = async () => (await guest.status())?.conditions.includes('WAITING_FOR_SHARD')
  await until('it says so', isWaiting)
  expect(await command('status', guest)).toMatch(/shard main .*cannot seal until it decides 1 spanning attempt/)
  expect(await command('doctor', guest)).toMatch(/FAILED +shard main/)
  expect(await metricsOf(guest)).toContain('psephos_shard_waiting_attempts{other="main"} 1')
  await guest.kill()
  await guest.start()
  await until('it says so again', isWaiting)
  expect((await bob.shard('bonds').contract('tally').increment({ key: 'own' })).result).toBe(10)

  signalHome('SIGCONT')
  await ended
  await until('it has stopped waiting', async () => !(await isWaiting()))
  const [atHome, inGuest] = await Promise.all(talliesOf(bob).map(({ count }) => count({ key: `${key}` })))
  expect(inGuest).toBe(atHome)
})

test('a kept folder starts its shards again, on other ports too, and takes one more', async () => {
  await cluster.close()
  const refusal = async (...args) => (await psephos(['dev', ...args], { cwd })).stderr
  expect(await refusal('--shards', 'bonds=member-1')).toContain('bonds is of member-2')
  expect(await refusal('--shards', 'fx=acme')).toContain('no member is named acme')
  expect(await refusal('fx=tally.ts')).toContain('no shard is named fx')
  expect(await refusal('--shards', '17')).toContain('from 1 to 16')

  const [port] = await choosePorts(10)
  cluster = await startCluster({ files, args: ['--shards', '2', '--port', `${port}`], cwd })
  bob = await cluster.connect('bob')
  expect(await incrementBoth(bob, 'a')).toEqual([21, 21])
  const calls = ['bonds', 'shard-2'].map((name) => bob.shard(name).contract('tally').increment.prepare({ key: 'a' }))
  expect((await bob.batch(calls)).result).toEqual([31, 10])
})

test('a shard is found after it has left every address that its link records', async () => {
  const [node] = cluster.nodesOf('bonds')
  const [port] = await choosePorts(1)
  const address = `/ip4/127.0.0.1/tcp/${port}`
  const officer = await cluster.connect('officer-2')
  await officer.shard('bonds').members.setAddress('member-2', [address])
  const hasFollowed = async (home) => (await home.status()).shards[0].epoch === 1
  for (const home of cluster.nodesOf('main')) await until('main has followed', () => hasFollowed(home))
  await node.stop()
  await node.start({ env: { PSEPHOS_LISTEN: address } })
  const { stdout } = await cluster.run('query', '_ledger.whoami', '--shard', 'bonds', '--as', 'bob')
  expect(stdout).toContain('bob@member-2')
})

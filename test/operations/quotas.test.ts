import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { Batch, keyOf } from '@psephos/core'
import { encodeFrame } from '@psephos/protocol'
import { openTransport } from '@psephos/transport'
import { generateKey } from 'psephos'
import { hashRead } from '../../packages/protocol/src/wire/messages.js'
import { startCluster, TOKEN, until } from '../cluster/index.js'

let cluster, coin

beforeAll(async () => {
  process.env.PSEPHOS_QUOTAS = JSON.stringify({
    'alice@member-1': { transactionsPerSecond: 20 },
    'member-3': { transactionsPerSecond: 0.01, readsPerSecond: 5 },
  })
  cluster = await startCluster({ files: TOKEN })
  const users = ['alice', 'bob', 'carol', 'officer-3']
  const ledgers = await Promise.all(users.map((user) => cluster.connect(user)))
  coin = Object.fromEntries(users.map((user, at) => [user, ledgers[at].contract('token')]))
  for (const to of ['alice@member-1', 'bob@member-2', 'carol@member-3']) {
    await coin['officer-3'].mint({ to, amount: 100_000n })
  }
})
afterAll(() => cluster?.close())

const errorsOf = (results) => results.flatMap(({ reason }) => reason ?? [])

test('a flooder is told RATE_LIMITED, none of those calls is made, and others are served', async () => {
  const startMs = Date.now()
  const calls = []
  for (let round = 0; round < 10; round++) {
    const flood = Array.from({ length: 100 }, () => coin.alice.transfer({ to: 'officer-1@member-1', amount: 1n }))
    calls.push(Promise.allSettled(flood))
    await Promise.all([coin.bob.transfer({ to: 'carol@member-3', amount: 1n }), sleep(100)])
  }
  const errors = errorsOf((await Promise.all(calls)).flat())
  const committed = 1000 - errors.length
  expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['RATE_LIMITED']))
  expect(errors.every(({ retryAfterMs }) => retryAfterMs > 0 && retryAfterMs <= 1000)).toBe(true)
  expect(committed).toBeGreaterThan(0)
  expect(committed).toBeLessThanOrEqual(20 * ((Date.now() - startMs) / 1000 + 2))
  expect(await coin.bob.balance({ account: 'officer-1@member-1' })).toBe(BigInt(committed))
  // The driver held back the rest.
  expect((await cluster.nodes[0].status()).counters.rateLimited).toBeLessThan(errors.length)
})

test("a member's quota binds its users, but not its officers", async () => {
  await coin.carol.transfer({ to: 'bob@member-2', amount: 1n })
  const error = await coin.carol.transfer({ to: 'bob@member-2', amount: 1n }).catch((thrown) => thrown)
  expect(error.code).toBe('RATE_LIMITED')
  expect(error.retryAfterMs).toBeGreaterThan(10_000)
  await coin['officer-3'].mint({ to: 'bob@member-2', amount: 1n })
})

test('reads have a quota of their own', async () => {
  const read = () => coin.carol.balance({ account: 'carol@member-3' })
  const errors = errorsOf(await Promise.allSettled(Array.from({ length: 100 }, read)))
  expect(errors.length).toBeGreaterThan(50)
  expect(new Set(errors.map(({ code }) => code))).toEqual(new Set(['RATE_LIMITED']))
  expect(await until('it may read again', () => read().catch(() => false))).toBe(100_009n)
})

test("a stranger's signatures are checked only within a budget", async () => {
  const { genesisHash: network, members } = cluster.profile
  const [node] = cluster.nodes
  const stranger = generateKey()
  const read = { caller: keyOf(stranger), nonce: '', deadlineUs: 0, topic: 'query', body: '' }
  const id = hashRead(network, read)
  const asks = Array.from({ length: 1000 }, () => {
    const batch = new Batch(network, read.caller, 0)
    const byCaller = batch.add({ type: 'read', id })
    batch.close()
    batch.finish(stranger.sign(crypto.getRandomValues(new Uint8Array(8))))
    return { type: 'ask', read, byCaller, epoch: 0, timeUs: 0 }
  })
  let link
  const listener = { opened: (opened) => (link = opened), received() {}, closed() {} }
  const transport = await openTransport({ network, listener })
  try {
    transport.setPeers(members.slice(0, 1))
    await until('the link is open', () => link)
    const before = await node.status()
    const startMs = Date.now()
    const frame = encodeFrame(asks)
    for (let count = 0; count < 50; count++) link.send(frame)
    await until('frames are dropped', async () => (await node.status()).counters.strangerFramesDropped > 30)
    await coin.bob.transfer({ to: 'carol@member-3', amount: 1n })
    const checks = (await node.status()).signatureChecks - before.signatureChecks
    expect(checks).toBeLessThan(6100 + 2100 * ((Date.now() - startMs) / 1000))
  } finally {
    await transport.close()
  }
})

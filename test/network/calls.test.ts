import { readdirSync, statSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { decodeFrame } from '@psephos/protocol'
import { openTransport } from '@psephos/transport'
import { generateKey } from 'psephos'
import { root, sharedHead, startCluster, TOKEN, until } from '../cluster/index.js'
import { connectTapped, holds, TALLY } from './support.js'

const ALICE = 'alice@member-1'
const BOB = 'bob@member-2'
const CAROL = 'carol@member-3'

let cluster, alice, coin, tally
beforeAll(async () => {
  cluster = await startCluster({ files: [...TOKEN, TALLY, join(root, 'test/network/contracts/rooms.ts')] })
  alice = await cluster.connect('alice')
  coin = alice.contract('token')
  tally = alice.contract('tally')
  await (await cluster.connect('officer-1')).contract('token').mint({ to: ALICE, amount: 1000n })
})
afterAll(() => cluster.close())

const failure = (call) => call.then(() => 'it succeeded').catch((error) => error)
const block = (node, blocked) =>
  cluster.json('settings', 'set', 'token-rules', JSON.stringify({ blocked }), '--dir', node.dir)

test('psephos dev names its six nodes, and writes a key for each user', () => {
  expect(Object.keys(cluster.ready)).toEqual(['ready', 'isNew', 'profile', 'keys', 'explorer', 'nodes'])
  expect(cluster.ready.nodes.map(Object.keys)).toEqual(Array(6).fill(['member', 'shard', 'pid', 'dir', 'http']))
  const users = ['alice', 'auditor', 'bob', 'carol', ...[1, 2, 3, 4, 5, 6].map((index) => `officer-${index}`)]
  expect(readdirSync(cluster.ready.keys)).toEqual(users.map((user) => `${user}.key`))
  expect(statSync(cluster.keyPath('alice')).mode & 0o777).toBe(0o600)
})

describe('members vote by their own settings, which change with no restart', () => {
  test('one objection is outvoted, and four reject', async () => {
    const objectors = cluster.nodes.slice(0, 4)
    await block(objectors[0], [CAROL])
    expect((await coin.transfer({ to: CAROL, amount: 1n })).certificate.path).toBe('slow')

    await Promise.all(objectors.slice(1).map((node) => block(node, [CAROL])))
    const error = await failure(coin.transfer({ to: CAROL, amount: 1n }))
    expect(error.code).toBe('POLICY_REJECTED')
    for (const [member, reason] of Object.entries(error.reasons)) {
      expect(objectors.map((node) => node.member)).toContain(member)
      expect(reason).toBe('recipient is on our block list')
    }
    expect(Object.keys(error.reasons).length).toBeGreaterThanOrEqual(3)
    expect(await coin.balance({ account: CAROL })).toBe(1n)
  })

  test.each([
    ['token-rules', '{"blocked":[5]}', 'blocked[0]: expected a user id'],
    ['token-rule', '{}', 'deployed are: token-rules'],
    ['token-rules', '{blocked:[]}', 'not JSON'],
  ])('wrong settings change nothing: %s %s', async (policy, json, message) => {
    const { dir } = cluster.nodes[5]
    const { code, stderr } = await cluster.run('settings', 'set', policy, json, '--dir', dir)
    expect([code, stderr]).toEqual([1, expect.stringContaining(message)])
    expect(await cluster.json('settings', 'show', '--dir', dir)).toEqual({})
  })

  test('a policy that is not deployed yet can be given its settings in advance', async () => {
    const { dir } = cluster.nodes[4]
    await cluster.json('settings', 'set', 'coming', '{"limit":"5"}', '--in-advance', '--dir', dir)
    expect(await cluster.json('settings', 'show', 'coming', '--dir', dir)).toEqual({ limit: '5' })
  })
})

test('100 callers that each add 1 to one key make 100, and none sees a conflict', async () => {
  const callers = await Promise.all(['alice', 'bob', 'carol', 'auditor'].map((user) => connectTapped(cluster, user)))
  const increment = (_, index) => callers[index % 4].ledger.contract('tally').increment({ key: 'hot' })
  const receipts = await Promise.all(Array.from({ length: 100 }, increment))
  await Promise.all(callers.map(({ ledger }) => ledger.close()))
  expect(new Set(receipts.map(({ result }) => result)).size).toBe(100)
  expect(await tally.count({ key: 'hot' })).toBe(100)
})

test.each(['scanned', 'indexed'])('60 callers that each book the %s room unless it has 10 make 10', async (room) => {
  const callers = await Promise.all(['alice', 'bob', 'carol'].map((user) => connectTapped(cluster, user)))
  const book = (_, index) => callers[index % 3].ledger.contract('rooms').book({ room })
  const receipts = await Promise.all(Array.from({ length: 60 }, book))
  await Promise.all(callers.map(({ ledger }) => ledger.close()))
  expect(receipts.filter(({ result }) => result)).toHaveLength(10)
  expect(await alice.contract('rooms').booked({ room })).toBe(10)
})

test('chance, the clock and module variables cannot make replicas differ', async () => {
  const pointsTo = (name) => ({ code: 'CONTRACT_FAILED', message: expect.stringContaining(name) })
  expect(await failure(tally.random())).toMatchObject(pointsTo('ctx.id'))
  expect(await failure(tally.clock())).toMatchObject(pointsTo('ctx.now'))
  expect([(await tally.remember()).result, (await tally.remember()).result]).toEqual([1, 1])
})

test('a call that times out and then commits is found by status, and is not paid twice', async () => {
  const { ledger, tap } = await connectTapped(cluster, 'alice')
  const pay = (timeoutMs) =>
    ledger.contract('token').transfer({ to: BOB, amount: 7n }, { idempotencyKey: 'invoice-17', timeoutMs })
  tap.receive = () => undefined
  const error = await failure(pay(1500))
  expect(error.code).toBe('OUTCOME_UNKNOWN')

  tap.receive = (frame) => frame
  const { receipt } = await until('it has committed', () => ledger.status(error.id).then((now) => now.receipt && now))
  expect(await pay(10_000)).toMatchObject({ id: error.id, result: receipt.result })
  expect(await coin.balance({ account: BOB })).toBe(7n)
  await ledger.close()
})

test('a client that dies between its votes and its certificate does not keep its keys', async () => {
  const { ledger, tap } = await connectTapped(cluster, 'bob')
  let isDead = false
  tap.send = (frame) => {
    isDead ||= holds(frame, 'decided', 'log')
    return isDead ? undefined : frame
  }
  const lost = failure(ledger.contract('tally').increment({ key: 'orphan' }))
  await until('it has its votes', () => isDead)
  await Promise.all([ledger.close(), lost])
  expect((await tally.increment({ key: 'orphan' })).result).toBe(2)
})

describe('bad input', () => {
  test.each([
    [{ to: BOB, amount: 0n }, 'amount'],
    [{ to: 5, amount: 1n }, 'to'],
    [{ amount: 1n }, 'to'],
  ])('wrong arguments are refused with their path (%#)', async (args, path) => {
    expect(await failure(coin.transfer(args))).toMatchObject({ code: 'INVALID_ARGUMENT', path })
  })

  test('an unknown contract or method lists the known ones', async () => {
    expect((await failure(alice.contract('tokn').transfer({}))).message).toMatch(/tally.*token/)
    expect((await failure(coin.transfr({}))).message).toMatch(/mint.*transfer/)
  })

  test('a key that is not enrolled may neither call nor query', async () => {
    const stranger = (await cluster.connect('alice', { signer: generateKey() })).contract('tally')
    expect((await failure(stranger.increment({ key: 'a' }))).code).toBe('UNAUTHORIZED')
    expect((await failure(stranger.count({ key: 'a' }))).code).toBe('UNAUTHORIZED')
  })

  test('a malformed, oversized or wrongly signed frame is refused, and changes nothing', async () => {
    const { ledger, tap } = await connectTapped(cluster, 'alice')
    let signed
    tap.send = (frame) => (holds(frame, 'attempt') ? void (signed = frame) : frame)
    const unsent = failure(ledger.contract('tally').increment({ key: 'meant' }))
    await until('an attempt is signed', () => signed)
    await Promise.all([ledger.close(), unsent])
    const head = await sharedHead(cluster.nodes)

    const frames = ['nonsense', '[]', signed.slice(0, -9), '['.repeat(200_000), `"${'x'.repeat(9 * 2 ** 20)}"`]
    // By member, on its latest link: one that a busy machine drops is dialled again.
    const byMember = new Map()
    const refusals = () => [...byMember.values()].flat()
    const listener = {
      opened(link) {
        byMember.set(link.remoteKey, [])
        for (const frame of [...frames, signed.replace('meant', 'other')]) link.send(frame)
      },
      received: (link, frame) =>
        byMember.get(link.remoteKey).push(...decodeFrame(frame).flatMap(({ why }) => why ?? [])),
      closed() {},
    }
    const transport = await openTransport({ network: cluster.profile.genesisHash, listener })
    transport.setPeers(cluster.profile.members)
    await until('each is refused', () => refusals().length === 6 * (frames.length + 1)).finally(() => transport.close())
    expect(refusals().filter((why) => why === 'signature')).toHaveLength(6)
    expect(await sharedHead(cluster.nodes)).toBe(head)
  })

  test('a frame over the limit ends its link, and not the node', async () => {
    let closed = false
    const listener = {
      opened: (link) => closed || link.send('x'.repeat(LIMITS.frameBytes + 1)),
      received() {},
      closed: () => (closed = true),
    }
    const limits = { frameBytes: 2 * LIMITS.frameBytes }
    const transport = await openTransport({ network: cluster.profile.genesisHash, listener, limits })
    transport.setPeers(cluster.profile.members.slice(0, 1))
    await until('the link closes', () => closed).finally(() => transport.close())
    expect((await cluster.nodes[0].status()).ready).toBe(true)
  })
})

describe('HTTP', () => {
  test('a node reports its health, readiness and metrics', async () => {
    const { http } = cluster.nodes[0]
    expect((await fetch(`${http}/healthz`)).status).toBe(200)
    expect(await (await fetch(`${http}/readyz`)).json()).toMatchObject({ ready: true })
    const metrics = await (await fetch(`${http}/metrics`)).text()
    expect(metrics).toMatch(/^psephos_commit_votes_total [1-9]/m)
    expect(metrics).toMatch(/^psephos_fsync_seconds_count [1-9]/m)
  })

  test("a request under someone else's name is refused", async () => {
    const ask = (host) =>
      new Promise((resolve) =>
        get(`${cluster.nodes[0].http}/readyz`, { headers: { host } }, (reply) => resolve(reply.resume().statusCode)),
      )
    expect(await Promise.all(['other.example', 'localhost:1', '[::1]:1'].map(ask))).toEqual([421, 200, 200])
  })
})

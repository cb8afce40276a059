import { execFile } from 'node:child_process'
import { existsSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { generateKey, verifyReceipt } from 'psephos'
import { shiftedClock } from '../cluster/clock.js'
import { startCluster, until } from '../cluster/index.js'
import { factsIn, KILLED_NETWORKS, unpack } from '../fixtures/releases.js'
import { install, STEPS } from '../network/guide.js'
import { collect, failure } from './support.js'

describe.each(KILLED_NETWORKS)('the network in %s', (archive) => {
  const DAY_MS = 86_400_000
  let cwd, facts, cluster, alice, auditor
  const ordersOf = (user: string) => alice.contract('desk').ordersBy({ user })

  beforeAll(async () => {
    cwd = unpack(archive)
    facts = factsIn(cwd)
    // Proposals expire, so for every process that this file starts it is the day after the kill.
    process.env.NODE_OPTIONS = `--import "${shiftedClock(facts.killedAtMs + DAY_MS - Date.now())}"`
    cluster = await startCluster({ cwd })
    ;[alice, auditor] = await Promise.all([cluster.connect('alice'), cluster.connect('auditor')])
  })
  afterAll(async () => {
    await cluster?.close()
    delete process.env.NODE_OPTIONS
    rmSync(cwd, { recursive: true })
  })

  async function allHoldOneChain() {
    const height = await alice.height()
    return until('the nodes hold one chain', async () => {
      const all = await Promise.all(cluster.nodes.map((node) => node.status()))
      return all.every((status) => status?.height >= height && status.head === all[0].head) && all[0].head
    })
  }

  test('has every acknowledged call, and takes each call that was in flight exactly once', async () => {
    expect(facts.unsealed).toBeGreaterThan(0)
    await allHoldOneChain()
    for (const user of ['alice@member-1', 'bob@member-2', 'carol@member-3']) {
      const calls = facts.calls.filter((call) => user.startsWith(`${call.user}@`))
      const acknowledged = calls.filter(({ id }) => id)
      expect(await ordersOf(user)).toEqual(expect.arrayContaining(acknowledged.map(({ ref }) => ref)))
      const desk = (await cluster.connect(calls[0].user)).contract('desk')
      const repeats = await Promise.all(
        calls.map(({ ref }) => desk.order({ ref, amount: 1n }, { idempotencyKey: ref })),
      )
      expect(repeats).toMatchObject(calls.map(({ ref, id = expect.any(String) }) => ({ id, result: ref })))
    }
    expect(await alice.status(facts.ids.failed)).toMatchObject({ state: 'failed', error: { reason: 'REPEATED' } })
  })

  test('keeps its proofs valid, and gives new ones of old calls', async () => {
    const fresh = await alice.proof(facts.ids.first, { sealed: true })
    const proved = [...facts.proofs, fresh].map((proof) => verifyReceipt(proof, cluster.profile.genesisHash))
    expect(proved.map(({ calls }) => calls[0].args.ref)).toEqual(['引用😀', 'second', '引用😀'])
  })

  test('goes on from its cursors, and answers for its past', async () => {
    const events = await collect(auditor.events({ contract: 'desk', from: facts.cursors.events, until: 'now' }))
    const orders = { contract: 'desk', table: 'orders', from: facts.cursors.changes, until: 'now' }
    const refs = events.map(({ data }) => data.ref)
    expect(refs.toSorted()).toEqual(['second', ...facts.calls.map(({ ref }) => ref)].sort())
    expect((await collect(auditor.changes(orders))).map(({ key }) => key)).toEqual(refs)
    expect(await alice.contract('desk').ordersBy({ user: 'alice@member-1' }, { at: facts.height })).toEqual(['引用😀'])
  })

  test('opens its secrets to their recipients alone', async () => {
    const secret = await alice.contract('desk').offer({ item: 'bolt' })
    expect(await (await cluster.connect('bob')).decrypt(secret)).toBe(1250n)
    await expect(auditor.decrypt(secret)).rejects.toThrow()
  })

  test("keeps its users' standing, and a member's settings", async () => {
    const whoami = async (user: string) => (await cluster.connect(user)).whoami()
    expect(await whoami('dave')).toMatchObject({ id: 'dave@member-1', roles: ['clerk'] })
    for (const user of ['dave-old', 'erin']) expect((await failure(whoami(user))).code).toBe('UNAUTHORIZED')
    const shown = await cluster.json('settings', 'show', '--dir', cluster.nodes[0].dir)
    expect(JSON.stringify(shown)).toContain('{"refused":["disliked"]}')
  })

  test('finishes the proposals that were pending', async () => {
    const { orderProposal, deployProposal, boardProposal } = facts.ids
    await (await cluster.connect('officer-2')).proposals.approve(orderProposal)
    expect((await alice.proposals.wait(orderProposal)).result).toBe('large')
    const officer = await cluster.connect('officer-4')
    for (const id of [deployProposal, boardProposal]) {
      await officer.proposals.approve(id)
      await officer.proposals.wait(id)
    }
    expect((await (await cluster.connect('heir')).whoami()).id).toBe('heir@member-5')
    expect((await officer.contract('token').mint({ to: 'alice@member-1', amount: 7n })).result).toBe(7n)
  })

  test("enrols a key only with its holder's consent", async () => {
    const [{ users }, key] = [await cluster.connect('officer-1'), generateKey()]
    expect((await failure(users.add({ name: 'finn', key: key.publicKey }))).reason).toBe('NO_CONSENT')
    expect((await users.add({ name: 'finn', key })).result).toEqual(['finn@member-1'])
  })

  test('restores its backup, and that node catches up', async () => {
    const node = cluster.nodes[5]
    await node.stop()
    expect((await cluster.json('node', 'restore', 'member-6.backup', '--dir', node.dir)).rows).toBeGreaterThan(0)
    await node.start()
    await allHoldOneChain()
  })

  test("passes the guide's checks after an upgrade", async () => {
    await allHoldOneChain()
    install(cwd)
    symlinkSync(cluster.nodes[1].dir, join(cwd, 'node'))
    const PATH = `${join(cwd, 'node_modules/.bin')}:${process.env.PATH}`
    const env = { ...process.env, PATH, GENESIS_HASH: cluster.profile.genesisHash }
    const { stdout } = await promisify(execFile)('bash', ['-ec', STEPS.upgraded], { cwd, env })
    expect(stdout).toMatch(/state +ready/)
    expect(stdout.includes('Not repeatable')).toBe('swallowed' in facts.ids)
    expect(existsSync(join(cwd, 'upgraded.backup'))).toBe(true)
  })

  test('passes an audit of its old exports, and of its whole history', async () => {
    const verify = (...files: string[]) =>
      cluster.json('audit', 'verify', ...files, '--genesis-hash', cluster.profile.genesisHash)
    const head = await allHoldOneChain()
    await cluster.json('audit', 'export', 'now.jsonl', '--dir', cluster.nodes[0].dir)
    const [early, whole] = await Promise.all([verify('early.jsonl'), verify('ledger.jsonl', 'now.jsonl')])
    expect(early).toMatchObject({ executed: true, height: facts.height, notRepeatable: [] })
    expect(whole).toMatchObject({ executed: true, head })
    // Only 0.1.0 let a call commit that had caught its own `fail`.
    const { swallowed } = facts.ids
    expect(whole.notRepeatable).toMatchObject(swallowed ? [{ id: swallowed, version: 1 }] : [])
    if (swallowed) expect(await alice.contract('desk').note({ key: 'swallowed' })).toBe('written after a fail')
  })
})

/** One ledger's life, in order: it is audited, damaged, pruned, joined, and recovered from the loss of two disks. */
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals'
import { readFolder } from '@psephos/node'
import { SnapshotFetcher } from '@psephos/protocol'
import { KEYS } from '@psephos/protocol/rows'
import { parse } from 'csv-parse/sync'
import { generateKey, loadKey, verifyReceipt } from 'psephos'
import { takeSnapshot } from '../../packages/node/src/retention/snapshot.js'
import { choosePorts, ClusterNode, sharedHead, startCluster, until } from '../cluster/index.js'
import { collect, failure, STORE, withDatabase } from './support.js'

const AWKWARD = '=1+1 "引用",\r\n\u2028😀\0'
let cluster, nodes, alice, auditor, store, paid, proof, paidHeight

const file = (name: string) => join(cluster.cwd, name)
const codesOf = (node) => node.log.map(({ code }) => code)
const stateOf = (node) => withDatabase(node.dir, (db) => db.iterator({ gte: 's/', lt: 's0' }).all())

beforeAll(async () => {
  cluster = await startCluster({ files: [STORE] })
  ;({ nodes } = cluster)
  ;[alice, auditor] = await Promise.all([cluster.connect('alice'), cluster.connect('auditor')])
  store = alice.contract('store')
  await store.note({ key: 'gone', text: 'soon' })
  await store.note({ key: 'a', text: AWKWARD })
  await failure(store.note({ key: 'a', text: 'refuse' }))
  await sharedHead(nodes)
  paid = await store.note({ key: 'a', text: 'paid' }, { idempotencyKey: 'invoice-1' })
  await store.note({ key: 'gone', text: '' })
  for (let from = 0; from < 22_000; from += 2000) await store.fill({ from, count: 2000 })
  proof = await alice.proof(paid.id)
  // Any member may answer for a status, so all must have sealed the block first.
  await sharedHead(nodes)
  paidHeight = (await alice.status(paid.id)).height
  expect(paidHeight).toBeGreaterThan(0)
})
afterAll(() => cluster?.close())

test("a running node's export verifies offline, and its CSV holds the same calls", async () => {
  const exported = await cluster.json('audit', 'export', 'first.jsonl', '--dir', nodes[0].dir)
  const { genesisHash } = cluster.profile
  expect(await cluster.json('audit', 'verify', 'first.jsonl', '--genesis-hash', genesisHash)).toMatchObject({
    executed: true,
    transactions: exported.transactions,
    head: (await nodes[1].status()).head,
  })
  await cluster.json('audit', 'export', 'first.CSV', '--dir', nodes[0].dir)
  const rows = parse(readFileSync(file('first.CSV')), { bom: true, columns: true })
  const notes = rows.filter(({ method }) => method === 'note')
  expect(notes.map(({ args }) => JSON.parse(args).text)).toEqual(['soon', AWKWARD, 'refuse', 'paid', ''])
  expect(notes[2]).toMatchObject({ caller: 'alice@member-1', outcome: 'failed' })
  expect(rows.flatMap(Object.values).filter((cell) => /^[=+\-@]/.test(cell))).toEqual([])
})

test('a flipped byte in a stored block is reported, and the node fetches its whole history again', async () => {
  const [, node] = nodes
  await node.stop()
  const key = KEYS.chunk(paidHeight, 0)
  await withDatabase(node.dir, async (db) => db.put(key, (await db.get(key)).replace('paid', 'pail')))
  const { stderr } = await cluster.run('audit', 'export', 'damaged.jsonl', '--dir', node.dir)
  expect(stderr).toContain(`block ${paidHeight} on this node's disk is damaged`)
  expect(existsSync(file('damaged.jsonl'))).toBe(false)
  await node.launch().printed(/BLOCK_DAMAGED/)
  const versions = await collect(auditor.history('store', 'notes', 'a'))
  expect(versions.map(({ value }) => value)).toEqual([AWKWARD, 'paid'])
  await until(
    'it has repaired itself',
    async () => codesOf(node).includes('LOST_STATE') && (await node.status())?.ready,
  )
  const exported = await cluster.json('audit', 'export', 'mended.jsonl', '--dir', node.dir)
  expect(exported).toMatchObject({ from: 1, until: (await nodes[0].status()).height })
})

test('after pruning, state, proofs and idempotency keys hold, and the past is refused plainly', async () => {
  const { height } = await nodes[0].status()
  await nodes[5].stop()
  await store.note({ key: 'a', text: 'later' })
  await sharedHead(nodes.slice(0, 5))
  const before = String(height + 1)
  const pruned = await Promise.all(
    nodes.map(({ dir }) => cluster.json('node', 'prune', '--before', before, '--dir', dir)),
  )
  expect(pruned.map(({ blocks }) => blocks)).toEqual(Array(6).fill(height))
  expect(pruned[0].versions).toBeGreaterThanOrEqual(3)
  expect((await nodes[1].status()).conditions).toEqual([])

  const again = await store.note({ key: 'a', text: 'paid' }, { idempotencyKey: 'invoice-1' })
  expect([again.id, again.result]).toEqual([paid.id, paid.result])
  const other = await failure(store.note({ key: 'a', text: 'other' }, { idempotencyKey: 'invoice-1' }))
  expect(other.code).toBe('IDEMPOTENCY_MISMATCH')
  expect(await store.calls({})).toBe(5n)
  expect(await store.read({ key: 'a' }, { at: height })).toBe('paid')
  expect(await store.read({ key: 'gone' }, { at: height })).toBeUndefined()
  expect(verifyReceipt(proof, cluster.profile.genesisHash).id).toBe(paid.id)
  const recent = await collect(auditor.history('store', 'notes', 'a', { from: height + 1 }))
  expect(recent.map(({ value }) => value)).toEqual(['later'])
  const past = [
    store.read({ key: 'a' }, { at: height - 1 }),
    collect(auditor.history('store', 'notes', 'gone')),
    auditor.block(1),
    alice.status(paid.id),
  ]
  expect((await Promise.all(past.map(failure))).map(({ code }) => code)).toEqual(Array(4).fill('CURSOR_EXPIRED'))
})

test('exports from before and after pruning verify as one', async () => {
  await cluster.json('audit', 'export', 'second.jsonl', '--dir', nodes[0].dir)
  expect((await cluster.run('audit', 'verify', 'second.jsonl')).stderr).toMatch(/blocks 1 to \d+ are missing/)
  expect(await cluster.json('audit', 'verify', 'second.jsonl', '--no-execute')).toMatchObject({ transactions: 1 })
  const { head } = await cluster.json('audit', 'verify', 'first.jsonl', 'second.jsonl')
  expect(head).toBe((await nodes[0].status()).head)
})

test('a member whose peers have pruned past it takes a snapshot, and votes again', async () => {
  await Promise.all(nodes.slice(0, 5).map(({ dir }) => cluster.json('node', 'prune', '--keep', '0s', '--dir', dir)))
  await nodes[5].launch().printed(/the snapshot is in place[^]*"msg":"ready"/)
  await until('all six vote', async () => (await store.fill({ from: 0, count: 1 })).certificate.path === 'fast')
})

test('a snapshot that is cut short goes on from where it stopped', async () => {
  const node = nodes[5]
  await node.stop()
  await store.note({ key: 'a', text: 'meanwhile' })
  await sharedHead(nodes.slice(0, 5))
  const stopping = new AbortController()
  const { page } = SnapshotFetcher.prototype
  const spy = jest.spyOn(SnapshotFetcher.prototype, 'page').mockImplementation(async function (...question) {
    const agreed = await page.apply(this, question)
    if (agreed) stopping.abort()
    return agreed
  })
  const [folder, key] = await Promise.all([readFolder(node.dir), loadKey(join(node.dir, 'node.key'))])
  await takeSnapshot({ folder, key, log: { info() {}, warn() {} }, signal: stopping.signal })
  spy.mockRestore()
  await store.fill({ from: 21_999, count: 2 })

  // With its peers frozen, the snapshot lasts for as long as the probes take.
  const peers = nodes.slice(0, 5)
  for (const peer of peers) peer.signal('SIGSTOP')
  const running = node.launch()
  const probe = (path) => fetch(node.http + path).then(async (reply) => [reply.status, await reply.json()])
  const probes = await running
    .printed(/resuming a snapshot/)
    .then(() => Promise.all(['/healthz', '/readyz'].map(probe)))
    .finally(() => peers.forEach((peer) => peer.signal('SIGCONT')))
  expect(probes).toEqual([
    [200, { alive: true }],
    [503, { ready: false, conditions: ['SNAPSHOT'] }],
  ])
  await running.printed(/the snapshot is in place[^]*"msg":"ready"/)
  expect(node.log[0]).toMatchObject({ msg: 'resuming a snapshot', keys: 8192 })
  expect(node.log.find(({ msg }) => msg === 'the snapshot is in place').height).toBeLessThan(await auditor.height())
})

test('a seventh member joins from a snapshot, and has the same state', async () => {
  const addresses = (await choosePorts(1)).map((port) => `/ip4/127.0.0.1/tcp/${port}`)
  const seventh = new ClusterNode({ member: 'member-7', dir: file('member-7'), http: '' })
  nodes.push(seventh)
  const key = await loadKey((await cluster.json('key', 'new', join(seventh.dir, 'node.key'))).file)
  const officers = await Promise.all([1, 2, 3, 4].map((number) => cluster.connect(`officer-${number}`)))
  const member = { name: 'member-7', key, addresses, officers: [{ name: 'chair', key: generateKey() }] }
  const { id: proposalId } = await officers[0].members.add(member)
  for (const officer of officers.slice(1)) await officer.proposals.approve(proposalId)
  const profile = join(nodes[1].dir, 'profile.json')
  await until('it is a member', () => readFileSync(profile, 'utf8').includes('member-7'))

  const genesis = join(nodes[1].dir, 'genesis.json')
  await cluster.json('node', 'join', genesis, '--profile', profile, '--dir', seventh.dir, '--http-port', '0')
  await seventh.launch().printed(/the snapshot is in place[^]*"msg":"ready"/)
  await until('all seven vote', async () => (await store.fill({ from: 0, count: 1 })).certificate.signers.length === 7)
  expect(await seventh.status()).toMatchObject({ member: 'member-7', epoch: 1 })
  expect((await store.note({ key: 'a', text: 'paid' }, { idempotencyKey: 'invoice-1' })).id).toBe(paid.id)
  await sharedHead(nodes)
  await Promise.all([nodes[1].stop(), seventh.stop()])
  expect(await stateOf(seventh)).toEqual(await stateOf(nodes[1]))
  await Promise.all([nodes[1].start(), seventh.start()])
})

test('when more than t members lose their disks, they recover from a survivor, and lose no acknowledged call', async () => {
  const lost = nodes.slice(2, 5)
  const unsealed = await until('all seven vote', async () => {
    const receipt = await store.note({ key: 'last', text: 'acknowledged' })
    return receipt.certificate.path === 'fast' && receipt
  })
  await Promise.all(lost.map((node) => node.kill()))
  const lostAtUs = Date.now() * 1000
  for (const { dir } of lost) rmSync(join(dir, 'db'), { recursive: true })
  await until(
    'the survivor has closed all that they voted on',
    async () => (await nodes[1].status()).closedUs > lostAtUs + 1e6,
  )

  await cluster.json('node', 'backup', 'agreed.backup', '--no-settings', '--dir', nodes[1].dir)
  await Promise.all(lost.map(({ dir }) => cluster.json('node', 'recover', 'agreed.backup', '--dir', dir)))
  await Promise.all(lost.map((node) => node.start()))
  await store.note({ key: 'after', text: 'recovered' })
  await sharedHead(nodes)
  expect((await alice.status(unsealed.id)).state).toBe('sealed')
  expect(await store.read({ key: 'last' })).toBe('acknowledged')
})

test('when every disk is lost, all go back to one backup', async () => {
  await Promise.all(nodes.map((node) => node.kill()))
  await Promise.all(nodes.map(({ dir }) => cluster.json('node', 'recover', 'agreed.backup', '--dir', dir)))
  await Promise.all(nodes.map((node) => node.start()))
  expect(await store.read({ key: 'after' })).toBeUndefined()
  await store.note({ key: 'after', text: 'once more' })
  await sharedHead(nodes)
})

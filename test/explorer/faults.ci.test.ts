import { request } from 'node:http'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { attemptIdOf, Batch, hash, keyOf } from '@psephos/core'
import { encodeFrame } from '@psephos/protocol'
import { openTransport } from '@psephos/transport'
import { generateKey, loadKey, saveKey } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { portOf, sharedHead, startProxy, until } from '../cluster/index.js'
import { openTab } from './browser.js'
import { idOfFailure, startNetwork } from './ledger.js'

let cluster, browser, tab, alice

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([startNetwork(), launchChromium()])
  tab = await openTab(browser, cluster.nodes[0].http)
  alice = await cluster.connect('alice')
})
afterEach(() => cluster.nodes.forEach((node) => node.pid && node.signal('SIGCONT')))
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

/** The status of one question to a node's explorer. `fetch` would not send these headers. */
function statusOf(node, name, headers = {}, question = {}) {
  return new Promise((resolve, reject) => {
    const options = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } }
    request(`${node.http}/explorer/v1/${name}`, options, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(JSON.stringify(question))
  })
}

test('an empty ledger says so, and so does an address of nothing', async () => {
  await tab.visit('/', 'No transactions yet', 'No commits in the last two minutes')
  await tab.isSound()
  for (const [path, expected] of [
    ['/transactions', 'No transaction has been sealed yet'],
    ['/transactions?state=rejected', 'This node holds none'],
    ['/blocks', 'No blocks yet'],
    ['/blocks/0', 'Founding members'],
    ['/blocks/7', 'no block 7'],
    ['/governance', 'Nothing has been proposed'],
    ['/members', 'No votes yet'],
    ['/state/token/balances', 'It is empty'],
    ['/state/token/constructor', 'No such table'],
    ['/tx/12', 'not a transaction id'],
    ['/users/nobody@member-1', 'No such user'],
    ['/contracts/nothing', 'No such contract'],
  ]) {
    await tab.visit(path, expected)
  }
  await tab.isSound()
})

test('on loopback, only the explorer’s own pages may read, and bad questions are refused', async () => {
  const [node, other] = cluster.nodes
  expect(await statusOf(node, 'overview')).toBe(200)
  expect(await statusOf(node, 'overview', { origin: node.http })).toBe(200)
  expect(await statusOf(node, 'overview', { origin: other.http })).toBe(403)
  expect(await statusOf(node, 'overview', { 'sec-fetch-site': 'same-site' })).toBe(403)
  expect(await statusOf(node, 'overview', { host: 'rebound.example' })).toBe(421)
  expect(await statusOf(node, 'overview', { 'x-forwarded-for': '192.0.2.7' })).toBe(401)
  expect(await statusOf(node, 'block', {}, { height: '-1' })).toBe(400)
  expect(await statusOf(node, 'key', {}, { contract: 'token', table: 'balances', key: '{' })).toBe(400)
  expect((await fetch(`${node.http}/assets/..%2F..%2Fcli.js`)).status).toBe(404)
})

test('a transaction is watched through pending, applicable, committed and sealed', async () => {
  const notes = alice.contract('notes')
  const [, , , fourth, ...rest] = cluster.nodes
  const signal = (nodes, name) => nodes.forEach((node) => node.signal(name))
  signal([fourth, ...rest], 'SIGSTOP')
  const { id, wait } = await notes.write.submit({ key: 'watched', value: 1 })
  await tab.visit(`/tx/${id}`, 'Reported by this node', 'no certificate yet')
  await tab.hasState('pending')
  await tab.isSound()
  signal([fourth, ...rest], 'SIGCONT')
  await wait()
  await tab.hasState('sealed')
  await tab.shows('Verified in this browser')

  // Four of six are a commit quorum, but too few to log the decision or to seal. Both states pass in a moment otherwise.
  async function holdIn(state, start) {
    await until(`a transaction is held as ${state}`, async () => {
      await notes.read({ key: 'watched' })
      const sent = await start()
      await tab.visit(`/tx/${sent.id}`, sent.id)
      const isHeld = await tab.hasState(state, 2500).then(
        () => true,
        () => false,
      )
      signal(rest, 'SIGCONT')
      await sent.wait?.()
      return isHeld
    })
    await tab.hasState('sealed')
  }
  await holdIn('committed', () => notes.write({ key: 'a', value: 1 }).finally(() => signal(rest, 'SIGSTOP')))
  await holdIn('applicable', () => (signal(rest, 'SIGSTOP'), notes.write.submit({ key: 'b', value: 1 })))
  expect(tab.problems).toEqual([])
})

test('a transaction shows the undecided write that it waited on', async () => {
  const mint = (await cluster.connect('officer-1')).contract('token').mint
  const frozen = cluster.nodes.slice(3)
  for (const node of frozen) node.signal('SIGSTOP')
  const first = await mint.submit({ to: 'carol@member-3', amount: 1n })
  await tab.visit(`/tx/${first.id}`, first.id, 'This node: approved')
  const second = await mint.submit({ to: 'carol@member-3', amount: 2n })
  await tab.visit(`/tx/${second.id}`, second.id, 'For an undecided write to token.balances carol@member-3')
  for (const node of frozen) node.signal('SIGCONT')
  await Promise.all([first.wait(), second.wait()])
})

test('two votes by one member on one attempt are shown as proof of misbehaviour', async () => {
  const { genesisHash: network, members } = cluster.profile
  const key = await loadKey(join(cluster.nodes[4].dir, 'node.key'))
  const batch = new Batch(network, keyOf(key), 0)
  const attempt = attemptIdOf(network, 0, Date.now() * 1000)
  const first = batch.add({ type: 'commit', attempt, digest: hash('effects'), rule: null })
  const second = batch.add({ type: 'abort', attempt, reason: 'policy', detail: 'second thoughts', path: '' })
  batch.finish(key.sign(batch.close()))
  const opened = (link) => link.send(encodeFrame([{ type: 'equivocated', proof: { first, second } }]))
  const transport = await openTransport({ network, listener: { opened, received() {}, closed() {} } })
  transport.setPeers(members.slice(0, 1))
  await until('the node has the proof', async () => (await cluster.nodes[0].status()).counters.equivocations)
  await transport.close()
  await tab.visit('/members/member-5', 'Objected second thoughts', 'verified in this browser')
})

test('a node dies, drops a transaction that needs it, returns behind, and catches up', async () => {
  const node = cluster.nodes[5]
  await (await cluster.connect('officer-1')).contract('token').mint({ to: 'alice@member-1', amount: 50_000n })
  const own = await openTab(browser, node.http)
  await own.shows('Up to date')
  await node.kill()
  await own.shows('This node does not answer', 'Live transactions')
  await tab.visit('/', 'member-6Unreachable', '5 of 6 voting')

  const coin = alice.contract('token')
  const missed = await coin.transfer({ to: 'bob@member-2', amount: 5n })
  const large = coin.transfer({ to: 'bob@member-2', amount: 20_000n }, { timeoutMs: 2000 })
  await tab.visit(`/tx/${await idOfFailure(large, 'POLICY_UNAVAILABLE')}`, 'It will never commit', 'not met')
  await tab.hasState('dropped')
  await tab.isSound()

  const others = cluster.profile.members.slice(0, 5)
  const proxies = await Promise.all(others.map(({ addresses }) => startProxy(portOf(addresses[0]))))
  for (const proxy of proxies) proxy.cut()
  const dial = Object.fromEntries(others.map(({ name }, at) => [name, [proxies[at].address]]))
  node.launch({ env: { PSEPHOS_LISTEN: '/ip4/127.0.0.1/tcp/0', PSEPHOS_DIAL: JSON.stringify(dial) } })
  await own.shows(/This node is [\d.]+ s behind/, 'later transactions may be missing')
  await own.visit(`/tx/${missed.id}`, 'no record of that transaction')
  for (const proxy of proxies) proxy.heal()
  await own.shows('Verified in this browser', 'Not in this proof')
  await own.visit('/', 'Up to date')
  expect(own.problems.filter((problem) => !/net::ERR_(CONNECTION|EMPTY)/.test(problem))).toEqual([])
  await own.page.close()
  await node.kill()
  for (const proxy of proxies) proxy.close()
})

test('exposed, it admits users alone, for as long as they are enrolled', async () => {
  const node = cluster.nodes[5]
  await node.start({ env: { PSEPHOS_HTTP_NAMES: 'ledger.example' } })
  expect(await statusOf(node, 'overview')).toBe(401)
  expect(await statusOf(node, 'overview', { authorization: `Bearer aa.${2e12}.${'0'.repeat(64)}` })).toBe(401)

  const [key, path] = [generateKey(), join(cluster.cwd, 'eve.key')]
  const { users } = await cluster.connect('officer-1')
  await Promise.all([saveKey(path, key, { passphrase: 'sesame' }), users.add({ name: 'eve', key, roles: ['auditor'] })])
  // The commit may not have reached this node yet.
  await sharedHead([node])
  const gate = await openTab(browser, node.http)
  await gate.page.getByLabel('Key file').setInputFiles(join(node.dir, 'node.key'))
  await gate.press('Sign in')
  await gate.shows("no user's key")
  await gate.isSound()
  await gate.page.getByLabel('Key file').setInputFiles(path)
  await gate.page.getByLabel('Passphrase').fill('sesame')
  await gate.press('Sign in')
  await gate.shows('Live transactions')
  await gate.page.reload()
  await gate.shows('Live transactions')

  await users.revoke('eve@member-1')
  await gate.shows('Any user of this ledger may sign in')
  expect(await gate.text()).not.toContain('token')
})

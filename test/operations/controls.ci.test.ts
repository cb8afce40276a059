import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { markLostState } from '@psephos/node'
import { generateKey } from 'psephos'
import { portOf, sharedHead, startCluster, startProxy, TOKEN, until } from '../cluster/index.js'

let cluster, node, officer

beforeAll(async () => {
  cluster = await startCluster({ files: TOKEN })
  node = cluster.nodes[5]
  officer = await cluster.connect('officer-1')
  await node.stop()
})
afterEach(() => node.stop())
afterAll(() => cluster?.close())

function voter(governs, top = '') {
  const definition = `{ name: 'own', governs: ['${governs}'], timeoutMs: 30000, check: () => ({ kind: 'approve' }) }`
  writeFileSync(join(node.dir, 'voter.mjs'), `${top}\nexport default ${definition}`)
  return { PSEPHOS_VOTERS: 'voter.mjs' }
}
const quota = (subject) => ({ PSEPHOS_QUOTAS: JSON.stringify({ [subject]: { transactionsPerSecond: 5 } }) })
const status = async () => (await cluster.run('node', 'status', '--dir', node.dir)).stdout
const set = (...args) => cluster.run('settings', 'set', ...args, '--dir', node.dir)

async function refusal(env) {
  const running = node.launch({ env })
  await running.printed(/^error: .*\n/)
  expect(await running.exited).toBe(1)
  expect(running.stdout).not.toContain('"msg":"ready"')
  return running.stderr
}

async function cutOff(use) {
  const others = cluster.profile.members.slice(0, 5)
  const proxies = await Promise.all(others.map(({ addresses }) => startProxy(portOf(addresses[0]))))
  for (const proxy of proxies) proxy.cut()
  const dial = Object.fromEntries(others.map(({ name }, at) => [name, [proxies[at].address]]))
  const heal = () => proxies.forEach((proxy) => proxy.heal())
  await use({ PSEPHOS_LISTEN: '/ip4/127.0.0.1/tcp/0', PSEPHOS_DIAL: JSON.stringify(dial) }, heal).finally(() =>
    proxies.forEach((proxy) => proxy.close()),
  )
}

test.each([
  ['no contract is named "tokne"; the nearest is token', () => voter('tokne')],
  ['no user is named "alcie@member-1"; the nearest is alice@member-1', () => quota('alcie@member-1')],
  ['no member is named "membre-2"; the nearest is member-2', () => quota('*@membre-2')],
  ['dial: no member is named "member3"; the nearest is member-3', () => ({ PSEPHOS_DIAL: '{"member3":[]}' })],
])('a node does not start: %s', async (message, env) => {
  expect(await refusal(env())).toContain(message)
})

test('a node that reaches nobody goes by its own ledger, and says so', () =>
  cutOff(async (env) => {
    expect(await refusal({ ...env, ...quota('nobody@member-1') })).toContain('as of block')
    expect(node.log.map(({ code }) => code)).toContain('UNKNOWN_NAME')
  }))

test('one that has lost its state waits instead, and votes once it has found the name', () =>
  cutOff(async (env, heal) => {
    await officer.users.add({ name: 'finn', key: generateKey() })
    await markLostState(node.dir, 'restored')
    const running = node.launch({ env: { ...env, ...quota('finn@member-1') } })
    await running.printed(/"code":"UNKNOWN_NAME"/)
    heal()
    await running.printed(/"msg":"ready"/)
  }))

test('a quota may name a user who was enrolled while the node was away, and one who has been revoked', async () => {
  await officer.users.add({ name: 'dora', key: generateKey() })
  await node.start({ env: quota('dora@member-1') })
  await officer.users.revoke('dora@member-1')
  await sharedHead([node])
  await node.stop()
  await node.start({ env: quota('dora@member-1') })
  expect(await status()).toContain('the quota for dora@member-1: dora@member-1 is revoked')
})

test('what is yet to come shows in the status, until it has come', async () => {
  await node.start({ env: { ...voter('invoices'), ...quota('erin@member-1'), PSEPHOS_IN_ADVANCE: 'erin@member-1' } })
  expect(await status()).toMatch(/"invoices" is not deployed yet.*no user is named "erin@member-1"/s)
  await officer.users.add({ name: 'erin', key: generateKey() })
  await sharedHead([node])
  expect(await status()).not.toContain('erin')
})

test('a voter that strays leaves the node running, rejects, and has its cause logged with no password', async () => {
  await node.start({ env: voter('token', `Promise.reject(new Error('no list at https://ann:SECRET@list.invalid/'))`) })
  const mint = () => officer.contract('token').mint({ to: 'alice@member-1', amount: 1n })
  expect(await until('it is heard', async () => (await mint()).dissent[0])).toEqual({
    member: 'member-6',
    reason: 'own failed, and gave no answer',
  })
  expect(node.log.find(({ code }) => code === 'VOTER_FAILED').err.message).toBe('no list at https://***@list.invalid/')
  const shown = await status()
  expect(shown).toContain('it failed, and rejects: no list')
  expect(shown + JSON.stringify(node.log)).not.toContain('SECRET')
})

test('settings that misspell a policy or a user are refused', async () => {
  await node.start()
  expect((await set('token-rulez', '{}', '--in-advance')).stderr).toContain('the nearest is token-rules')
  expect((await set('token-rules', '{"blocked":["carl@member-3"]}')).stderr).toContain('the nearest is carol@member-3')
  expect((await set('token-rules', '{"blocked":["carl@member-3"]}', '--in-advance')).code).toBe(0)
  expect(await status()).toContain('not on the ledger yet: carl@member-3')
  await node.stop()
  expect((await set('token-rules', '{"blocked":["bob@member-3"]}')).stderr).toContain('the nearest is bob@member-2')

  const path = join(node.dir, 'settings.json')
  writeFileSync(path, readFileSync(path, 'utf8').replace('token-rules', 'token_rules'))
  expect(await refusal({})).toContain('no policy is named "token_rules"; the nearest is token-rules')
})

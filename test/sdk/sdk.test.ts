import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { verifyReceipt } from 'psephos'
import { collect, CONTRACTS, failure } from '../../packages/sdk/test/network.js'
import { root, startCluster, until } from '../cluster/index.js'
import { Project } from '../packaging/project.js'
import { piecesOf } from './pieces.js'
import { openWebApp } from './web-app.js'

const ALICE = 'alice@member-1'
const HUGE = 2n ** 256n
let cluster, alice, vault
const project = new Project()

beforeAll(async () => {
  cluster = await startCluster({ files: CONTRACTS })
  alice = await cluster.connect('alice')
  vault = alice.contract('vault')
  project.link('node_modules/psephos', '.')
  project.link('node_modules/@psephos/sdk', 'packages/sdk')
})
afterAll(() => Promise.all([cluster.close(), project.remove()]))

test('an amount of 2^256 comes back the same from the SDK, the command line and HTTP', async () => {
  const to = 'rich@member-1'
  await vault.mint({ to: ALICE, amount: 3n * HUGE })
  expect((await vault.pay({ to, amount: HUGE })).result).toBe(2n * HUGE)
  const args = JSON.stringify({ to, amount: `${HUGE}` })
  expect((await cluster.json('call', 'vault.pay', args, '--as', 'alice')).result).toBe(`${HUGE}`)
  const overHttp = await cluster.connect('alice', { gateway: cluster.nodes[0].http })
  expect((await overHttp.contract('vault').pay({ to, amount: HUGE })).result).toBe(0n)
  await overHttp.close()
  expect(await cluster.json('query', 'vault.balance', JSON.stringify({ account: to }))).toBe(`${3n * HUGE}`)
  const events = await collect(alice.events({ name: 'Paid', until: 'now' }))
  expect(events.map(({ data }) => data.amount)).toEqual([HUGE, HUGE, HUGE])

  const unquoted = await cluster.run('call', 'vault.pay', `{"to":"${to}","amount":${HUGE}}`, '--as', 'alice')
  expect(unquoted).toMatchObject({ code: 1, stderr: expect.stringContaining('put it in quotes') })
})

test('CJK, emoji, NUL and the empty string come back the same, and scan in code point order', async () => {
  const sorted = ['', '\0', '\0a', ' ', 'a', 'a\0', 'é', '漢字', '\ufeff', '\uffff', '👩‍👩‍👧', '😀']
  const rows = sorted.map((text) => ({ key: text, value: text }))
  await alice.batch(sorted.toReversed().map((text) => vault.write.prepare({ key: text, text })))
  expect(await vault.page({ prefix: '' })).toEqual(rows)
  const at = await alice.height()
  expect(await vault.page({ prefix: '' }, { at })).toEqual(rows)
  expect(await cluster.json('query', 'vault.page', '{"prefix":""}', '--at', `${at}`)).toEqual(rows)
  expect(await collect(alice.changes({ contract: 'vault', table: 'notes', until: at }))).toMatchObject(
    rows.toReversed(),
  )
  for (const row of rows) expect(await alice.history('vault', 'notes', row.key, { until: at })).toMatchObject([row])
})

test.each([
  [['call', 'vault.pay', '{}'], 'say who signs'],
  [['call', 'vault.pay', '{}', '--as', '../alice'], 'no key named'],
  [['call', 'vault.pay', '{to:1}', '--as', 'alice'], 'not JSON'],
  [['query', 'vault.pay', '{}'], 'is a method'],
  [['query', 'vault.balance', '{}', '--profile', 'none.json'], 'psephos dev'],
])('psephos %j fails with one line', async (args, advice) => {
  const { code, stderr } = await cluster.run(...args)
  expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining(advice)]])
})

test('a script is typed by its contract, and exits by itself once its ledgers are closed', async () => {
  project.write('vault.ts', readFileSync(CONTRACTS[0]))
  project.write('script.ts', readFileSync(join(root, 'test/sdk/typed-script.ts')))
  await project.typeCheck(['script.ts'])
  const run = `PROFILE='${cluster.ready.profile}' KEY='${cluster.keyPath('bob')}' node --import '${root}node_modules/tsx/dist/loader.mjs' script.ts`
  expect(await project.run(run)).toBe('3 3\n')
})

describe('in a browser', () => {
  test('a page loads under 60 KB gzipped, and the rest piece by piece as it is used', () => {
    const folder = join(root, 'packages/sdk/dist')
    const names = readdirSync(folder).filter((file) => /^browser.*\.js$/.test(file))
    const pieces = piecesOf(
      new Map(names.map((file) => [file, readFileSync(join(folder, file), 'utf8')])),
      'browser.js',
    )
    const sizeOf = (...kinds) =>
      kinds.flatMap((kind) => pieces[kind]).reduce((size, text) => size + gzipSync(text).length, 0)
    expect(Object.keys(pieces).filter((kind) => pieces[kind].length === 0)).toEqual([])
    expect([pieces.sql.length, pieces.first.filter((text) => /sqlite/i.test(text))]).toEqual([1, []])
    expect(sizeOf('first')).toBeLessThan(60_000)
    expect(sizeOf('sql')).toBeLessThan(1_000_000)
    expect(sizeOf('p256')).toBeLessThan(18_000)
    expect(sizeOf('secrets')).toBeLessThan(10_000)
    expect(sizeOf('shards')).toBeLessThan(6000)
    expect(sizeOf('governance')).toBeLessThan(6000)
    expect(sizeOf('transactions')).toBeLessThan(4000)
    expect(sizeOf('past')).toBeLessThan(4000)
    expect(sizeOf('keyFiles', 'rest')).toBeLessThan(10_000)
  })

  test('a Vite app with no polyfills keeps a key that cannot be read, transacts, decrypts and verifies', async () => {
    const { page, errors, close } = await openWebApp(project)
    try {
      const keyInPage = () => page.evaluate(async () => [...(await window.sdk.browserSigner()).publicKey])
      const key = await keyInPage()
      await page.reload()
      expect(await keyInPage()).toEqual(key)
      const officer = await cluster.connect('officer-3')
      const request = await page.evaluate(
        async (options) => window.sdk.requestEnrolment({ ...options, signer: await window.sdk.browserSigner() }),
        { user: 'web@member-3', genesisHash: officer.genesisHash },
      )
      await officer.users.add({ name: 'web', key: request })
      await vault.mint({ to: 'web@member-3', amount: HUGE + 1n })
      await vault.quote({ item: 'tin', price: await alice.encrypt(42n, { to: ['web@member-3'] }) })

      const sockets = []
      page.on('websocket', (socket) => sockets.push(socket.url()))
      const seen = await page.evaluate(
        async (options) => {
          const { browserSigner, connect, verifyReceipt } = window.sdk
          const signer = await browserSigner()
          const ledger = await connect({ ...options, signer })
          const vault = ledger.contract('vault')
          const { id, result } = await vault.pay({ to: 'bob@member-2', amount: 1n })
          const proof = await ledger.proof(id)
          const price = await ledger.decrypt(await vault.price({ item: 'tin' }))
          await vault.quote({ item: 'zinc', price: await ledger.encrypt(43n, { to: ['alice@member-1'] }) })
          await ledger.close()
          const { extractable } = (await signer.decryptionKey()).privateKey
          return { result, price, proof, extractable, verified: verifyReceipt(proof, options.genesisHash).result }
        },
        { gateway: cluster.nodes[1].http, genesisHash: alice.genesisHash },
      )

      expect(seen).toMatchObject({ result: HUGE, verified: HUGE, price: 42n, extractable: false })
      expect(verifyReceipt(seen.proof, join(cluster.nodes[0].dir, 'genesis.json')).result).toBe(HUGE)
      expect(await alice.decrypt(await vault.price({ item: 'zinc' }))).toBe(43n)
      expect([sockets.length, errors]).toEqual([1, []])

      const prompts = await page.evaluate(
        async (options) => {
          const key = await window.sdk.browserSigner()
          let prompts = 0
          const signer = { ...key, sign: (bytes) => (prompts++, key.sign(bytes)) }
          const ledger = await window.sdk.connect({ ...options, signer })
          const { id } = await ledger.contract('vault').pay({ to: 'bob@member-2', amount: 1n })
          await ledger.contract('vault').price({ item: 'tin' })
          await ledger.proof(id)
          await ledger.close()
          return prompts
        },
        {
          gateway: cluster.nodes[1].http,
          genesisHash: alice.genesisHash,
          session: { expiresIn: '1h', contracts: ['vault'] },
        },
      )
      expect(prompts).toBe(1)
    } finally {
      await close()
    }
  })
})

test('a stream goes on with no gap and no repeat while its gateway and other nodes restart', async () => {
  const gateway = [0, 1].map((at) => cluster.nodes[at].http)
  const ledgers = [alice, await cluster.connect('bob', { gateway })]
  const seen = ledgers.map(() => [])
  const aborter = new AbortController()
  const reading = ledgers.map(async (ledger, at) => {
    for await (const { data } of ledger.events({ name: 'Tick', signal: aborter.signal })) seen[at].push(data)
  })
  let count = 0
  const tick = async () => {
    await vault.tick({ from: count, count: 10 })
    count += 10
  }
  const caughtUp = () => until('the streams catch up', () => seen.every(({ length }) => length >= count))
  await tick().then(caughtUp)
  for (const node of cluster.nodes.slice(0, 2)) {
    await Promise.all([tick(), node.kill()])
    await tick().then(caughtUp)
    await Promise.all([tick(), node.start()])
  }
  await tick().then(caughtUp)
  aborter.abort()
  await Promise.all(reading)
  expect(seen).toEqual(ledgers.map(() => [...Array(count).keys()]))
})

test('with too few members a call is UNAVAILABLE, names them, and has not happened', async () => {
  await Promise.all([4, 5].map((at) => cluster.nodes[at].kill()))
  const isNoticed = ({ message }) => /member-5.*member-6/.test(message)
  await until('the client has noticed', () => alice.whoami({ timeoutMs: 100 }).then(() => false, isNoticed))
  const error = await failure(vault.write({ key: 'unsent', text: '' }, { timeoutMs: 300 }))
  expect(error).toMatchObject({ code: 'UNAVAILABLE', message: expect.stringContaining('member-5') })
  await cluster.nodes[4].start()
  expect(await vault.page({ prefix: 'unsent' })).toEqual([])
  expect(await failure(vault.needsSixth())).toMatchObject({ code: 'POLICY_UNAVAILABLE', members: ['member-6'] })
})

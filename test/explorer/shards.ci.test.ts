/** Transactions across three shards on real nodes, as the explorer, an audit, pruning, a backup and a mirror treat them. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals'
import { decodeEnvelope, encodeEnvelope } from '@psephos/core'
import { proofCodec } from '@psephos/sdk/receipts/proof'
import pg from 'pg'
import { startPostgres } from '../../examples/mirror/postgres.js'
import { launchChromium } from '../browser/chromium.js'
import { root, sharedHead, startCluster, until } from '../cluster/index.js'
import { excerptOf } from '../docs/samples.js'
import { needs } from '../jest/needs.js'
import { withoutBlock, withSpoiltWordOfHome } from '../operations/forged-exports.js'
import { failure, STORE } from '../operations/support.js'
import { openTab, PHONE } from './browser.js'

const NAMES = ['main', 'shard-2', 'shard-3']
let cluster, browser, nodes, hashes, alice, across, failed, last

const note = (shard, text) => alice.shard(shard).contract('store').note.prepare({ key: 'shared', text })

beforeAll(async () => {
  const args = ['--nodes', '1', '--shards', '3']
  ;[cluster, browser] = await Promise.all([startCluster({ files: [STORE], args }), launchChromium()])
  nodes = NAMES.map((name) => cluster.nodesOf(name)[0])
  hashes = await Promise.all(nodes.map(async (node) => (await node.status()).network.genesisHash))
  const sealed = () => Promise.all(nodes.map((node) => sharedHead([node])))
  alice = await cluster.connect('alice')
  const parts = [note('main', 'price'), note('shard-2', 'coupon'), note('shard-3', 'custodian')]
  across = await alice.batch(parts, { disclose: ['main'] })
  failed = await failure(alice.batch([note('main', 'never'), note('shard-2', 'refuse')]))
  await sealed()
  last = await alice.batch([note('main', 'again'), note('shard-2', 'again')])
  await sealed()
  await alice.shard('shard-2').contract('store').fill({ from: 0, count: 1 })
  await sealed()
  await Promise.all(nodes.map(({ dir }, at) => cluster.json('audit', 'export', `${NAMES[at]}.jsonl`, '--dir', dir)))
})
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))
afterEach(() => Promise.all(browser.contexts().map((context) => context.close())))

/** Has the node's answers to one question changed on their way. */
const alter = (tab, question, change) =>
  tab.page.route(`**/explorer/v1/${question}`, async (route) => {
    const json = await route.fetch().then(
      (response) => response.json(),
      () => undefined,
    )
    if (json) change(json)
    // The tab may have been closed meanwhile.
    await route.fulfill({ json }).catch(() => {})
  })

describe('the explorer', () => {
  test("home shows each guest's votes, and leads to a guest, which shows what was disclosed to it", async () => {
    const tab = await openTab(browser, nodes[0].http)
    await tab.visit(`/tx/${across.id}`, 'Verified in this browser', 'of 2 other shards hold too', 'price')
    await tab.shows(...NAMES.map((name) => `Votes in ${name}`), 'Hidden: only its hash', 'This shard’s name and links')
    expect(await tab.text()).not.toMatch(/coupon|custodian/)
    await tab.isSound()

    const asked = tab.page.waitForRequest(`${nodes[1].http}/tx/${across.id}`)
    await tab.page.getByRole('link', { name: 'Open in shard-2' }).click()
    expect(Object.keys(await (await asked).allHeaders()).filter((name) => /auth|cookie|referer/.test(name))).toEqual([])
    await tab.shows('Verified in this browser', 'Acknowledgements in main', 'Call in main', 'price', 'coupon')
    expect(await tab.text()).not.toMatch(/custodian|Votes in shard-3/)
    expect(await tab.page.locator('header summary').innerText()).toMatch(/Shard\s+shard-2/)
  })

  test('the header switches to the same section of another shard, which lists its links', async () => {
    const tab = await openTab(browser, nodes[2].http, PHONE)
    await tab.visit(`/tx/${across.id}`, 'Verified in this browser')
    await tab.isSound()
    await tab.visit('/shards', hashes[2], /main.*Linked.*Sealing/)
    await tab.page.locator('header summary').click()
    await tab.isSound()
    await tab.page.locator('header').getByRole('link', { name: 'main' }).click()
    await tab.shows(hashes[0], 'shard-3')
    expect(tab.page.url()).toBe(`${nodes[0].http}/shards`)
  })

  test('a part that failed says why in its own shard, and not in the other', async () => {
    const guest = await openTab(browser, nodes[1].http)
    await guest.visit(`/tx/${failed.id}`, 'Verified in this browser', 'Its part in this shard failed', 'REFUSED')
    const home = await openTab(browser, nodes[0].http)
    await home.visit(`/tx/${failed.id}`, 'Verified in this browser', 'The cause may lie in another of its shards')
    expect(await home.text()).not.toContain('REFUSED')
  })

  test("a node that alters a guest's votes is caught", async () => {
    const tab = await openTab(browser, nodes[0].http)
    await alter(tab, 'transaction', (json) => {
      json.span.guestVotes = json.span.guestVotes.replace(/"[\w-]([\w-]{84}[AQgw]")/, (all, rest) =>
        all[1] === 'A' ? `"B${rest}` : `"A${rest}`,
      )
    })
    await tab.visit(`/tx/${across.id}`, 'Verification failed', 'not a commit quorum')
  })

  test("a guest's part that is not sealed yet holds by home's signatures, and not without them", async () => {
    for (const hasHome of [true, false]) {
      const tab = await openTab(browser, nodes[1].http)
      await alter(tab, 'transaction', ({ commit: { proof }, span }) => {
        const written = decodeEnvelope(proofCodec, proof.evidence)
        proof.evidence = encodeEnvelope(proofCodec, { ...written, evidence: { ...written.evidence, inclusion: null } })
        if (!hasHome) delete span.homeOrigin
      })
      await tab.visit(
        `/tx/${across.id}`,
        hasHome ? /Verified in this browser.*awaits its block/ : 'Verification failed',
      )
      expect(await tab.text()).not.toContain('Download proof')
    }
  })

  test('every page says which shard this one waits for', async () => {
    const tab = await openTab(browser, nodes[1].http)
    await alter(tab, 'status', (status) => {
      status.conditions = ['WAITING_FOR_SHARD']
      status.shards.find(({ name }) => name === 'main').waiting = 2
    })
    await tab.visit('/shards', 'It waits for main.', 'waits for it to decide 2 attempts')
  })

  test('the verify page takes a spanning proof in any of its shards', async () => {
    const buffer = Buffer.from(JSON.stringify(await alice.proof(across.id)))
    for (const { http } of nodes.slice(0, 2)) {
      const tab = await openTab(browser, http)
      await tab.visit('/verify', 'Verify a proof')
      await tab.page.getByLabel('Proof file').setInputFiles({ name: 'proof.json', mimeType: 'text/plain', buffer })
      await tab.shows('Verified in this browser', ...NAMES.map((name) => `Votes in ${name}`), 'price', 'coupon')
      await tab.isSound()
    }
  })
})

describe('an audit', () => {
  const FILES = NAMES.map((name) => `${name}.jsonl`)
  const verify = (...args) => cluster.json('audit', 'verify', ...args)
  const errorOf = async (...args) => (await cluster.run('audit', 'verify', ...args)).stderr
  const read = (file) => readFileSync(join(cluster.cwd, file), 'utf8')
  const write = (file, text) => writeFileSync(join(cluster.cwd, file), text)
  const heightIn = (file, id) =>
    JSON.parse(
      read(file)
        .split('\n')
        .find((line) => line.includes(`"id":"${id}"`)),
    ).height

  test('of one shard executes its parts, and says with which shards they are unchecked', async () => {
    expect(await verify(FILES[1])).toMatchObject({
      shard: 'shard-2',
      executed: true,
      spanning: 2,
      unchecked: 2,
      partners: [
        { shard: 'main', genesisHash: hashes[0], notGiven: 2, matched: 0 },
        { shard: 'shard-3', notGiven: 1 },
      ],
    })
  })

  test('of all, as exports or folders, finds every part', async () => {
    const trusted = hashes.flatMap((hash) => ['--genesis-hash', hash])
    expect(await verify(FILES[2], nodes[1].dir, FILES[0], ...trusted)).toMatchObject({
      unchecked: 0,
      shards: [{ spanning: 1 }, { spanning: 2 }, { spanning: 2, partners: [{ matched: 2 }, { matched: 1 }] }],
    })
    expect(await errorOf(...FILES, ...trusted.slice(0, 4))).toMatch(/shard-3.jsonl, line 1: .* it is of network/)
    expect(await errorOf(FILES[0], ...trusted.slice(0, 4))).toMatch(`none of the exports is of network ${hashes[1]}`)
  })

  test('of two, as the guide shows it, leaves the third unchecked', async () => {
    const given = { 'bonds.jsonl': FILES[1], '"$MAIN_HASH"': hashes[0], '"$BONDS_HASH"': hashes[1] }
    const [, ...words] = excerptOf(readFileSync(join(root, 'docs/audit.md'), 'utf8'), 'shards')
      .trim()
      .split(' ')
    const { stdout } = await cluster.run(...words.map((word) => given[word] ?? word))
    expect(stdout).toMatch(/in shard-2 too: 2.\n +Unchecked in shard-3, as no export of it was given: 1./)
  })

  test('catches a part that its members have left out of a chain that holds by itself', async () => {
    write('forged.jsonl', await withoutBlock(read(FILES[1]), heightIn(FILES[1], last.id), nodes[1].dir))
    expect(await verify('forged.jsonl')).toMatchObject({ executed: true, spanning: 1 })
    expect(await errorOf(FILES[0], 'forged.jsonl')).toMatch(
      new RegExp(`main.jsonl, line \\d+: block \\d+, transaction 0 \\(${last.id}\\): .* missing from shard-2`),
    )
  })

  test("catches a forged signature of home's in a guest, once it has home's chain", async () => {
    write('spoilt.jsonl', withSpoiltWordOfHome(read(FILES[1]), hashes[0]))
    expect(await verify('spoilt.jsonl', '--no-execute')).toMatchObject({ unchecked: 2 })
    expect(await errorOf('spoilt.jsonl', FILES[0], '--no-execute')).toMatch(/not signed by a quorum of that shard's/)
  })

  test('calls a part unchecked if an export ends before it', async () => {
    const before = String(heightIn(FILES[1], last.id) - 1)
    await cluster.json('audit', 'export', 'early.jsonl', '--dir', nodes[1].dir, '--until', before)
    expect(await verify(FILES[0], 'early.jsonl', FILES[2], '--no-execute')).toMatchObject({
      unchecked: 1,
      shards: [{ partners: [{ matched: 1, afterExport: 1 }, { matched: 1 }] }, { unchecked: 0 }, { unchecked: 0 }],
    })
  })

  test('calls a part unchecked if it has been pruned, in a home that still backs up, restores and commits', async () => {
    const [home] = nodes
    await cluster.json('node', 'prune', '--before', String(heightIn(FILES[0], last.id)), '--dir', home.dir)
    await cluster.json('node', 'backup', 'main.backup', '--dir', home.dir)
    await home.kill()
    await cluster.json('node', 'recover', 'main.backup', '--dir', home.dir)
    await home.start()
    await until('it is ready', async () => (await home.status())?.ready)
    await alice.batch([note('main', 'restored'), note('shard-2', 'restored')])
    await Promise.all(nodes.map((node) => sharedHead([node])))
    const { shards } = await verify(...nodes.map(({ dir }) => dir), '--no-execute')
    expect(shards[1].partners[0]).toMatchObject({ shard: 'main', matched: 2, beforeExport: 1 })
    expect(await verify(FILES[0], ...nodes.map(({ dir }) => dir))).toMatchObject({ unchecked: 0 })
  })
})

test("a bundle's later transaction verifies at home and in a guest, for an overseer and for its caller", async () => {
  const pair = (text) => alice.batch([note('main', text), note('shard-2', text)])
  const [, { id }] = await Promise.all([pair('one'), pair('two')])
  for (const { http } of nodes.slice(0, 2)) {
    const tab = await openTab(browser, http)
    await tab.visit(`/tx/${id}`, 'of 1 other shard hold too', 'It ran in a bundle')
    await tab.visit('/inbox')
    await tab.page.getByLabel('Key file').setInputFiles(cluster.keyPath('alice'))
    await tab.press('Sign in')
    await tab.shows('Signed in as alice')
    await tab.visit(`/tx/${id}`, 'and their outcome', 'of 1 other shard hold too')
    await tab.visit('/shards', /shard-3.*Linked/)
    expect(await tab.text()).not.toContain('In reach')
  }
})

needs('postgresql').test("a mirror of one shard has that shard's parts, and refuses another's", async () => {
  let stop
  const url = startPostgres((given) => (stop = given))
  const db = new pg.Client(url)
  try {
    await alice.batch([note('main', 'cash'), note('shard-3', 'custody')])
    await cluster.json('mirror', url, '--once', '--shard', 'shard-3')
    await db.connect()
    expect((await db.query('SELECT value FROM store.notes')).rows).toEqual([{ value: 'custody' }])
    expect((await cluster.run('mirror', url, '--once')).stderr).toContain(`mirrors another network, ${hashes[2]}`)
  } finally {
    await db.end()
    stop()
  }
})

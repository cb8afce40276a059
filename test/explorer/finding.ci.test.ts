import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { generateKey } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { root, sharedHead, startCluster, TOKEN } from '../cluster/index.js'
import { openTab } from './browser.js'
import { idOfFailure } from './ledger.js'

const STOCK = join(root, 'test/explorer/contracts/stock.ts')
const DIGEST = createHash('sha256').update('lot').digest()
const NUMBERS = [-120, -12, 1, 12, 13, 112, 120, 129, 130, 1250, ...Array.from({ length: 60 }, (_, at) => 700 + at)]
const LOTS = [
  ['lot', 7n],
  ['lot', 2n ** 70n],
]
let cluster, browser, tab, origin, officer, minted, rejected

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([
    startCluster({ files: [...TOKEN, STOCK], args: ['--nodes', '1'] }),
    launchChromium(),
  ])
  origin = cluster.nodes[0].http
  officer = await cluster.connect('officer-1')
  const [stock, { mint }] = [officer.contract('stock'), officer.contract('token')]
  await Promise.all([
    ...['member-1', 'gone', '12', 'a\u202eb'].map((key) => stock.name({ key, value: `named ${key.length}` })),
    ...LOTS.map((lot) => stock.receive({ lot, digest: DIGEST })),
    stock.number({ numbers: NUMBERS }),
  ])
  await stock.name({ key: 'gone' })
  minted = (await mint({ to: 'alice@member-1', amount: 5n })).id
  await cluster.json('settings', 'set', 'token-rules', '{"blocked":["bob@member-1"]}', '--dir', cluster.nodes[0].dir)
  rejected = await idOfFailure(mint({ to: 'bob@member-1', amount: 5n }), 'POLICY_REJECTED')
  await sharedHead(cluster.nodes)
  tab = await openTab(browser, origin)
  await tab.page.context().grantPermissions(['clipboard-read', 'clipboard-write'])
})
afterEach(() => expect(tab.problems.splice(0)).toEqual([]))
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

const short = (id) => `${id.slice(0, 8)}…${id.slice(-4)}`
const cells = (name) => tab.page.locator(`td[data-name=${name}]`).allTextContents()
const clipboard = () => tab.page.evaluate(() => navigator.clipboard.readText())

async function search(text) {
  await tab.visit('/verify', 'Drop a proof file')
  await tab.page.getByRole('searchbox').fill(text)
  await tab.page.keyboard.press('Enter')
}

async function copy(locator) {
  await locator.selectText()
  await tab.page.keyboard.press('ControlOrMeta+C')
  return clipboard()
}

test('whatever a page shows is found by that text', async () => {
  const [block, { code }] = await Promise.all([officer.block(1), officer.manifest('stock')])
  for (const [text, ...expected] of [
    [short(minted), minted],
    [minted.slice(0, 6), minted],
    [short(rejected).replace('…', '...'), rejected],
    [short(block.hash), block.hash, 'Block 1'],
    [short(cluster.profile.genesisHash), 'Genesis'],
    [short(code), code],
    [short((await officer.status(minted)).receipt.certificate.digest), minted],
    [short(officer.publicKey), 'Rolesofficer'],
    ['node@member-1', 'Voting record'],
    ['token.balances alice@member-1', 'Present value5'],
    ['token.balances', 'Open a key for its history'],
    ['token.mint', 'Run a query'],
    ['gone', 'Present valueno value', 'deleted'],
    ['["lot", 7]', 'Present value', 'count7'],
    [`stock.lots ["lot", ${2n ** 70n}]`, `count${2n ** 70n}`],
    ['"12"', 'Present valuenamed 2'],
    ['aU+202Eb', 'Present valuenamed 3'],
  ]) {
    await search(text)
    await tab.page.waitForURL(({ pathname }) => !['/search', '/verify'].includes(pathname))
    await tab.shows(...expected)
  }
})

test('several matches give a list', async () => {
  await search('member-1')
  await tab.shows('Results for', 'stock.names')
  expect(await cells('Match')).toEqual(['member-1', 'stock.names member-1'])
  await tab.isSound()
  await search('12')
  await tab.shows('stock.names "12"', 'stock.bins 12')
})

test('a filter finds the numbers that start with its digits', async () => {
  for (const table of ['bins', 'serials']) {
    for (const prefix of ['12', '-1', '75']) {
      await tab.visit('/verify', 'Drop a proof file')
      await tab.visit(`/state/stock/${table}?prefix=${prefix}`, 'Rows', prefix)
      expect(await cells('Value')).toEqual(NUMBERS.map(String).filter((digits) => digits.startsWith(prefix)))
    }
  }
})

test('a list says which page it is on, and goes back, also after a reload', async () => {
  const follow = async (name, position) => {
    await tab.page.getByRole('link', { name, exact: true }).click()
    await tab.shows(position)
    return cells('Value')
  }
  await tab.visit('/state/stock/bins?prefix=7', 'Page 1')
  const pages = [await cells('Value'), await follow('Next', 'Page 2'), await follow('Next', 'Page 3, the last')]
  expect(pages.flat().map(Number)).toEqual(NUMBERS.slice(-60))
  await tab.page.reload()
  expect([await follow('Previous', 'Page 2'), await follow('Previous', 'Page 1')]).toEqual([pages[1], pages[0]])
})

test('what is shown can be pasted into a query and into the shell, and bare hex is refused by both', async () => {
  await tab.visit('/state/stock/lots', 'digest')
  const row = tab.page.locator('tbody tr').last()
  const [lot, digest] = [await copy(row.locator('td').first()), await copy(row.locator('dd .text'))].map((text) =>
    text.trim(),
  )
  expect(digest).toBe(`0x${DIGEST.toString('hex')}`)
  await row.getByRole('button', { name: 'Copy as JSON' }).click()
  expect(JSON.parse(await clipboard())).toEqual({ count: `${2n ** 70n}`, digest })

  await tab.visit('/contracts/stock', 'Run a query')
  await tab.page.locator('[name=lot]').fill(lot)
  for (const [typed, expected] of [
    [digest, 'Resulttrue'],
    [digest.slice(2), 'could be hex or base64url'],
    [DIGEST.toString('base64url'), 'Resulttrue'],
  ]) {
    await tab.page.locator('[name=digest]').fill(typed)
    // The last answer was to other arguments.
    expect(await tab.card('Run a query').innerText()).not.toMatch(/Result|could be/)
    await tab.press('Run')
    await tab.shows(expected)
  }
  const ask = (typed) => cluster.run('query', 'stock.holds', `{"lot":${lot},"digest":"${typed}"}`)
  const [pasted, bare] = await Promise.all([ask(digest), ask(digest.slice(2))])
  expect([pasted.stdout, bare.stderr]).toEqual(['true\n', expect.stringContaining('could be hex or base64url')])

  await tab.page.getByRole('combobox').selectOption('named')
  await tab.page.locator('[name=key]').fill('"12"')
  await tab.press('Run')
  await tab.shows('Resultnamed 2')
})

test('a shortened id and a hidden character are copied as they are', async () => {
  await tab.visit('/transactions', short(minted))
  expect(await copy(tab.page.getByText(short(minted)))).toBe(minted)
  await tab.visit('/state/stock/names?prefix=a', 'aU+202Eb')
  expect(await copy(tab.page.locator('td[data-name=Key] bdi'))).toBe('a\u202eb')
})

test('open pages follow a revocation, a deployment, and a pin that another tab sets', async () => {
  await officer.users.add({ name: 'eve', key: generateKey() })
  await tab.visit('/users/eve@member-1', 'eve@member-1')
  await tab.hasState('active')
  await officer.users.revoke('eve@member-1')
  await tab.hasState('revoked')

  await tab.visit('/contracts/stock', 'Versions')
  const versions = tab.card('Versions').locator('tbody tr')
  expect(await versions.count()).toBe(1)
  writeFileSync(join(cluster.cwd, 'stock.ts'), readFileSync(STOCK, 'utf8').replace("'stock',", "'stock', version: 2,"))
  await cluster.json('contract', 'deploy', 'stock.ts', '--as', 'officer-1')
  await versions.nth(1).waitFor()

  const [other] = await Promise.all([tab.page.waitForEvent('popup'), tab.page.evaluate(() => void open('/verify'))])
  await other.getByLabel('Pin the genesis hash').fill('ab'.repeat(32))
  await other.keyboard.press('Enter')
  await tab.shows('This node is of another network')
  await other.getByRole('button', { name: 'Unpin' }).click()
  await tab.page.getByText('This node is of another network').waitFor({ state: 'detached' })
  await other.close()
})

test('an address that is no page gets a page that says so, and a program gets JSON', async () => {
  for (const path of ['/nope', '/no/such/page']) {
    expect((await tab.page.goto(origin + path)).status()).toBe(404)
    await tab.shows('No such page')
    expect(tab.problems.splice(0)).toEqual([expect.stringContaining('404')])
    await tab.isSound()
  }
  const answer = await fetch(`${origin}/gateway/nope`)
  expect([answer.status, answer.headers.get('content-type')]).toEqual([404, expect.stringContaining('json')])
})

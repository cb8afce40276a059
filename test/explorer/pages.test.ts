import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { verifyReceipt } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { sharedHead } from '../cluster/index.js'
import { openTab, PHONE } from './browser.js'
import { idOfFailure, populate, startNetwork } from './ledger.js'

const VERIFIED = 'Verified in this browser'
let cluster, browser, tab, ids, origin, code

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([startNetwork(), launchChromium()])
  origin = cluster.nodes[0].http
  tab = await openTab(browser, origin)
  ids = await populate(cluster)
  ;({ code } = await (await cluster.connect('auditor')).manifest('token'))
  await sharedHead(cluster.nodes)
})
afterEach(() => expect(tab.problems.splice(0)).toEqual([]))
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

const pages = () => [
  ['/', 'Live transactions', 'token.transfer', '6 of 6 voting', 'Up to date', /Fast path\d+%/],
  [`/tx/${ids.disputed}`, VERIFIED, 'above our daily limit', /All ofmember-1member-6met/],
  [`/tx/${ids.failed}`, VERIFIED, 'The call failed with INSUFFICIENT_FUNDS'],
  [`/tx/${ids.rejected}`, VERIFIED, 'voted it down', 'has not completed onboarding', /4 needed, \d short/],
  [`/tx/${ids.proposed}`, VERIFIED, 'parked for people’s approval'],
  ['/transactions', 'The sealed ledger', ids.unanimous.slice(0, 8)],
  ['/blocks', 'signatures'],
  ['/blocks/1', VERIFIED, '5 needed, met', 'token.mint'],
  ['/contracts', 'Built in', 'token-rules'],
  ['/contracts/token', 'amount: bigint', 'export default contract', 'treasury', 'genesis'],
  ['/state', 'Every contract’s tables', 'balances'],
  ['/state/token/balances', 'carol@member-3', '25000'],
  ['/state/token/balances/history?key="bob@member-2"', 'Present value6385', '1200'],
  ['/members', /Votes on the latest \d+ transactions/, 'no proof that any member'],
  ['/members/member-4', /Objected[1-9]/, 'above our daily limit', 'officer-4@member-4'],
  ['/users/officer-1@member-1', 'Rolesofficer', 'token.mint'],
  ['/governance', 'Awaiting approval', 'token.mint'],
  [`/governance/${ids.proposed}`, '2 needed, 2 short', '5006385'],
  ['/verify', 'Drop a proof file', cluster.profile.genesisHash],
  ['/inbox', 'Any user of this ledger may sign in'],
  ['/jobs', 'Jobs'],
  ['/shards', 'linked to no other shard'],
  ['/sql', 'Tables', 'balances'],
  ['/blocks/0', 'State hash'],
  [`/code/${code}`, 'export default contract'],
  ['/search?q=member', 'Results for', 'member-6'],
]

test('every route is among the pages that are checked', () => {
  const app = readFileSync(new URL('../../web-explorer/src/app.tsx', import.meta.url), 'utf8')
  const routes = Array.from(app.matchAll(/<Route path="(.+?)"/g), ([, route]) => route.replace(/:\w+/g, '[^/]+'))
  expect(routes.length).toBeGreaterThan(10)
  expect(routes.filter((route) => !pages().some(([path]) => new RegExp(`^${route}(\\?|$)`).test(path)))).toEqual([])
})

test('each page, wide and light', async () => {
  for (const [path, ...expected] of pages()) {
    await tab.visit(path, ...expected)
    await tab.isSound()
    const { status, headers } = await fetch(origin + path)
    expect([path, status]).toEqual([path, 200])
    expect(headers.get('content-security-policy')).toContain("default-src 'none'")
  }
})

test('each page, on a phone and dark', async () => {
  const phone = await openTab(browser, origin, PHONE)
  for (const [path, ...expected] of pages()) {
    await phone.visit(path, ...expected)
    await phone.isSound()
    expect([path, await phone.brokenWords()]).toEqual([path, []])
  }
  await phone.page.close()
})

test('a transaction shows its writes as before and after, and its proof verifies offline', async () => {
  await tab.page.goto(`${origin}/tx/${ids.disputed}`)
  await tab.shows(VERIFIED, cluster.profile.genesisHash, '5 of 6 members approved', 'Slow', 'Transferred')
  await tab.hasState('sealed')
  expect(await tab.card('Writes').locator('tbody tr').allTextContents()).toEqual([
    'token.balances alice@member-1998800973800',
    expect.stringMatching(/^token.balances carol@member-3(no value|0)25000$/),
    'token.volume alla counter, not read+25000',
  ])
  expect(await tab.card('Reads').locator('tr', { hasText: 'balances alice' }).innerHTML()).toContain(ids.previous)
  const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.press('Download proof')])
  const receipt = verifyReceipt(readFileSync(await download.path()), cluster.profile)
  expect(receipt).toMatchObject({ id: ids.disputed, result: 973_800n, height: expect.any(Number) })
})

test('a node that lies is not believed', async () => {
  const lies = [
    [ids.disputed, (text) => text.replaceAll('973800', '973801'), 'the members did not sign this'],
    [ids.disputed, (text) => text.replace(/("add","2500)0/, '$11'), 'effects shown are not those'],
    [ids.rejected, (text) => text.replaceAll('onboarding', 'training'), 'the members did not sign this'],
    [ids.unanimous, (text) => text, 'of another transaction', ids.failed],
  ]
  for (const [id, lie, problem, served = id] of lies) {
    const postData = JSON.stringify({ id: served })
    await tab.page.route('**/explorer/v1/transaction', async (route) =>
      route.fulfill({ body: lie(await (await route.fetch({ postData })).text()) }),
    )
    await tab.page.goto(`${origin}/tx/${id}`)
    await tab.shows('Verification failed', problem)
    expect(await tab.text()).not.toMatch(/Verified in|Download proof/)
    await tab.page.unrouteAll({ behavior: 'ignoreErrors' })
  }
  await tab.page.goto(origin)
})

test('a proof file is checked against the pinned genesis, and a tampered one fails', async () => {
  const proof = JSON.stringify(await (await cluster.connect('alice')).proof(ids.unanimous))
  const drop = (text) =>
    tab.page
      .getByLabel('Proof file')
      .setInputFiles({ name: 'p.json', mimeType: 'text/plain', buffer: Buffer.from(text) })
  await tab.visit('/verify', 'Drop a proof file')
  await drop(proof.replace('1200', '9200'))
  await tab.shows('Verification failed', 'the members did not sign this')
  await drop('not a proof')
  await tab.shows('it is damaged')
  await drop(`\ufeff${proof}\r\n`)
  await tab.shows(VERIFIED, 'is sealed in block', '1200')
  await tab.isSound()

  await tab.page.getByLabel('Pin the genesis hash').fill('AB'.repeat(32))
  await tab.press('Pin')
  await tab.shows('Verification failed', 'it is from another network', 'This node is of another network')
  await tab.press('Unpin')
  await tab.shows(VERIFIED)
})

test('the search box takes an id, height, hash, user, contract or key', async () => {
  const block = await (await cluster.connect('auditor')).block(1)
  const found = [
    [` ${ids.rejected.toUpperCase()} `, `/tx/${ids.rejected}`],
    ['1', '/blocks/1'],
    [block.hash, '/blocks/1'],
    [cluster.profile.genesisHash, '/blocks/0'],
    [cluster.profile.members[2].key, '/members/member-3'],
    ['Carol', '/users/carol@member-3'],
    ['token', '/contracts/token'],
    ['token/volume/all', '/state/token/volume/history'],
  ]
  async function search(text) {
    await tab.page.keyboard.press('/')
    await tab.page.keyboard.insertText(text)
    await tab.page.keyboard.press('Enter')
  }
  await tab.visit('/', 'Live transactions')
  for (const [text, path] of found) {
    await search(text)
    await tab.page.waitForURL((url) => url.pathname === path)
  }
  await search('bob@member-2')
  await tab.shows('userbob@member-2', 'keytoken.balances bob@member-2')
  await search('zebra')
  await tab.shows('Nothing matches')
  await search('f'.repeat(64))
  await tab.shows('no record of that transaction')
})

test('the query form is made from the schema', async () => {
  await tab.visit('/contracts/token', 'Run a query')
  await tab.page.getByLabel('account').fill('Bob')
  await tab.press('Run')
  await tab.shows('account: expected a user id')
  await tab.page.getByLabel('account').fill('bob@member-2')
  await tab.press('Run')
  await tab.shows('Result6385')
})

test('a filter with a number that would be rounded says so', async () => {
  await tab.visit('/state/notes/notes?prefix=[9007199254740993]', 'would be read as 9007199254740992')
})

test('markup in every field stays text, and no digit or hidden character is lost', async () => {
  const markup = `<img src=x onerror="document.title='hacked'"></code><script>alert(1)</script>`
  const notes = (await cluster.connect('alice')).contract('notes')
  const key = `${markup}/?#%2F 票\0`
  const written = await notes.write({ key, value: { [markup]: [markup, 2n ** 256n, 'a\u202eb😀'] } })
  const others = [
    await idOfFailure(notes.refuse({ why: markup }), 'CONTRACT_FAILED'),
    await idOfFailure(notes.crash({ why: markup }), 'CONTRACT_FAILED'),
    await idOfFailure(notes.dispute({ why: markup }), 'POLICY_REJECTED'),
  ]
  await sharedHead(cluster.nodes)
  async function isText(path, ...more) {
    await tab.visit(path, ...more, markup.slice(0, 45))
    expect(await tab.page.locator('main img, main script').count()).toBe(0)
  }
  for (const id of others) await isText(`/tx/${id}`, id)
  await isText(`/tx/${written.id}`, written.id, `${2n ** 256n}`, 'aU+202Eb😀')
  await tab.card('Writes').getByRole('link').click()
  await tab.shows('Present value', '/?#%2F 票U+0000', written.id.slice(0, 8))
  await isText('/state/notes/notes', 'Rows')
  await isText('/contracts/notes', 'Methods')
  await isText('/members/member-2', 'Voting record')
  await isText(`/search?q=${encodeURIComponent(markup)}`, 'Nothing matches')
  expect(await tab.page.title()).toBe('Search · Psephos')
})

test('a long history and a long table come in pages, with nothing lost or repeated', async () => {
  const notes = (await cluster.connect('bob')).contract('notes')
  const numbers = [...Array(30).keys()]
  await Promise.all(
    numbers.flatMap((n) => [notes.write({ key: 'hot', value: n }), notes.write({ key: `k${n}`, value: n })]),
  )
  await sharedHead(cluster.nodes)
  for (const [path, title, next] of [
    ['/state/notes/notes/history?key="hot"', 'History', 'Older'],
    ['/state/notes/notes?prefix=k', 'Rows', 'Next'],
  ]) {
    const values = () => tab.card(title).locator('td[data-name=Value]').allTextContents()
    await tab.visit(path, title, next)
    const first = await values()
    await tab.page.getByRole('link', { name: next }).click()
    await tab.shows('Page 2')
    expect([...first, ...(await values())].map(Number).sort((a, b) => a - b)).toEqual(numbers)
  }
})

test('a page of the ledger that is opened by its address leads to the one before it', async () => {
  const rows = () => tab.page.locator('td[data-name=Transaction]').allTextContents()
  await tab.visit('/transactions', 'The sealed ledger', 'Page 1', 'notes.write')
  const first = await rows()
  await tab.page.goto(origin + (await tab.page.getByRole('link', { name: 'Older' }).getAttribute('href')))
  await tab.shows('A later page')
  await tab.page.getByRole('link', { name: 'Newer' }).click()
  await tab.shows(first[0])
  expect(await rows()).toEqual(first)
})

test('in a queue on one key, each transaction starts from the value that the one before it left', async () => {
  const coin = (await cluster.connect('alice')).contract('token')
  const receipts = await Promise.all([1n, 2n, 3n, 4n].map((amount) => coin.transfer({ to: 'carol@member-3', amount })))
  const [earlier, later] = receipts.sort((a, b) => Number(b.result - a.result)).slice(-2)
  await tab.visit(`/tx/${later.id}`, later.id, `alice@member-1${earlier.result}${later.result}`)
  await tab.hasState('sealed')
  await tab.shows(`alice@member-1${earlier.result}${later.result}`, `alice@member-1${earlier.id.slice(0, 8)}`)
})

async function vote(user, button) {
  await tab.page.getByLabel('Key file').setInputFiles(cluster.keyPath(user))
  await tab.page.getByLabel('Passphrase').fill('sesame')
  await tab.press(button)
}

test('officers approve a proposal with keys that stay in the browser', async () => {
  const sent = []
  tab.page.on('request', (request) => sent.push(request.postData()))
  tab.page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(payload)))
  await tab.visit(`/governance/${ids.proposed}`, 'Your vote')
  await vote('bob', 'Approve')
  await tab.shows('There is no proposal')
  expect(await tab.text()).not.toMatch(/UNKNOWN_PROPOSAL|\.ts:/)
  await vote('officer-2', 'Approve')
  await tab.shows('2 needed, 1 short')
  for (const label of ['Key file', 'Passphrase']) expect(await tab.page.getByLabel(label).inputValue()).toBe('')
  await vote('officer-3', 'Approve')
  await tab.hasState('enacted')
  expect(await (await cluster.connect('bob')).contract('token').balance({ account: 'bob@member-2' })).toBe(5_006_385n)
  expect(sent.join()).toContain('_proposals')
  expect(sent.join()).not.toContain(JSON.parse(readFileSync(cluster.keyPath('officer-2'), 'utf8')).seed)
})

test('a deployment shows what it changes in the source, and an officer rejects it', async () => {
  const source = readFileSync(new URL('contracts/notes.ts', import.meta.url), 'utf8')
  writeFileSync(join(cluster.cwd, 'notes.ts'), source.replace("name: 'notes',", "name: 'notes',\n  version: 2,"))
  await cluster.json('contract', 'deploy', 'notes.ts', '--as', 'officer-1')
  const [{ id }] = await (await cluster.connect('auditor')).proposals.list()
  await tab.visit(`/governance/${id}`, 'Deploys notes', '2, in place of 1', 'version: 2,')
  expect(await tab.page.locator('.added, .removed').allTextContents()).toEqual(['  version: 2,'])
  await tab.page.getByLabel('Reason').fill('<b>not audited</b>')
  await vote('officer-4', 'Reject')
  await tab.shows('officer-4@member-4Rejected<b>not audited</b>')
  await tab.isSound()
})

test('after a change of membership, both old and new transactions verify', async () => {
  const officers = await Promise.all([1, 2, 3, 4].map((number) => cluster.connect(`officer-${number}`)))
  const { id } = await officers[0].members.remove('member-6', { acceptLowerF: true })
  for (const officer of officers.slice(1)) await officer.proposals.approve(id)
  await officers[0].proposals.wait(id)
  const later = await officers[0].contract('token').mint({ to: 'bob@member-2', amount: 1n })
  await tab.visit('/members', 'In epoch 1, 5 members survive')
  await tab.visit(`/tx/${later.id}`, later.id, 'leads to the seal', 'of 5 members approved')
  await tab.visit(`/tx/${ids.unanimous}`, ids.unanimous, 'leads to the seal', /of 6 members approved/)
  await tab.visit('/members/member-6', 'removed')
})

import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { launchChromium } from '../browser/chromium.js'
import { sharedHead } from '../cluster/index.js'
import { openTab } from './browser.js'
import { idOfFailure } from './ledger.js'
import { startSettlement } from './settlement.js'

let cluster, browser, ids, tom, clerk

async function signIn(user: string, path = '') {
  const tab = await openTab(browser, cluster.nodes[0].http)
  await tab.page.goto(cluster.nodes[0].http + path)
  await tab.page.getByLabel('Key file').setInputFiles(cluster.keyPath(user))
  await tab.press('Sign in')
  await tab.page.getByRole('button', { name: 'Sign out' }).waitFor()
  const token = await tab.page.evaluate(() => sessionStorage.getItem('psephos.session'))
  async function ask(name, question = {}) {
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` }
    const url = `${cluster.nodes[0].http}/explorer/v1/${name}`
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify(question) })
    return response.ok ? response.json() : response.status
  }
  return { ...tab, ask }
}

beforeAll(async () => {
  process.env.PSEPHOS_EXPLORER_SIGN_IN = 'always'
  ;[cluster, browser] = await Promise.all([startSettlement(1), launchChromium()])
  const [tess, own] = await Promise.all(
    ['tess', 'clerk'].map(async (user) => (await cluster.connect(user)).contract('settlement').pay),
  )
  ids = {
    paid: (await tess({ to: 'zed@member-1', amount: 7777n })).id,
    rejected: await idOfFailure(tess({ to: 'mallory@member-1', amount: 7777n }), 'POLICY_REJECTED'),
    proposed: await idOfFailure(tess({ to: 'zed@member-1', amount: 250_000n }), 'NEEDS_APPROVAL'),
    ownPaid: (await own({ to: 'tom@member-1', amount: 12n })).id,
    ownRejected: await idOfFailure(own({ to: 'mallory@member-1', amount: 13n }), 'POLICY_REJECTED'),
  }
  await sharedHead(cluster.nodes)
  tom = await signIn('tom', `/governance/${ids.proposed}`)
  clerk = await signIn('clerk')
})
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

test('a user sees their own transactions and rows, on pages that ask for nothing else', async () => {
  await clerk.shows('Nothing awaits your approval', ids.ownPaid.slice(0, 8), ids.ownRejected.slice(0, 8))
  for (const [path, ...expected] of [
    ['/transactions', 'Your transactions', ids.ownPaid.slice(0, 8)],
    ['/transactions?state=rejected', ids.ownRejected.slice(0, 8)],
    [`/tx/${ids.ownPaid}`, 'Verified in this browser', 'Settled'],
    [`/tx/${ids.ownRejected}`, 'Verified in this browser', 'the payee is sanctioned'],
    [`/tx/${ids.paid}`, 'no such transaction of yours'],
    [`/governance/${ids.proposed}`, 'No such proposal that you may see'],
    ['/governance', 'None that you made'],
    ['/state/settlement/paid', 'Your rows', 'tom@member-1'],
    ['/contracts/settlement', 'Methods'],
    ['/members', 'Committee'],
    ['/members/member-1', 'Node and officers'],
    ['/users/tom@member-1', 'treasurer'],
    ['/blocks/1', 'for officers and auditors'],
  ]) {
    await clerk.visit(path, ...expected)
    expect([path, await clerk.text()]).toEqual([path, expect.not.stringMatching(/tess|zed@|7777|compliance/)])
  }
  await clerk.visit('/', 'Your latest transactions')
  await clerk.isSound()
})

test('no answer of the node tells a user of anything else', async () => {
  const totals = { contract: 'settlement', table: 'totals' }
  const paid = { contract: 'settlement', table: 'paid' }
  for (const [name, question] of [
    ['blocks'],
    ['block', { height: '1' }],
    ['votes'],
    ['sources', { code: ids.paid }],
    ['rebuild', { code: ids.paid }],
    ['transactions', { caller: 'tess@member-1' }],
    ['table', totals],
    ['table', { contract: '_proposals', table: 'contents' }],
    ['key', { ...totals, key: '"all"' }],
    ['key', { ...totals, key: '"absent"' }],
    ['key', { ...paid, key: '["tess@member-1","zed@member-1"]' }],
  ]) {
    expect([name, question, await clerk.ask(name, question)]).toEqual([name, question, 403])
  }

  const others = [ids.paid, ids.rejected, ids.proposed]
  const searches = [
    ...others,
    ...others.map((id) => id.slice(0, 8)),
    'te',
    'all',
    '1',
    '["tess@member-1", "zed@member-1"]',
  ]
  for (const text of searches) {
    const matches = await clerk.ask('search', { text })
    expect([text, matches.filter(({ kind }) => kind !== 'contract' && kind !== 'member')]).toEqual([text, []])
  }
  expect(await clerk.ask('search', { text: ids.ownPaid.slice(0, 8) })).toEqual([
    { kind: 'transaction', id: ids.ownPaid },
  ])
  expect(await tom.ask('search', { text: ids.proposed })).toEqual([{ kind: 'proposal', id: ids.proposed }])

  for (const id of [...others, 'f'.repeat(64)])
    expect(await clerk.ask('transaction', { id })).toEqual({
      absence: 'unknown',
      peers: expect.stringMatching(/^(asking|nothing|unanswered)$/),
    })
  const answers = await Promise.all([
    ...['status', 'overview', 'transactions', 'rejections'].map((name) => clerk.ask(name)),
    clerk.ask('transaction', { id: ids.ownPaid }),
    clerk.ask('table', paid),
    clerk.ask('table', { ...paid, prefix: 'tess' }),
    clerk.ask('table', { ...paid, after: '["clerk@member-1","tom@member-1"]' }),
  ])
  expect(answers.filter((answer) => typeof answer !== 'object')).toEqual([])
  expect(JSON.stringify(answers)).not.toMatch(
    new RegExp(`tess@|zed@|compliance|totals|counters|unsealed|${others.join('|')}`),
  )
  expect(answers[1].samples).toEqual([])
})

test('a second treasurer follows the link, finds the payment in the inbox, and approves it', async () => {
  await tom.shows('settlement.pay', '250000', '1 needed, 1 short', 'Your vote')
  expect(await tom.text()).not.toMatch(/No row of any table|totals|compliance/)
  await tom.visit('/', 'Awaiting your approval', 'settlement.pay', '250000', 'tess@member-1')
  await tom.isSound()
  const tess = await signIn('tess')
  await tess.shows('Nothing awaits your approval', ids.proposed.slice(0, 8))

  await tom.card('Awaiting your approval').getByRole('link', { name: 'settlement.pay' }).click()
  await tom.page.getByLabel('Key file').setInputFiles(cluster.keyPath('tom'))
  await tom.press('Approve')
  await tom.hasState('enacted')
  await tom.visit('/', 'Nothing awaits your approval', '_proposals.approve')
  const key = encodeURIComponent('["tess@member-1","zed@member-1"]')
  await tess.visit(`/state/settlement/paid/history?key=${key}`, 'tess@member-1as approved')
  expect([...tom.problems, ...tess.problems]).toEqual([])
})

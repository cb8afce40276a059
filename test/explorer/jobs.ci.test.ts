/** Jobs and a table's upgrade on real nodes, as the shell and the explorer show them. */
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { launchChromium } from '../browser/chromium.js'
import { root, startCluster, until } from '../cluster/index.js'
import { openTab, PHONE } from './browser.js'

const TRADES = join(root, 'test/explorer/contracts/trades.ts')
const ROWS = 3000
let cluster, browser, tab, trades

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([startCluster({ files: [TRADES], args: ['--nodes', '1'] }), launchChromium()])
  tab = await openTab(browser, cluster.nodes[0].http)
  trades = (await cluster.connect('alice')).contract('trades')
})
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

test('jobs are listed by state, with the cause of a failure', async () => {
  await trades.remind({ inMs: 86_400_000, text: 'tomorrow' })
  await trades.remind({ inMs: 0, text: '<b>broken' })
  await tab.visit('/jobs', 'trades.ring', 'tomorrow', 'alice@member-1')
  await tab.isSound()
  await tab.page.getByRole('link', { name: 'Failed', exact: true }).click()
  await tab.shows('trades: BROKEN (trades.ts:', '<b>broken')
  await tab.visit('/transactions', /trades\.ring \(job\).*failed/s)
  await tab.visit('/users/trades@_contract', 'Methods', 'trades@_contract')
  expect((await cluster.run('job', 'list', '--state', 'failed')).stdout).toMatch(
    /trades\.ring .* alice@member-1 +trades: BROKEN/,
  )
  const phone = await openTab(browser, cluster.nodes[0].http, PHONE)
  await phone.visit('/jobs?state=failed&contract=trades', 'BROKEN')
  await phone.isSound()
})

test('a dry run names the rows that would fail, and an upgrade shows its progress and only new rows', async () => {
  for (let from = 0; from < ROWS; from += 1000) await trades.fill({ from, count: 1000, price: '12' })
  await trades.fill({ from: 2500, count: 1, price: 'n/a' })
  const file = join(cluster.cwd, 'trades.ts')
  const upgraded = `version: 2,
  state: { trades: table(t.object({ cents: t.bigint() }), { key: t.int(), upgrade: (row) => ({ cents: 100n * BigInt(row.price) }) }) },`
  writeFileSync(file, readFileSync(TRADES, 'utf8').replace(/state: .*/, upgraded))
  const tried = await cluster.run('contract', 'dry-run', file)
  expect(tried.code).toBe(1)
  expect(tried.stderr).toMatch(/trades\.trades 2500 fails its upgrade: .*\n.*1 of 3,000 rows would fail/)

  await trades.fill({ from: 2500, count: 1, price: '7' })
  expect((await cluster.run('contract', 'deploy', file, '--dry-run')).stdout).toContain('0 of 3,000 rows would fail')
  // The real rewriting may be over before a page has asked.
  const progress = JSON.stringify([
    { contract: 'trades', stage: 'rewriting', table: 'trades', rows: 1000, total: ROWS },
  ])
  await tab.page.route('**/query', (route) =>
    route.request().postData().includes('"upgrades"')
      ? route.fulfill({ json: { type: 'returned', results: [progress] } })
      : route.continue(),
  )
  await tab.visit('/contracts/trades', /rewriting rows.*: 1,000 of 3,000/)
  await tab.isSound()
  await tab.page.unroute('**/query')

  const deployed = await cluster.run('contract', 'deploy', file, '--as', 'officer-1')
  expect(deployed.stdout).toContain('Deployed trades, version 2')
  await tab.visit('/state/trades/trades?prefix=2500', /cents\W*700/)
  await until('the rows are rewritten', async () => !(await cluster.run('contract', 'list')).stdout.includes('rows'))
})

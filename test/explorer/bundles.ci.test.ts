/** One bundle on a real node, as the explorer, an audit and pruning treat it. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { parse } from 'csv-parse/sync'
import { verifyReceipt } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { sharedHead, startCluster } from '../cluster/index.js'
import { collect, STORE } from '../operations/support.js'
import { openTab } from './browser.js'

const NOTES = [
  ['alice', 'first'],
  ['bob', 'refuse'],
  ['carol', 'second'],
  ['alice', 'third'],
]
let cluster, browser, ledgers, ends, height

const note = ([user, text]) => ledgers[user].contract('store').note({ key: 'shared', text }, { idempotencyKey: text })
const noteAll = () => Promise.all(NOTES.map((one) => note(one).catch((error) => error)))

beforeAll(async () => {
  ;[cluster, browser] = await Promise.all([startCluster({ files: [STORE], args: ['--nodes', '1'] }), launchChromium()])
  ledgers = {}
  for (const user of ['alice', 'bob', 'carol', 'auditor']) {
    ledgers[user] = await cluster.connect(user)
    await ledgers[user].whoami()
  }
  ends = await noteAll()
  expect(new Set(ends.map(({ certificate }) => certificate.digest)).size).toBe(1)
  await ledgers.auditor.height()
  ;({ height } = await ledgers.auditor.status(ends[0].id))
})
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

test("each transaction's page verifies in the browser, and gives a proof of it alone", async () => {
  const tab = await openTab(browser, cluster.nodes[0].http)
  for (const [at, { id }] of ends.entries()) {
    await tab.visit(`/tx/${id}`, 'Verified in this browser', id, NOTES[at][1])
    if (at === 1) await tab.shows('The call failed with REFUSED')
  }
  const [download] = await Promise.all([tab.page.waitForEvent('download'), tab.press('Download proof')])
  const proof = readFileSync(await download.path(), 'utf8')
  expect(verifyReceipt(proof, cluster.profile)).toMatchObject({ id: ends[3].id, height })
  for (const other of [ends[0].id, ends[1].id, ends[2].id, 'first', 'REFUSED', 'second'])
    expect(proof).not.toContain(other)
  await tab.visit(`/blocks/${height}`, 'Verified in this browser', ...ends.map(({ id }) => id.slice(0, 8)))
  expect(tab.problems).toEqual([])
})

test('blocks, history and streams list each transaction, and a cursor goes on inside the bundle', async () => {
  const { auditor } = ledgers
  const ids = ends.map(({ id }) => id)
  expect((await auditor.block(height)).transactions.map(({ id }) => id)).toEqual(ids)
  const written = [0, 2, 3].map((at) => ({ id: ids[at], value: NOTES[at][1] }))
  expect(await auditor.history('store', 'notes', 'shared')).toMatchObject(written)
  const changes = { contract: 'store', table: 'notes', until: height }
  const all = await collect(auditor.changes(changes))
  expect(all).toMatchObject(written)
  expect(await collect(auditor.changes({ ...changes, from: all[0].cursor }))).toEqual(all.slice(1))
})

test('an audit runs each transaction again', async () => {
  const { dir } = cluster.nodes[0]
  const { transactions } = await cluster.json('audit', 'export', 'all.jsonl', '--dir', dir)
  const verified = await cluster.json('audit', 'verify', 'all.jsonl', '--genesis-hash', cluster.profile.genesisHash)
  expect(verified).toMatchObject({ executed: true, transactions })
  await cluster.json('audit', 'export', 'all.csv', '--dir', dir)
  const rows = parse(readFileSync(join(cluster.cwd, 'all.csv')), { bom: true, columns: true })
  const notes = rows.filter(({ method }) => method === 'note')
  expect(notes.map(({ caller, args }) => [caller.split('@')[0], JSON.parse(args).text])).toEqual(NOTES)
})

test('after pruning, each repeat still ends as its own call did', async () => {
  await note(['alice', 'later'])
  await ledgers.auditor.height()
  await sharedHead(cluster.nodes)
  const pruned = await cluster.json('node', 'prune', '--before', String(height + 1), '--dir', cluster.nodes[0].dir)
  expect(pruned.blocks).toBe(height)
  const summary = ({ id, result, reason }) => ({ id, result, reason })
  expect((await noteAll()).map(summary)).toEqual(ends.map(summary))
})

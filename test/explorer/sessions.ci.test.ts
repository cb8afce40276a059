import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from '@jest/globals'
import { generateKey, saveKey } from 'psephos'
import { seriousFindings } from '../browser/axe.js'
import { launchChromium } from '../browser/chromium.js'
import { sharedHead, startCluster, until } from '../cluster/index.js'

const GATE = 'Any user of this ledger may sign in'
let cluster, browser, node, users, context, keyFile

beforeAll(async () => {
  process.env.PSEPHOS_EXPLORER_SIGN_IN = 'always'
  cluster = await startCluster({ args: ['--nodes', '1'] })
  browser = await launchChromium()
  ;[node] = cluster.nodes
  ;({ users } = await cluster.connect('officer-1'))
  const key = generateKey()
  await saveKey((keyFile = join(cluster.cwd, 'eve.key')), key, { passphrase: 'sesame' })
  await users.add({ name: 'eve', key, roles: ['auditor'] })
  await sharedHead([node])
})
afterEach(() => (node.signal('SIGCONT'), context.close()))
afterAll(() => Promise.all([browser?.close(), cluster?.close()]))

const shows = (page, hasText) => page.locator('main', { hasText }).waitFor()
const press = (page, name) => page.getByRole('button', { name, exact: true }).click()

async function giveKey(page, passphrase, button) {
  await page.getByLabel('Key file').setInputFiles(keyFile)
  await page.getByLabel('Passphrase').fill(passphrase)
  await press(page, button)
}

async function signIn() {
  context = await browser.newContext()
  const page = await context.newPage()
  await page.goto(node.http)
  await giveKey(page, 'sesame', 'Sign in')
  await shows(page, 'Live transactions')
  const token = await page.evaluate(() => sessionStorage.getItem('psephos.session'))
  expect(await reads(token)).toBe(true)
  return { page, token }
}

/** A window that a page opens gets a copy of its session storage, as a duplicated tab does. */
async function duplicate(page) {
  const [copy] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void window.open('/'))])
  await shows(copy, 'Live transactions')
  return copy
}

async function reads(token) {
  const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` }
  return (await fetch(`${node.http}/explorer/v1/overview`, { method: 'POST', headers, body: '{}' })).ok
}

test('signing out ends the session on the node, and in a duplicated tab', async () => {
  const { page, token } = await signIn()
  expect(await reads(`${token.split('.')[0]}.${'0'.repeat(64)}`)).toBe(false)
  const copy = await duplicate(page)
  await press(page, 'Sign out')
  await Promise.all([shows(page, GATE), shows(copy, 'You signed out in another tab')])
  expect(await page.locator('main').innerText()).not.toContain('has ended')
  expect(await reads(token)).toBe(false)
})

test('with the node out of reach, signing out clears every tab, and the next visit tells the node', async () => {
  const { page, token } = await signIn()
  const copy = await duplicate(page)
  await context.route('**/explorer/v1/*', (route) => route.abort())
  await press(page, 'Sign out')
  for (const tab of [page, copy]) {
    await tab.locator('main.gate', { hasText: 'This node does not answer' }).waitFor()
    expect(await tab.locator('body').innerText()).not.toMatch(/Live transactions|member-1/)
    await tab.close()
  }
  expect(await reads(token)).toBe(true)
  await context.unrouteAll()
  await (await context.newPage()).goto(node.http)
  await until('the session has ended', async () => !(await reads(token)))
})

test('signing out does not wait for a node that hangs', async () => {
  const { page, token } = await signIn()
  node.signal('SIGSTOP')
  await press(page, 'Sign out')
  await page.locator('main.gate').waitFor()
  node.signal('SIGCONT')
  await shows(page, GATE)
  expect(await reads(token)).toBe(false)
})

test('a session does not come back with its role, even if it asked nothing in between', async () => {
  const { page, token } = await signIn()
  await page.close()
  await users.setRoles('eve@member-1', [])
  await users.setRoles('eve@member-1', ['auditor'])
  await sharedHead([node])
  expect(await reads(token)).toBe(false)
})

test('a key file and a wrong passphrase do not stay in the form', async () => {
  const { page } = await signIn()
  await press(page, 'Sign out')
  await giveKey(page, 'open up', 'Sign in')
  await shows(page, 'does not open')
  for (const label of ['Key file', 'Passphrase']) expect(await page.getByLabel(label).inputValue()).toBe('')
})

test('a session that ends says why, in an open tab and after a reload', async () => {
  const { page } = await signIn()
  const signInAgain = async () => (await giveKey(page, 'sesame', 'Sign in'), shows(page, 'Live transactions'))
  await users.setRoles('eve@member-1', ['auditor', 'clerk'])
  await shows(page, 'Your session has ended. Your roles were changed.')

  await signInAgain()
  await page.goto(`${node.http}/healthz`)
  await node.stop()
  await node.start()
  await page.goto(node.http)
  await shows(page, 'as happens when it restarts')
  expect(await seriousFindings(page)).toEqual([])

  await signInAgain()
  await users.revoke('eve@member-1')
  await shows(page, 'it was revoked')
})

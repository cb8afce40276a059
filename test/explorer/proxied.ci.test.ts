/** The explorer, the gateway and the ballot as they are deployed: behind nginx with HTTPS, in both kinds of browser. */
import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals'
import { launch } from '../browser/puppeteer.js'
import { choosePorts, root, sharedHead, startCluster, TOKEN } from '../cluster/index.js'
import { startNginx } from '../cluster/nginx.js'
import { needs } from '../jest/needs.js'
import { idOfFailure } from './ledger.js'

const PATIENCE_MS = 60_000
const CONTRACTS = [
  'test/explorer/contracts/notes.ts',
  'test/explorer/contracts/treasury.ts',
  'examples/ballot/contracts/ballot.ts',
]
const [, SAMPLE] = /```nginx\n(.*?)```/s.exec(readFileSync(join(root, 'docs/proxies.md'), 'utf8'))
const PLACES = {
  'at the root': { node: '/', ballot: '/ballot/' },
  'under a prefix': { node: '/apps/ledger/', ballot: '/apps/ledger/ballot/' },
}
let cluster, nginx, officer, minted
let delegates = 0

async function start() {
  cluster = await startCluster({ files: [...TOKEN, ...CONTRACTS.map((file) => join(root, file))] })
  const ports = await choosePorts(2)
  const folder = join(cluster.cwd, 'ballot')
  const env = { ...process.env, VITE_GENESIS_HASH: cluster.profile.genesisHash, VITE_GATEWAYS: '..' }
  await promisify(execFile)('npx', ['vite', 'build', 'examples/ballot/web', '--base', './', '--outDir', folder], {
    cwd: root,
    env,
  })
  const servers = Object.values(PLACES).map((place, at) => {
    place.origin = `https://localhost:${ports[at]}`
    const node = SAMPLE.replaceAll('/ledger/', place.node).replaceAll('http://127.0.0.1:7480', cluster.nodes[0].http)
    return { port: ports[at], locations: `${node} location ${place.ballot} { alias ${folder}/; }` }
  })
  nginx = await startNginx(join(cluster.cwd, 'nginx'), servers)
  officer = await cluster.connect('officer-1')
  minted = (await officer.contract('token').mint({ to: 'alice@member-1', amount: 7n })).id
  await sharedHead(cluster.nodes)
}

/** A tab with storage of its own. It notes each uncaught error, and each request that fails or leaves the place. */
async function open(browser, { origin, node }, path) {
  const page = await (await browser.createBrowserContext()).newPage()
  page.setDefaultTimeout(PATIENCE_MS)
  const problems = []
  page.on('pageerror', ({ message }) => problems.push(message))
  page.on('response', (response) => {
    const url = response.url()
    const isInside = [origin + node, 'data:'].some((start) => url.startsWith(start))
    if (!isInside || response.status() >= 400) problems.push(`${response.status()} ${url}`)
  })
  await page.goto(origin + path)
  const text = () => page.evaluate(() => document.body.innerText)
  // Puppeteer's own locators can hang in Chromium after a reload.
  const enabled = (selector, label = '') =>
    page.waitForFunction(
      (selector, label) =>
        [...document.querySelectorAll(`${selector}:not(:disabled)`)].find(({ textContent }) =>
          textContent.startsWith(label),
        ),
      { polling: 50 },
      selector,
      label,
    )
  const click = async (selector, label) => (await enabled(selector, label)).evaluate((element) => element.click())
  return {
    page,
    problems,
    text,
    click,
    shows: (expected) =>
      page
        .waitForFunction((expected) => document.body.textContent.includes(expected), { polling: 50 }, expected)
        .catch(async () => Promise.reject(new Error(`${page.url()} lacks ${expected}: ${await text()} ${problems}`))),
    async giveKey(user, button) {
      await (await enabled('input[name=key]')).uploadFile(cluster.keyPath(user))
      await click('button', button)
    },
  }
}

/** Each is of another member, which has not voted yet. */
async function openBallot(browser, place) {
  const user = `delegate@member-${++delegates}`
  const tab = await open(browser, place, place.ballot)
  await tab.shows('Waiting to be enrolled')
  await tab.page.type('#enrol input', user)
  await tab.shows(`user add ${user} `)
  await cluster.json(...(await tab.page.$eval('#enrol code', (code) => code.textContent)).split(' ').slice(2))
  await tab.shows(`Signed in as ${user}`)
  return { ...tab, user }
}

needs('nginx-light', 'openssl', 'firefox-esr').describe('behind nginx with HTTPS', () => {
  beforeAll(start, 3 * PATIENCE_MS)
  afterAll(async () => {
    await nginx?.stop()
    await cluster?.close()
  })

  describe.each(['Firefox', 'Chromium'])('in %s', (name) => {
    let browser
    beforeAll(async () => (browser = await launch(name)), 3 * PATIENCE_MS)
    afterAll(() => browser?.close())

    test.each(Object.entries(PLACES))(
      'the explorer signs in, verifies, searches and votes %s',
      async (_, place) => {
        const proposal = await idOfFailure(
          officer.contract('token').mint({ to: 'bob@member-2', amount: 5_000_000n }),
          'NEEDS_APPROVAL',
        )
        const tab = await open(browser, place, `${place.node}tx/${minted}`)
        await tab.giveKey('auditor', 'Sign in')
        await tab.shows('Verified in this browser')

        await tab.page.type('[type=search]', 'token.balances alice@member-1\n')
        await tab.shows('Present value7')
        expect(new URL(tab.page.url()).pathname).toBe(`${place.node}state/token/balances/history`)
        await tab.page.reload()
        await tab.shows('Present value7')
        await tab.click('a.home')
        await tab.shows('Live transactions')
        await tab.page.reload()
        await tab.shows('Live transactions')

        await tab.page.goto(`${place.origin}${place.node}governance/${proposal}`)
        await tab.shows('2 needed, 2 short')
        await tab.giveKey('bob', 'Approve')
        await tab.shows('There is no proposal')
        expect(await tab.text()).not.toMatch(/UNKNOWN_PROPOSAL|\.ts:|_proposals:/)
        await tab.giveKey('officer-2', 'Approve')
        await tab.shows('2 needed, 1 short')
        await (await cluster.connect('officer-3')).proposals.approve(proposal)
        await tab.shows('2 needed, met')
        expect(tab.problems).toEqual([])
        await tab.page.browserContext().close()
      },
      3 * PATIENCE_MS,
    )

    test.each(Object.entries(PLACES))(
      'the ballot enrols, proposes and votes through the gateway %s',
      async (_, place) => {
        const tab = await openBallot(browser, place)
        await tab.page.type('#propose input', `A motion by ${tab.user}\n`)
        await tab.shows(`A motion by ${tab.user}`)
        await tab.page.locator('article [value=yes]').click()
        await tab.shows(`${tab.user} voted yes`)
        expect(tab.problems).toEqual([])
        await tab.page.browserContext().close()
      },
      3 * PATIENCE_MS,
    )
  })

  test(
    'the ballot tells of an outage, in a page that is open and in one opened during it, and carries on',
    async () => {
      const [browser, place, frozen] = [await launch('Chromium'), PLACES['under a prefix'], cluster.nodes.slice(4)]
      try {
        const early = await openBallot(browser, place)
        frozen.forEach((node) => node.signal('SIGSTOP'))
        const late = await open(browser, place, place.ballot)
        for (const tab of [early, late]) {
          await tab.shows('Only 4 of the 6 members answer, and 5 must')
          expect(await tab.text()).not.toMatch(/http|Connecting/)
        }
        expect(await early.page.$$('button:enabled')).toEqual([])
        frozen.forEach((node) => node.signal('SIGCONT'))
        await late.shows('Waiting to be enrolled')
        await early.page.waitForSelector('#propose button:enabled')
        await early.page.type('#propose input', 'After the outage\n')
        await early.shows('After the outage')
      } finally {
        await browser.close()
      }
    },
    3 * PATIENCE_MS,
  )

  test('the sample lets WebSockets through, and keeps the metrics in', async () => {
    expect(nginx.log()).toMatch(/"GET \/apps\/ledger\/gateway\/v\d+\/socket [^"]*" 101/)
    expect(await nginx.statusOf(`${PLACES['under a prefix'].origin}/apps/ledger/metrics`)).toBe(404)
  })
})

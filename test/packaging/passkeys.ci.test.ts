import { cpSync, readFileSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { seriousFindings } from '../browser/axe.js'
import { launchChromium } from '../browser/chromium.js'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { SLOW_MS } from './token-app.js'

const PAGE = `<!doctype html>
<script type="module">
  import * as sdk from '@psephos/sdk'
  window.sdk = sdk
</script>`

let app, browser, network, explorer, site
const psephos = async (command) => JSON.parse(await app.run(`psephos ${command} --json 2>/dev/null`))

beforeAll(async () => {
  const light = await packedProject('@psephos/sdk')
  app = await packedProject()
  app.write('contracts/ballot.ts', readFileSync(`${root}examples/ballot/contracts/ballot.ts`))
  await app.startDev('psephos dev contracts/ballot.ts --nodes 1')
  const { genesisHash, gateways } = JSON.parse(readFileSync(`${app.folder}/.psephos/profile.json`, 'utf8'))
  network = { genesisHash, gateway: gateways }
  explorer = gateways[0].replace('127.0.0.1', 'localhost')

  cpSync(`${root}examples/ballot/web`, `${light.folder}/ballot`, { recursive: true })
  light.write('index.html', PAGE)
  const vite = `node '${root}node_modules/vite/bin/vite.js'`
  await light.run(`export VITE_GENESIS_HASH=${genesisHash} VITE_GATEWAYS=${gateways}
    ${vite} build && ${vite} build ballot --base ./ --outDir ../dist/ballot`)
  const [, port] = await light.serve(`env NO_COLOR=1 ${vite} preview --host 127.0.0.1 --port 0`, /127\.0\.0\.1:(\d+)\//)
  site = `http://localhost:${port}`
  browser = await launchChromium()
}, SLOW_MS)
afterAll(() => browser?.close())

/** A tab with an authenticator of its own. */
async function openTab(features = { hasPrf: true }) {
  const page = await browser.newPage()
  page.setDefaultTimeout(30_000)
  const cdp = await page.context().newCDPSession(page)
  await cdp.send('WebAuthn.enable')
  const options = { protocol: 'ctap2', ctap2Version: 'ctap2_1', transport: 'internal', hasResidentKey: true }
  const { authenticatorId } = await cdp.send('WebAuthn.addVirtualAuthenticator', {
    options: { ...options, hasUserVerification: true, isUserVerified: true, ...features },
  })
  const signatures = async () =>
    (await cdp.send('WebAuthn.getCredentials', { authenticatorId })).credentials.reduce(
      (sum, { signCount }) => sum + signCount,
      0,
    )
  return {
    page,
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    verifies: (isUserVerified) => cdp.send('WebAuthn.setUserVerified', { authenticatorId, isUserVerified }),
    async touchesFor(step) {
      const before = await signatures()
      await step()
      return (await signatures()) - before
    },
  }
}

/** Enrols the passkey of a page that has the SDK. */
async function enrol(page, name) {
  const request = await page.evaluate(
    async ([user, { genesisHash }]) => sdk.requestEnrolment({ signer: await sdk.passkeySigner(), user, genesisHash }),
    [`${name}@member-1`, network],
  )
  await psephos(`user add ${name} ${request} --as officer-1`)
}

test('a delegate enrols in the ballot, and on the next visit proposes and votes with one touch', async () => {
  const { page, touchesFor } = await openTab()
  await page.goto(`${site.replace('localhost', '127.0.0.1')}/ballot/`)
  await page.getByRole('link', { name: 'Use a passkey instead' }).click()
  await page.waitForURL(`${site}/ballot/?passkey`)
  await page.getByLabel('Your id').click()
  await page.keyboard.type('dave@member-1')
  expect(
    await touchesFor(async () => {
      await page.keyboard.press('Enter')
      await app.run((await page.locator('#enrol code', { hasText: 'dave' }).textContent()).replace(/^npx /, ''))
      await page.getByText('Signed in as dave@member-1').waitFor()
    }),
  ).toBe(1)
  expect((await psephos('user list --as officer-1')).find(({ id }) => id === 'dave@member-1').key).toMatch(
    /@localhost$/,
  )

  expect(
    await touchesFor(async () => {
      await page.reload()
      await page.getByLabel('New motion').fill('Admit Initech')
      await page.getByRole('button', { name: 'Propose' }).click()
      await page.getByText('Vote yes').click()
      await page.getByText('dave@member-1 voted yes for your member').waitFor()
    }),
  ).toBe(1)
})

test('a passkey reads secrets, also where its browser has forgotten it, and signs for no other site', async () => {
  const { page, touchesFor, verifies } = await openTab()
  await page.goto(site)
  await enrol(page, 'erin')
  const readBack = (options) =>
    page.evaluate(
      async ([network, options]) => {
        const signer = await sdk.passkeySigner(options)
        const ledger = await sdk.connect({ ...network, signer, session: { expiresIn: '1h' } })
        const secret = await ledger.encrypt('hush', { to: ['alice@member-1', 'erin@member-1'] })
        return [await ledger.decrypt(secret), await ledger.decrypt(secret)].join()
      },
      [network, options],
    )
  expect(await touchesFor(async () => expect(await readBack({})).toBe('hush,hush'))).toBe(2)
  await page.evaluate(() => localStorage.clear())
  expect(await readBack({ create: false })).toBe('hush,hush')

  await verifies(false)
  await expect(readBack({})).rejects.toThrow('no passkey answered')
  await verifies(true)

  await page.goto(site.replace('localhost', 'other.localhost'))
  await expect(readBack({ create: false })).rejects.toThrow('has none for this site')
  await page.goto(site.replace('localhost', '127.0.0.1'))
  await expect(readBack({})).rejects.toThrow("passkeys need a host's name")
})

test('one with no PRF extension calls, and is sent no secret that it could not read', async () => {
  const { page } = await openTab({})
  await page.goto(site)
  await enrol(page, 'finn')
  const said = await page.evaluate(async (network) => {
    const ledger = await sdk.connect({ ...network, signer: await sdk.passkeySigner() })
    return ledger.encrypt(1, { to: [(await ledger.whoami()).id] }).catch(({ message }) => message)
  }, network)
  expect(said).toMatch(/finn@member-1.* has a passkey that cannot decrypt/)
})

test('an officer sets up a passkey in the explorer, signs in and approves, with a touch each and no key file', async () => {
  const { page, press, touchesFor } = await openTab()
  const errors = []
  page.on('pageerror', ({ message }) => errors.push(message))
  // A development node asks for sign-in only behind a proxy.
  await page.setExtraHTTPHeaders({ via: '1.1 proxy' })
  await page.goto(explorer)
  await page.getByLabel('Use a passkey').check()
  await page.getByText('Set up a passkey').click()
  await page.getByLabel('Your user id').fill('Gail@member-1')
  await press('Make one')
  const request = await page.getByText(/^enrol1:gail@member-1:/).textContent()
  expect(await seriousFindings(page)).toEqual([])
  await press('Sign in')
  await page.getByRole('alert').getByText('not enrolled').waitFor()

  await psephos(`officer add gail ${request} --threshold 2 --as officer-1`)
  await psephos('key new hal.key')
  const { proposals } = await psephos('user add hal hal.key --as officer-1')
  expect(
    await touchesFor(async () => {
      await press('Sign in')
      await page.getByRole('button', { name: 'Sign out' }).waitFor()
    }),
  ).toBe(1)
  await page.goto(`${explorer}/governance/${proposals[0]}`)
  expect(
    await touchesFor(async () => {
      await press('Approve')
      await page.locator('.headline .badge', { hasText: 'enacted' }).waitFor()
    }),
  ).toBe(1)
  expect(await page.locator('input[type=file]').count()).toBe(0)
  expect((await psephos('query _ledger.whoami --key hal.key')).id).toBe('hal@member-1')

  const { key } = (await psephos('user list --as officer-1')).find(({ id }) => id === 'gail@member-1')
  await page.goto(`${explorer}/search?q=${key}`)
  await page.getByRole('heading', { name: 'gail@member-1' }).waitFor()
  expect(errors).toEqual([])
})

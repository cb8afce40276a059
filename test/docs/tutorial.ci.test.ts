import { readFileSync } from 'node:fs'
import { afterAll, expect, test } from '@jest/globals'
import { launchChromium } from '../browser/chromium.js'
import { choosePorts } from '../cluster/index.js'
import { root } from '../packaging/project.js'
import { excerptOf, readSamples, runSamples } from './samples.js'

const SLOW_MS = 240_000
const tutorial = readFileSync(`${root}docs/tutorial.md`, 'utf8')

Object.assign(process.env, { npm_config_prefer_offline: 'true', npm_config_audit: 'false' })

let browser
afterAll(() => browser?.close())

async function payFromBrowser(project) {
  const [port] = await choosePorts(1)
  const serve = excerptOf(tutorial, 'serve').replace(/^npx /, '')
  await project.serve(`${serve} --host 127.0.0.1 --port ${port} --strictPort`, /ready in/)
  browser = await launchChromium()
  const page = await browser.newPage()
  page.setDefaultTimeout(SLOW_MS / 4)
  await page.goto(`http://127.0.0.1:${port}`)
  await page.getByText('not enrolled').waitFor()

  await project.run(`REQUEST=${await page.locator('#request').textContent()}\n${excerptOf(tutorial, 'enrol')}`)
  await page.reload()
  await page.getByText('dave@member-1 has 50').waitFor()
  await page.getByRole('button').click()
  await page.getByText('dave@member-1 has 45').waitFor()
  expect(await project.run(`psephos query token.balance '{"account":"bob@member-2"}'`)).toContain('205')
}

test(
  'the tutorial works as written, from an empty folder to a payment in a browser',
  () => runSamples(readSamples(tutorial), payFromBrowser),
  SLOW_MS,
)

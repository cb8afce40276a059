/** Takes the picture that the README shows: `npm run build && npx tsx test/explorer/illustrate.ts`. */
import { join } from 'node:path'
import { launchChromium } from '../browser/chromium.js'
import { root } from '../cluster/index.js'
import { populate, startNetwork } from './ledger.js'

const [cluster, browser] = await Promise.all([startNetwork(), launchChromium()])
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 1066 }, deviceScaleFactor: 1.5 })
  await page.goto(cluster.nodes[0].http)
  await page.getByText('No transactions yet').waitFor()
  await page.goto(`${cluster.nodes[0].http}/tx/${(await populate(cluster)).disputed}`)
  await page.getByText('leads to the seal').waitFor()
  await page.reload()
  await page.getByText('leads to the seal').waitFor()
  await page.screenshot({ path: join(root, 'docs/images/transaction.png') })
} finally {
  await Promise.all([browser.close(), cluster.close()])
}

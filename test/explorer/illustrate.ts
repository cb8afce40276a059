/** Takes the pictures that the docs show: `npm run build && npx tsx test/explorer/illustrate.ts`. */
import { join } from 'node:path'
import { launchChromium } from '../browser/chromium.js'
import { root, startCluster, TOKEN } from '../cluster/index.js'
import { populate, startNetwork } from './ledger.js'

const browser = await launchChromium()

/** @param commit Gives the transaction to show. */
async function take(name: string, height: number, starting, commit) {
  const cluster = await starting
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height }, deviceScaleFactor: 1.5 })
    await page.goto(cluster.nodes[0].http)
    await page.getByRole('navigation').waitFor()
    await page.goto(`${cluster.nodes[0].http}/tx/${await commit(cluster)}`)
    await page.getByText('leads to the seal').waitFor()
    await page.reload()
    await page.getByText('leads to the seal').waitFor()
    await page.screenshot({ path: join(root, `docs/images/${name}.png`) })
  } finally {
    await cluster.close()
  }
}

async function mintInBoth(cluster) {
  const officer = await cluster.connect('officer-1')
  const mint = (ledger, to, amount) => ledger.contract('token').mint.prepare({ to, amount })
  const calls = [mint(officer, 'alice@member-1', 9800n), mint(officer.shard('bonds'), 'bob@member-2', 100n)]
  return (await officer.batch(calls, { disclose: ['main'] })).id
}

try {
  await take('transaction', 1066, startNetwork(), async (cluster) => (await populate(cluster)).disputed)
  const args = ['--nodes', '4', '--shards', 'bonds=member-1,member-2,member-3']
  await take('spanning', 1200, startCluster({ files: TOKEN, args }), mintInBoth)
} finally {
  await browser.close()
}

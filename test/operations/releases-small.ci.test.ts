import { rmSync } from 'node:fs'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { verifyReceipt } from 'psephos'
import { launchChromium } from '../browser/chromium.js'
import { startCluster, until } from '../cluster/index.js'
import { openTab } from '../explorer/browser.js'
import { factsIn, SMALL_NETWORKS, unpack } from '../fixtures/releases.js'

const HINT = 'psephos network faults 1'

let browser
beforeAll(async () => (browser = await launchChromium()))
afterAll(() => browser?.close())

test.each(SMALL_NETWORKS)(
  'the four members in %s keep their f until they vote, and are told if they can',
  async (archive) => {
    const cwd = unpack(archive)
    const { proof, faults = { f: 0, t: 0 } } = factsIn(cwd)
    const cluster = await startCluster({ cwd })
    try {
      const [node, , , last] = cluster.nodes
      const alice = await cluster.connect('alice')
      const pay = () => alice.contract('token').transfer({ to: 'bob@member-2', amount: 1n })
      async function whoHints() {
        const { stdout } = await cluster.run('node', 'status', '--dir', node.dir)
        const tab = await openTab(browser, node.http)
        await tab.visit('/members', 'member-4')
        const banners = await tab.page.locator('.banners').innerText()
        return { status: stdout.includes(HINT), explorer: banners.includes(HINT) }
      }

      expect((await pay()).result).toBe(9n)
      expect((await node.status()).faults).toEqual(faults)
      if (faults.t === 0) {
        expect(await whoHints()).toEqual({ status: true, explorer: true })
        expect((await cluster.run('node', 'status', '--safe-to-stop', '--dir', last.dir)).code).toBe(1)
        const { id } = await cluster.json(...HINT.split(' ').slice(1), '--as', 'officer-1')
        for (const officer of ['officer-2', 'officer-3']) await (await cluster.connect(officer)).proposals.approve(id)
        await until('every node has the new f', async () => {
          const all = await Promise.all(cluster.nodes.map((one) => one.status()))
          return all.every((status) => status.faults.f === 1)
        })
      }
      expect(await whoHints()).toEqual({ status: false, explorer: false })
      await last.kill()
      expect((await pay()).result).toBe(8n)
      expect(verifyReceipt(proof, cluster.profile.genesisHash).calls[0].method).toBe('mint')
    } finally {
      await cluster.close()
      rmSync(cwd, { recursive: true })
    }
  },
)

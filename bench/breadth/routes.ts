import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { launchChromium } from '../../test/browser/chromium.js'
import type { Bench, Figures } from '../harness/bench.js'
import { BROWSER_SDK, sdk } from '../harness/product.js'
import { timeOperations } from './operations.js'

interface Visit {
  gateway: string
  genesisHash: string
  from: number
  runs: number
}

async function inBrowser({ cluster }: Bench, visit: Visit): Promise<Figures> {
  const entryPoints = [fileURLToPath(new URL('operations.ts', import.meta.url))]
  const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false })
  const scripts = new Map([
    ['/sdk.js', await readFile(BROWSER_SDK, 'utf8')],
    ['/operations.js', outputFiles[0]!.text],
  ])
  const site = createServer(({ url }, response) => {
    const script = scripts.get(url!)
    response.setHeader('content-type', script ? 'text/javascript' : 'text/html').end(script)
  })
  await once(site.listen(0, '127.0.0.1'), 'listening')
  const browser = await launchChromium()
  try {
    const page = await browser.newPage()
    await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}`)
    const name = `browser-${visit.from}`
    const wanted = { user: `${name}@member-1`, genesisHash: cluster.founded.profile.genesisHash }
    const key = await page.evaluate<string>(`(async () => {
      globalThis.sdk = await import('/sdk.js')
      globalThis.signer = await sdk.browserSigner()
      return sdk.requestEnrolment({ signer, ...${JSON.stringify(wanted)} })
    })()`)
    const user = { name, key, roles: ['auditor'] }
    await cluster.asOfficers(([officer]) => officer!.users.add(user))
    return await page.evaluate<Figures>(`(async ({ from, runs, ...options }) => {
      const { timeOperations } = await import('/operations.js')
      return timeOperations(sdk, { ...options, signer }, from, runs)
    })(${JSON.stringify(visit)})`)
  } finally {
    await browser.close()
    site.close()
  }
}

/** The same operations over libp2p, by long polling a gateway from Node.js, and over a WebSocket from Chromium. */
export async function timeRoutes(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const { auditor: signer, profile } = cluster.founded
  const { http: gateway } = await cluster.replicas[0]!.status()
  const { genesisHash } = profile
  const runs = bench.scaled(5)
  const routes = {
    direct: (from: number) => timeOperations(sdk, { profile: cluster.profileApart(0), signer }, from, runs),
    gateway: (from: number) => timeOperations(sdk, { gateway, genesisHash, signer }, from, runs),
    browser: (from: number) => inBrowser(bench, { gateway, genesisHash, from, runs }),
  }
  const figures: Figures = {}
  for (const [route, time] of Object.entries(routes)) {
    for (const [name, value] of Object.entries(await time(await cluster.settle()))) figures[`${name}.${route}`] = value
  }
  return figures
}

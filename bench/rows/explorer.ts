import type { Page } from 'playwright-core'
import { launchChromium } from '../../test/browser/chromium.js'
import type { Bench, Figures } from '../harness/bench.js'
import { Load } from '../harness/load.js'
import { mean, median } from '../report/statistics.js'
import { governedTransfers } from '../workloads/transfers.js'

const ROUNDS = 3

async function withTab<T>(bench: Bench, work: (page: Page, origin: string) => Promise<T>): Promise<T> {
  const browser = await launchChromium()
  try {
    return await work(await browser.newPage(), (await bench.cluster.replicas[0]!.status()).http)
  } finally {
    await browser.close()
  }
}

/** From following a link until the page shows `text` and waits for nothing more, by the browser's own clock. */
function visitMs(page: Page, path: string, text: string): Promise<number> {
  return page.evaluate(
    async ([path, text]) => {
      const startMs = performance.now()
      history.pushState(null, '', path)
      do {
        await new Promise(requestAnimationFrame)
        if (performance.now() - startMs > 20_000) throw new Error(`${path} does not show "${text}"`)
      } while (document.querySelector('.loading') || !document.querySelector('main')!.textContent.includes(text))
      return performance.now() - startMs
    },
    [path, text] as const,
  )
}

/** Each kind of page on the ledger as it stands. Each round looks at another part of it, from a fresh tab. */
export async function explorerPages(bench: Bench): Promise<Figures> {
  const { contract } = await bench.use(governedTransfers)
  const head = await bench.cluster.settle()
  const timesMs: Record<string, number[]> = {}
  await withTab(bench, async (page, origin) => {
    for (let round = 1; round <= ROUNDS; round++) {
      const height = Math.ceil((round * head) / (ROUNDS + 1))
      const [block, next] = [await bench.cluster.auditor.block(height), await bench.cluster.auditor.block(height + 1)]
      const visits = {
        overview: ['/', 'Live transactions'],
        transaction: [`/tx/${block.transactions.at(-1)!.id}`, 'Verified in this browser'],
        blocks: [`/blocks?from=${height}`, 'signatures'],
        searchId: [`/search?q=${next.transactions[0]!.id}`, 'Merkle path'],
        transactions: [`/transactions?from=${height - 1}.0`, 'The sealed ledger'],
        searchHash: [`/search?q=${block.hash}`, 'signed this header'],
        contract: [`/contracts/${contract}`, 'The author supplied'],
        table: [`/state/${contract}/balances?after=${100 * round}`, 'Rows'],
        searchKey: [`/search?q=${contract}/balances/${round}`, 'Present value'],
        members: ['/members', 'Committee'],
        user: [`/users/user-0@member-1?from=${height}.0`, 'Principal'],
        governance: ['/governance', 'All proposals'],
      } as const
      await page.goto(`${origin}/verify`)
      await page.waitForSelector('h1')
      for (const [name, [path, text]] of Object.entries(visits))
        (timesMs[name] ??= []).push(await visitMs(page, path, text))
    }
  })
  const medians = Object.entries(timesMs).map(([name, all]) => [`${name}PageMs`, median(all)])
  return { ...Object.fromEntries(medians), slowestPageMs: Math.max(...Object.values(timesMs).flat()) }
}

/**
 * The browser takes CPU from every replica alike, so the watched one is measured against the others. Only main threads
 * count: they do all the explorer's work, and one compaction on another thread would outweigh it.
 */
export async function explorerCost(bench: Bench): Promise<Figures> {
  const { transfer } = await bench.use(governedTransfers)
  await bench.warm(transfer)
  const { replicas } = bench.cluster
  async function shareOfCpu(): Promise<number> {
    const before = replicas.map((replica) => replica.mainThreadCpuUs)
    await bench.sleep(10_000)
    const [own, ...others] = replicas.map((replica, at) => replica.mainThreadCpuUs - before[at]!)
    return own! / mean(others)
  }
  return withTab(bench, async (page, origin) => {
    const load = new Load(256, transfer)
    const closed = await shareOfCpu()
    await page.goto(origin)
    await page.waitForSelector('tbody')
    load.take()
    const open = await shareOfCpu()
    const { latenciesMs, seconds } = load.take()
    const answerMs = await page.evaluate(() =>
      performance.getEntriesByName(`${location.origin}/explorer/v1/overview`).map(({ duration }) => duration),
    )
    await load.stop()
    return {
      perSecond: latenciesMs.length / seconds,
      costPercent: 100 * (open / closed - 1),
      answerMs: median(answerMs),
    }
  })
}

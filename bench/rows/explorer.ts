import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { launchChromium } from '../../test/browser/chromium.js'
import type { Bench, Figures } from '../harness/bench.js'
import { Load } from '../harness/load.js'
import { sdk } from '../harness/product.js'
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

type Visits = Record<string, readonly [path: string, text: string]>

const short = (id: string): string => `${id.slice(0, 8)}…${id.slice(-4)}`
const search = (text: string): string => `/search?${new URLSearchParams({ q: text })}`

/** Every page and every kind of search, around one height. No two that follow each other show the same text. */
async function overseersVisits(
  bench: Bench,
  contract: string,
  height: number,
  round: number,
  proposal: string,
): Promise<Visits> {
  const { auditor } = bench.cluster
  const [block, next, { code }] = await Promise.all([
    auditor.block(height),
    auditor.block(height + 1),
    auditor.manifest(contract),
  ])
  return {
    overview: ['/', 'Live transactions'],
    transaction: [`/tx/${block.transactions.at(-1)!.id}`, 'Verified in this browser'],
    blocks: [`/blocks?from=${height}`, 'signatures'],
    searchId: [search(next.transactions[0]!.id), 'Merkle path'],
    transactions: [`/transactions?from=${height - 1}.0`, 'The sealed ledger'],
    searchShortId: [search(short(block.transactions[0]!.id)), 'Merkle path'],
    rejections: ['/transactions?state=rejected', 'Rejected'],
    searchHash: [search(block.hash), 'signed this header'],
    contracts: ['/contracts', 'Built in'],
    searchShortHash: [search(short(next.hash)), 'signed this header'],
    contract: [`/contracts/${contract}`, 'Run a query'],
    block: [`/blocks/${height - 1}`, 'signed this header'],
    code: [`/code/${code}`, 'Source'],
    genesis: ['/blocks/0', 'State hash'],
    searchHeight: [search(`block ${height + 2}`), 'signed this header'],
    state: ['/state', 'balances'],
    table: [`/state/${contract}/balances?after=${100 * round}`, 'Rows'],
    searchKey: [search(`${contract}.balances ${round}`), 'Present value'],
    tableFilter: [`/state/${contract}/balances?prefix=${round}7`, 'Rows'],
    key: [`/state/${contract}/balances/history?key=${10 + round}`, 'Present value'],
    searchBareKey: [search(`${round}`), 'Results for'],
    members: ['/members', 'Committee'],
    searchName: [search('user-'), 'Results for'],
    member: [`/members/member-${round}`, 'Voting record'],
    searchNothing: [search(`Zz${round}zzzzz…zzzz`), 'Nothing matches'],
    user: [`/users/user-0@member-1?from=${height}.0`, 'Principal'],
    idleUser: ['/users/auditor@member-1', 'Rolesauditor'],
    governance: ['/governance', 'All proposals'],
    searchPublicKey: [search(short(bench.cluster.ledgers[round]!.publicKey)), 'Principal'],
    proposal: [`/governance/${proposal}`, 'Approvals'],
    jobs: ['/jobs', 'Jobs'],
    sql: ['/sql', 'Tables'],
    signIn: ['/inbox', 'may sign in'],
    verify: ['/verify', 'Drop a proof file'],
  }
}

/** What a user who is no overseer sees is picked out of everyone's. */
const USERS_VISITS: Visits = {
  ownInbox: ['/inbox', 'Your latest transactions'],
  ownTransactions: ['/transactions', 'Your transactions'],
  ownRejections: ['/transactions?state=rejected', 'Rejected'],
  ownSearch: [search('user-'), 'Principal'],
}

async function signIn(page: Page, origin: string, keyFile: string): Promise<void> {
  // To the node this is a proxy, whose clients must sign in.
  await page.setExtraHTTPHeaders({ via: '1.1 bench' })
  await page.goto(`${origin}/verify`)
  await page.getByLabel('Key file').setInputFiles(keyFile)
  await page.getByRole('button', { name: 'Sign in', exact: true }).click()
  await page.getByText('Drop a proof file').waitFor()
}

/** Each kind of page on the ledger as it stands. Each round looks at another part of it, from a fresh tab. */
export async function explorerPages(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const { contract } = await bench.use(governedTransfers)
  const officer = await sdk.connect({ profile: cluster.founded.profile, signer: cluster.founded.officers[0]! })
  const proposal = await officer.members.remove('member-6', { acceptLowerF: true })
  await officer.proposals.cancel(proposal.id)
  await officer.close()
  const head = await cluster.settle()
  const timesMs: Record<string, number[]> = {}
  await withTab(bench, async (page, origin) => {
    async function time(visits: Visits): Promise<void> {
      await page.goto(`${origin}/verify`)
      await page.waitForSelector('h1')
      for (const [name, [path, text]] of Object.entries(visits))
        (timesMs[name] ??= []).push(await visitMs(page, path, text))
    }
    for (let round = 1; round <= ROUNDS; round++) {
      const height = Math.ceil((round * head) / (ROUNDS + 1))
      await time(await overseersVisits(bench, contract, height, round, proposal.id))
    }
    const keyFile = join(cluster.dir, `explorer-${head}.key`)
    await sdk.saveKey(keyFile, cluster.founded.users[1]!)
    await signIn(page, origin, keyFile)
    for (let round = 1; round <= ROUNDS; round++) await time(USERS_VISITS)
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

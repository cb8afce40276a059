import { auditLedger } from '../harness/audit.js'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { Load } from '../harness/load.js'
import { governedTransfers } from '../workloads/transfers.js'
import { explorerCost, explorerPages } from './explorer.js'
import { PARTS, peakMb } from './memory.js'

const OUTSTANDING = 256

async function audit(bench: Bench): Promise<Figures> {
  const transfers = await bench.use(governedTransfers)
  await bench.warm(transfers.transfer)
  const load = new Load(OUTSTANDING, transfers.transfer)
  await load.reach(bench.scaled(100_000) - transfers.committed)
  await load.stop()
  return auditLedger(bench.cluster, transfers.committed)
}

async function catchUp(bench: Bench): Promise<Figures> {
  const { transfer } = await bench.use(governedTransfers)
  const victim = bench.cluster.replicas.at(-1)!
  await bench.warm(transfer)
  await bench.cluster.settle()
  await victim.kill()
  const load = new Load(OUTSTANDING, transfer)
  await load.reach(bench.scaled(100_000))
  const { seconds } = await load.stop()
  const height = await bench.cluster.settle()

  const startMs = performance.now()
  await victim.start()
  await victim.reach(height)
  const catchUpSeconds = (performance.now() - startMs) / 1000
  return {
    missed: load.completed,
    committedPerSecond: load.completed / seconds,
    caughtUpPerSecond: load.completed / catchUpSeconds,
    times: seconds / catchUpSeconds,
  }
}

/** The transfers of earlier rows count towards the million. */
async function million(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const transfers = await bench.use(governedTransfers)
  const earlier = transfers.committed
  const remaining = bench.scaled(1_000_000) - (earlier % bench.scaled(1_000_000))
  const figures: Figures = { earlier }
  await cluster.settle()
  const diskBefore = cluster.diskBytes
  const load = new Load(OUTSTANDING, transfers.transfer)
  for (let part = 1; part <= PARTS; part++) {
    figures[`part${part}PeakMb`] = await peakMb(cluster.replicas, load.reach((part * remaining) / PARTS))
    const { latenciesMs, seconds } = load.take()
    figures[`part${part}PerSecond`] = latenciesMs.length / seconds
  }
  await load.stop()
  await cluster.settle()
  figures.transfers = transfers.committed
  figures.diskBytes = (cluster.diskBytes - diskBefore) / load.completed
  Object.assign(figures, await explorerPages(bench))

  const restarted = cluster.replicas.at(-1)!
  await restarted.kill()
  const startMs = performance.now()
  await restarted.start()
  return { ...figures, restartMs: performance.now() - startMs }
}

async function tenfold(bench: Bench): Promise<Figures> {
  const transfers = await bench.use(governedTransfers)
  // Long enough for a replica that the last row restarted.
  const usual = await bench.closedLoop(OUTSTANDING, transfers.transfer, { warmMs: 6000 })
  const [history, opened] = [transfers.committed, transfers.accounts]
  const startMs = performance.now()
  await transfers.growTo(10 * bench.scaled(100_000))
  const openedPerSecond = (1000 * (transfers.accounts - opened)) / (performance.now() - startMs)
  await bench.cluster.settle()
  const grown = await bench.closedLoop(OUTSTANDING, transfers.transfer, { warmMs: 4000 })
  const compared = ['perSecond', 'p99Ms', 'replicaCpuUs', 'residentMb']
  return {
    history,
    ...labelled('usual', usual, ...compared),
    openedPerSecond,
    ...labelled('tenfold', grown, ...compared),
    times: grown.perSecond! / usual.perSecond!,
  }
}

const network = { ...LOOPBACK }

/** In this order they share one ledger, which grows to a million transfers. */
export const LEDGER_ROWS: ClusterRow[] = [
  { name: 'audit', about: '`audit export` and `audit verify` of 100,000 transfers', network, measure: audit },
  {
    name: 'explorer',
    about: "what Chromium on one node's overview costs that node, under 256 outstanding",
    network,
    measure: explorerCost,
  },
  {
    name: 'catch-up',
    about: 'a replica that missed 100,000 transfers, from the start of its process',
    network,
    measure: catchUp,
  },
  {
    name: 'million',
    about: 'memory on the way to a million transfers; then disk, the explorer’s pages, and the time to restart',
    network,
    measure: million,
  },
  {
    name: 'tenfold',
    about: 'transfers, 256 outstanding, on the ledger so far: among 100,000 accounts, and then a million',
    network,
    measure: tenfold,
  },
]

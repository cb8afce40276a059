import assert from 'node:assert/strict'
import type cells from '../contracts/cells.js'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK, WAN } from '../harness/cluster.js'
import { Load } from '../harness/load.js'
import { percentile } from '../report/statistics.js'
import { openCells } from '../workloads/cells.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const thousandRows = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'small', 1000)
const millionRows = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'large', 1_000_000)

/** Follows the stream under a light load, adds more events under a heavy one, and then reads them all again. */
async function events(bench: Bench): Promise<Figures> {
  const { auditor, ledgers } = bench.cluster
  const handles = ledgers.map((ledger) => ledger.contract<typeof cells>('cells'))
  const stream = { contract: 'cells', from: (await bench.cluster.settle()) + 1 }
  const committedMs: number[] = []
  const announce = async (lane: number): Promise<void> => {
    const serial = committedMs.push(NaN) - 1
    await handles[lane % handles.length]!.announce({ serial })
    committedMs[serial] = performance.now()
  }

  const light = new Load(16, announce)
  let isSending = true
  const sent = bench.sleep(5000).then(async () => {
    await light.stop()
    isSending = false
  })
  const lagsMs: number[] = []
  for await (const { data } of auditor.events<typeof cells>(stream)) {
    lagsMs.push(performance.now() - committedMs[data.serial]!)
    if (!isSending && lagsMs.length === committedMs.length) break
  }
  await sent

  const heavy = new Load(512, announce)
  await heavy.reach(bench.scaled(30_000) - lagsMs.length)
  await heavy.stop()
  const until = await bench.cluster.settle()
  const serials: number[] = []
  const startMs = performance.now()
  for await (const { data } of auditor.events<typeof cells>({ ...stream, until })) serials.push(data.serial)
  const replaySeconds = (performance.now() - startMs) / 1000
  assert.deepEqual(
    serials.sort((a, b) => a - b),
    [...committedMs.keys()],
    'the events differ from the receipts',
  )
  return {
    lagP50Ms: percentile(lagsMs, 50),
    lagMaxMs: percentile(lagsMs, 100),
    replayedPerSecond: serials.length / replaySeconds,
  }
}

export const READ_ROWS: ClusterRow[] = [
  {
    name: 'queries',
    about: 'queries of one balance against transfers, 256 outstanding',
    network: LOOPBACK,
    async measure(bench) {
      const { transfer, balance } = await bench.use(governedTransfers)
      const writes = await bench.closedLoop(256, transfer)
      await bench.cluster.settle()
      const queries = await bench.closedLoop(256, balance)
      return {
        ...labelled('write', writes, 'perSecond'),
        ...labelled('query', queries, 'perSecond', 'replicaCpuUs', 'clientCpuUs'),
        times: queries.perSecond! / writes.perSecond!,
      }
    },
  },
  {
    name: 'counter',
    about: 'adds to one counter against increments of 100,000 cells, 256 outstanding',
    network: LOOPBACK,
    async measure(bench) {
      const workload = await bench.use(openCells)
      const spread = await bench.closedLoop(256, workload.increments(bench.scaled(100_000)))
      const adds = await bench.closedLoop(256, workload.add)
      return {
        ...labelled('uncontended', spread, 'perSecond'),
        ...labelled('counter', adds, 'perSecond', 'fastPercent'),
        times: adds.perSecond! / spread.perSecond!,
      }
    },
  },
  {
    name: 'events',
    about: 'how far events trail their commits, and how fast 30,000 replay',
    network: LOOPBACK,
    measure: events,
  },
  {
    name: 'page',
    about: 'a page of 100 rows, from a table of 1,000 and from one of 1,000,000',
    network: LOOPBACK,
    async measure(bench) {
      const [small, large] = [await bench.use(thousandRows), await bench.use(millionRows)]
      const fromSmall = await bench.closedLoop(1, () => small.page(100), { measureMs: 2000 })
      const fromLarge = await bench.closedLoop(1, () => large.page(100), { measureMs: 2000 })
      return {
        ...labelled('thousand', fromSmall, 'p50Ms'),
        ...labelled('million', fromLarge, 'p50Ms'),
        times: fromLarge.p50Ms! / fromSmall.p50Ms!,
      }
    },
  },
  {
    name: 'query-wan',
    about: 'queries of one balance, 1 outstanding, 20 ms each way',
    network: WAN,
    measure: async (bench) => bench.closedLoop(1, (await bench.use(thousandRows)).balance),
  },
]

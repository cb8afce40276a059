import type { Bench, ClusterRow } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import type { Step } from '../harness/load.js'
import { openCells } from '../workloads/cells.js'
import { below, zipf } from '../workloads/random.js'
import { openSmallbank } from '../workloads/smallbank.js'
import { openTpcc } from '../workloads/tpcc.js'

const KEYS = 1_000_000

const row = (name: string, about: string, open: (bench: Bench) => Promise<Step>): ClusterRow => ({
  name,
  about: `${about}, 64 outstanding`,
  network: LOOPBACK,
  measure: async (bench) => bench.closedLoop(64, await open(bench)),
})

/** The workloads of Basil's evaluation. Smallbank is last, so that no other row meets the compactions of its loading. */
export const PAPER_ROWS: ClusterRow[] = [
  row('ycsb', 'YCSB-T, uniform', async (bench) => (await bench.use(openCells)).ycsb(() => below(KEYS))),
  row('ycsb-zipf', 'YCSB-T, Zipf 0.9', async (bench) => (await bench.use(openCells)).ycsb(zipf(KEYS, 0.9))),
  row('retwis', 'Retwis, Zipf 0.75', async (bench) => (await bench.use(openCells)).retwis(zipf(KEYS, 0.75))),
  row('tpcc', "TPC-C's five transactions on four warehouses", async (bench) => (await bench.use(openTpcc)).step),
  row(
    'smallbank',
    'Smallbank, 90% of traffic on 1,000 of a million accounts',
    async (bench) => (await bench.use(openSmallbank)).step,
  ),
]

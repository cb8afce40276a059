import type { Bench, ClusterRow, Figures, Timing } from '../harness/bench.js'
import { LOOPBACK, WAN } from '../harness/cluster.js'
import { governedTransfers } from '../workloads/transfers.js'

const transfers =
  (outstanding: number, timing?: Timing) =>
  async (bench: Bench): Promise<Figures> =>
    bench.closedLoop(outstanding, (await bench.use(governedTransfers)).transfer, timing)

export const PEAK = { outstanding: 4096, timing: { warmMs: 2000, measureMs: 10_000 } }

const rows: ClusterRow[] = [
  ...[1, 16, 64, 256].map((outstanding) => ({
    name: String(outstanding),
    about: `transfers, ${outstanding} outstanding`,
    network: LOOPBACK,
    measure: transfers(outstanding),
  })),
  {
    name: 'peak',
    about: 'transfers, 4,096 outstanding',
    network: LOOPBACK,
    measure: transfers(PEAK.outstanding, PEAK.timing),
  },
  {
    name: 'peak-no-gossip',
    about: 'transfers, 16,384 outstanding; CometBFT with its mempool gossip off',
    network: LOOPBACK,
    measure: transfers(16_384, { warmMs: 4000, measureMs: 10_000 }),
  },
  {
    name: 'one-down',
    about: 'transfers, 16 outstanding, with one replica killed',
    network: LOOPBACK,
    async measure(bench) {
      await bench.use(governedTransfers)
      const victim = bench.cluster.replicas.at(-1)!
      await victim.kill()
      const figures = await transfers(16, { measureMs: 5000 })(bench)
      await bench.restart(victim)
      return figures
    },
  },
  {
    name: 'wan',
    about: 'transfers, 1 outstanding, 20 ms each way',
    network: WAN,
    measure: transfers(1, { measureMs: 5000 }),
  },
]

export const COMPARED_ROWS = rows.map((row) => ({ ...row, hasPeer: true }))

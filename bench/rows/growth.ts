import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { governedTransfers } from '../workloads/transfers.js'

export const GROWTH_ROWS: ClusterRow[] = [
  {
    name: '64-drivers',
    about: 'transfers, 64 outstanding, each user on a driver and links of its own',
    network: LOOPBACK,
    async measure(bench) {
      const transfers = await bench.use(governedTransfers)
      await bench.warm(transfers.transfer)
      return bench.cluster.apart(USERS, (ledgers) => bench.closedLoop(USERS, transfers.transfersThrough(ledgers)))
    },
  },
  ...[11, 16].map((members) => ({
    name: `${members}-members`,
    about: `transfers, 64 outstanding, on ${members} replicas`,
    network: { members },
    measure: async (bench: Bench) => bench.closedLoop(64, (await bench.use(governedTransfers)).transfer),
  })),
]

import { labelled, type Bench, type ClusterRow } from '../harness/bench.js'
import { LOOPBACK, WAN } from '../harness/cluster.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const ungovernedTransfers = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'ungoverned', 100_000)
const ruledTransfers = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'ruled', 10_000)

export const POLICY_ROWS: ClusterRow[] = [
  {
    name: 'vote-hook',
    about: 'transfers with and without a vote hook, 256 outstanding',
    network: LOOPBACK,
    async measure(bench) {
      const [governed, ungoverned] = [await bench.use(governedTransfers), await bench.use(ungovernedTransfers)]
      const hooked = await bench.closedLoop(256, governed.transfer)
      const plain = await bench.closedLoop(256, ungoverned.transfer)
      return {
        ...labelled('plain', plain, 'perSecond', 'replicaCpuUs'),
        ...labelled('hooked', hooked, 'perSecond', 'replicaCpuUs'),
        costPercent: 100 * (1 - hooked.perSecond! / plain.perSecond!),
      }
    },
  },
  {
    name: 'rule',
    about: 'transfers under a rule that names two members, 1 outstanding, 20 ms each way',
    network: WAN,
    measure: async (bench) => bench.closedLoop(1, (await bench.use(ruledTransfers)).transfer),
  },
]

import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK, WAN } from '../harness/cluster.js'
import { summarise } from '../report/statistics.js'
import { governedTransfers, ruledTransfers, Transfers } from '../workloads/transfers.js'

const ungovernedTransfers = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'ungoverned', 100_000)

/** Sealing trails commits by about a second, so a shorter warm-up would charge each turn for the one before. */
const SHORT_TURN = { warmMs: 1500, measureMs: 2000 }

const mediansOf = (turns: Figures[]): Figures =>
  Object.fromEntries(Object.entries(summarise(turns)).map(([name, { median }]) => [name, median]))

export const POLICY_ROWS: ClusterRow[] = [
  {
    name: 'vote-hook',
    about: 'transfers with and without a vote hook, 256 outstanding',
    network: LOOPBACK,
    async measure(bench) {
      const [governed, ungoverned] = [await bench.use(governedTransfers), await bench.use(ungovernedTransfers)]
      // The difference is smaller than a compaction's, so the two take many short turns.
      const turns: Record<'hooked' | 'plain', Figures[]> = { hooked: [], plain: [] }
      while (turns.plain.length < 5) {
        turns.hooked.push(await bench.closedLoop(256, governed.transfer, SHORT_TURN))
        turns.plain.push(await bench.closedLoop(256, ungoverned.transfer, SHORT_TURN))
      }
      const [hooked, plain] = [mediansOf(turns.hooked), mediansOf(turns.plain)]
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

import { USERS } from '../contracts/accounts.js'
import { type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const SHOWN = ['perSecond', 'p50Ms', 'fastPercent', 'dropped', 'recoveries', 'replicaCpuUs', 'clientCpuUs']

const fewerAccounts = (bench: Bench): Promise<Transfers> => Transfers.open(bench, 'transfers', 20_000)

/** So many replicas on one machine are soon overloaded, and then finish each other's attempts: `recoveries` shows it. */
async function manyMembers(bench: Bench): Promise<Figures> {
  const { transfer } = await bench.use(fewerAccounts)
  const recoveries = async (): Promise<number> => (await bench.cluster.replicas[0]!.status()).counters.recoveries
  await bench.warm(transfer, { outstanding: 16 })
  const figures: Figures = {}
  for (const outstanding of [1, 16, 64]) {
    const before = await recoveries()
    const measured = await bench.closedLoop(outstanding, transfer)
    measured.recoveries = (await recoveries()) - before
    for (const name of SHOWN) figures[`${name}.${outstanding} outstanding`] = measured[name]!
  }
  return figures
}

export const GROWTH_ROWS: ClusterRow[] = [
  ...(['off', 'on'] as const).map((signatureThread) => ({
    name: `thread-${signatureThread}`,
    about: `transfers, 1,024 outstanding from four drivers, on a single replica with its signature thread ${signatureThread}`,
    network: { members: 1, signatureThread },
    async measure(bench: Bench) {
      const transfers = await bench.use(governedTransfers)
      // Some drivers' frames are checked while the others' are executed.
      return bench.cluster.apart(USERS, (ledgers) => bench.closedLoop(1024, transfers.transfersThrough(ledgers)), {
        drivers: 4,
      })
    },
  })),
  ...[11, 16].map((members) => ({
    name: `${members}-members`,
    about: `transfers among 20,000 accounts, on ${members} replicas`,
    network: { members },
    measure: manyMembers,
  })),
]

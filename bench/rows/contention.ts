import { setTimeout as sleep } from 'node:timers/promises'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK, WAN } from '../harness/cluster.js'
import { openCells } from '../workloads/cells.js'
import { exponential } from '../workloads/random.js'

const DRIVERS = 8
const CONTENDED = ['perSecond', 'p50Ms', 'p99Ms', 'fastPercent', 'dropped']

/** One driver orders its own users' calls, so several drivers are the harder case. */
async function hotKey(bench: Bench): Promise<Figures> {
  const cells = await bench.use(openCells)
  await bench.warm(cells.increments(1000))
  const serial = await bench.closedLoop(1, cells.increments(1), { measureMs: 2000 })
  const shared = await bench.closedLoop(64, cells.increments(1))
  const apart = await bench.cluster.apart(DRIVERS, (ledgers) => bench.closedLoop(64, cells.increments(1, ledgers)))
  return {
    ...labelled('serial', serial, 'perSecond'),
    ...labelled('oneDriver', shared, ...CONTENDED),
    oneDriverTimes: shared.perSecond! / serial.perSecond!,
    ...labelled('drivers', apart, ...CONTENDED),
    driversTimes: apart.perSecond! / serial.perSecond!,
  }
}

async function pnyxdb(bench: Bench): Promise<Figures> {
  const cells = await bench.use(openCells)
  await bench.warm(cells.increments(1000))
  const timing = { measureMs: 15_000, pause: () => sleep(bench.scaled(exponential(450))) }
  return bench.cluster.apart(10, (ledgers) => bench.closedLoop(10, cells.increments(100, ledgers), timing))
}

export const CONTENTION_ROWS: ClusterRow[] = [
  {
    name: 'hot-key',
    about: `increments of one cell: one at a time, then 64 outstanding on one driver and on ${DRIVERS}`,
    network: LOOPBACK,
    measure: hotKey,
  },
  { name: 'hot-key-wan', about: 'the same, 20 ms each way', network: WAN, measure: hotKey },
  {
    name: 'pnyxdb',
    about: "PnyxDB's test: 10 members and 10 drivers, 20 ms each way, 100 keys, about 20 transactions a second",
    network: { ...WAN, members: 10 },
    measure: pnyxdb,
  },
  {
    name: 'pnyxdb-skewed',
    about: 'the same, with exponential delays of 20 ms on average, and clocks from 5 s behind to 5 s ahead',
    network: { ...WAN, members: 10, isUneven: true, skewMs: 5000 },
    measure: pnyxdb,
  },
]

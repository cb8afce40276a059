import { setTimeout as sleep } from 'node:timers/promises'
import { auditLedger } from '../harness/audit.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { Load, type Sample, type Step } from '../harness/load.js'
import type { ReplicaProcess } from '../harness/replica.js'
import { openLists } from '../workloads/lists.js'
import { below, weighted } from '../workloads/random.js'
import { Transfers } from '../workloads/transfers.js'
import { PARTS } from './memory.js'

const DURATION_MS = 20 * 60_000
const DRIVERS = 2
const LANES = 16
const TRANSFER_LANES = 4
/** Calls leave in bursts, which share signatures and fsyncs, so that the load and its audit take little CPU. */
const BURST_MS = 400
/** A kill comes this soon after a burst, so that it finds transactions in flight. */
const IN_FLIGHT_MS = 30
const LONGEST_CALM_MS = 25_000
const LONGEST_OUTAGE_MS = 5000

const victimCount = weighted([
  [14, 1],
  [2, 2],
  [1, 3],
  [1, 4],
  [2, Infinity],
])

const nextBurst = (): Promise<void> => sleep(BURST_MS - (performance.now() % BURST_MS))

function someOf<T>(items: readonly T[], count: number): T[] {
  const left = [...items]
  while (left.length > count) left.splice(below(left.length), 1)
  return left
}

/**
 * A restart would hide a leak. So the first replica is killed only in the first part and at the very end, and its
 * memory is reported apart. Throughput is set by the bursts, and says nothing of speed.
 */
async function underKills(bench: Bench, step: Step): Promise<Figures> {
  const { replicas } = bench.cluster
  const counts = { outages: 0, outagesOfSeveral: 0, outagesOfAll: 0, kills: 0 }
  async function outage(victims: readonly ReplicaProcess[]): Promise<void> {
    await nextBurst()
    await sleep(below(IN_FLIGHT_MS))
    await Promise.all(victims.map((victim) => victim.kill()))
    await Promise.all(victims.map((victim) => sleep(below(LONGEST_OUTAGE_MS)).then(() => victim.start())))
    counts.outages++
    counts.kills += victims.length
    if (victims.length > 1) counts[victims.length === replicas.length ? 'outagesOfAll' : 'outagesOfSeveral']++
  }

  const memory: Figures = {}
  const load = new Load(LANES, step, nextBurst)
  const startMs = performance.now()
  const ended = { committed: 0, dropped: 0 }
  function count({ fast, slow, dropped }: Sample): void {
    ended.committed += fast + slow
    ended.dropped += dropped
  }
  for (let part = 1; part <= PARTS; part++) {
    const endMs = startMs + bench.scaled((part * DURATION_MS) / PARTS)
    const peaksMb = replicas.map(() => 0)
    do {
      await sleep(Math.min(below(LONGEST_CALM_MS), Math.max(0, endMs - performance.now())))
      replicas.forEach(({ residentMb }, at) => (peaksMb[at] = Math.max(peaksMb[at]!, residentMb)))
      await outage(someOf(part === 1 ? replicas : replicas.slice(1), victimCount()))
      count(load.take())
    } while (performance.now() < endMs)
    memory[`part${part}SurvivorMb`] = peaksMb[0]!
    memory[`part${part}PeakMb`] = Math.max(...peaksMb)
  }
  await outage(replicas)
  count(await load.stop())
  return { minutes: (performance.now() - startMs) / 60_000, ...ended, ...counts, ...memory }
}

async function soak(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const transfers = await bench.use((bench) => Transfers.open(bench, 'transfers', 1000))
  const lists = await bench.use(openLists)
  const figures = await cluster.apart(DRIVERS, (ledgers) => {
    const [transfer, appendOrRead] = [transfers.transfersThrough(ledgers), lists.operationsThrough(ledgers)]
    return underKills(bench, (lane) => (lane < TRANSFER_LANES ? transfer(lane) : appendOrRead(lane)))
  })
  const { audited } = await auditLedger(cluster, figures.committed!)
  return { ...figures, audited: audited!, listOperations: lists.answered }
}

export const SOAK_ROW: ClusterRow = {
  name: 'soak',
  about:
    '20 minutes of appends, reads and transfers with random SIGKILLs; then a clean audit and a serializable history',
  network: { ...LOOPBACK },
  measure: soak,
}

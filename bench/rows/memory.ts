import { setTimeout as sleep } from 'node:timers/promises'
import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { FaultyClients } from '../workloads/faulty.js'
import { governedTransfers } from '../workloads/transfers.js'

export const PARTS = 5
const SAMPLE_MS = 100

/** The most that any of the processes held while `work` ran. */
export async function peakMb(processes: readonly { residentMb: number }[], work: Promise<unknown>): Promise<number> {
  const ended = work.then(() => true)
  let peak = 0
  do peak = Math.max(peak, ...processes.map(({ residentMb }) => residentMb))
  while (!(await Promise.race([ended, sleep(SAMPLE_MS, false)])))
  return peak
}

/** With two of six frozen nothing is decided or sealed, while clients that wait for nothing keep sending. */
async function stalled(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const transfers = await bench.use(governedTransfers)
  const clients = await FaultyClients.connect(cluster.founded, transfers, USERS)
  const [awake, frozen] = [cluster.replicas.slice(0, -2), cluster.replicas.slice(-2)]
  const figures: Figures = {}
  clients.behaviour = 'stall-early'
  for (const replica of frozen) replica.freeze()
  const stop = clients.sendAt(2000)
  for (let part = 1; part <= PARTS; part++) {
    figures[`part${part}PeakMb`] = await peakMb(awake, bench.sleep(6000))
    figures[`part${part}Unsealed`] = (await awake[0]!.status()).unsealedAttempts
  }
  stop()
  await clients.close()
  const startMs = performance.now()
  for (const replica of frozen) replica.thaw()
  figures.recoveryPeakMb = await peakMb(awake, cluster.settle())
  return { ...figures, recoveryMs: performance.now() - startMs }
}

/** Each has a network object of its own, so that no other row's garbage is counted. */
export const MEMORY_ROWS: ClusterRow[] = [
  {
    name: 'stalled',
    about: 'memory over 30 s of 2,000 attempts a second, with sealing stalled',
    network: { ...LOOPBACK },
    measure: stalled,
  },
]

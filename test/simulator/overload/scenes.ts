/** Overloads, each played to its end. They are bundled, to run quickly and so that bugs can be planted in them. */
import type { User } from '../actors/user.js'
import { settleAndJudge } from '../checks/verdict.js'
import type { TransactionRecord } from '../checks/history.js'
import type { Cluster } from '../cluster.js'
import { startCluster } from '../start.js'
import { ROWS, type Step } from '../workload/program.js'
import { chargeForIntents, narrowUplink } from './limits.js'

export { hoard } from './hoarder.js'

const TIMEOUT_MS = 30_000

export function paddedCall(length: number, key = 'large'): Step[] {
  return [
    ['mix', ROWS + key, 1],
    ['oppose', ['x'.repeat(length)]],
  ]
}

function countsOf(calls: readonly TransactionRecord[]): Record<string, number> {
  const counts: Record<string, number> = {}
  for (const { result } of calls) counts[result?.type ?? 'pending'] = (counts[result?.type ?? 'pending'] ?? 0) + 1
  return counts
}

function runOut(cluster: Cluster): number {
  return cluster.demand(2 * TIMEOUT_MS, () => (cluster.users.some(({ pending }) => pending) ? 'calls wait' : undefined))
}

export interface SlowUplink {
  bitsPerSecond: number
  length: number
  count?: number
  /** Between one call's start and the next. */
  gapMs?: number
  /** What goes wrong besides. */
  trouble?:
    | 'a member is down'
    | 'a member swallows it'
    | 'a member keeps it to itself'
    | 'frames are lost'
    | 'its first attempt is lost'
}

export function sendOverSlowUplink({ bitsPerSecond, length, count = 1, gapMs = 0, trouble }: SlowUplink) {
  const { cluster, alice } = startCluster()
  const sent = narrowUplink(cluster, alice.host, bitsPerSecond)
  if (trouble === 'a member is down') cluster.nodes[0]!.crash()
  if (trouble === 'frames are lost') cluster.network.weather = { ...cluster.network.weather, drop: 0.02 }
  let faulty: unknown
  let lostUntilUs: number | undefined
  for (const { host } of cluster.nodes) {
    host.intercept = (frame) => {
      if (frame.includes('"piece"')) faulty ??= host
      if (frame.includes('"stamp"')) lostUntilUs ??= cluster.nowUs + 1_500_000
      const isLost =
        (trouble === 'a member swallows it' && host === faulty && frame.includes('"piece"')) ||
        (trouble === 'a member keeps it to itself' && host === faulty && frame.includes('"fetchBody"')) ||
        (trouble === 'its first attempt is lost' && frame.includes('"stamp"') && cluster.nowUs < lostUntilUs!)
      return isLost ? '' : frame
    }
  }
  const startUs = cluster.nowUs
  const calls = Array.from({ length: count }, (_, index) => {
    cluster.run(gapMs)
    return alice.transact(paddedCall(length, `${index}`), { timeoutMs: TIMEOUT_MS })
  })
  runOut(cluster)
  const result = {
    counts: countsOf(calls),
    tookMs: (cluster.nowUs - startUs) / 1000,
    copies: sent.bytes / length / count,
  }
  for (const node of cluster.nodes) node.start()
  cluster.run(100)
  settleAndJudge(cluster, 10_000)
  return result
}

function startDrivers(count: number, costUs: number, seed = 1, distanceMs = 0): { cluster: Cluster; drivers: User[] } {
  const { cluster } = startCluster({ seed, users: Array<string>(count).fill('alice') })
  for (const { host } of cluster.users) host.lagUs = distanceMs * 1000
  // New links, so that the drivers measure the distance.
  if (distanceMs > 0) cluster.network.reset((a, b) => !a.key || !b.key)
  cluster.run(1000)
  for (const node of cluster.nodes) chargeForIntents(cluster, node, costUs)
  return { cluster, drivers: cluster.users }
}

export interface Burst {
  drivers: number
  each: number
  costUs: number
  /** Every call reads and writes one of so many keys. Without it, each has a key of its own. */
  hotKeys?: number
  seed?: number
  distanceMs?: number
  /** Some frames are held up for as long as this. */
  stallMs?: number
  /** How much further from the members each driver is than the one before. */
  lagMs?: number
}

/** Gives, among other things, how many calls each driver had left when the first was done. */
export function startAtOnce({ drivers: count, each, costUs, hotKeys, seed, lagMs = 0, distanceMs, stallMs }: Burst) {
  const { cluster, drivers } = startDrivers(count, costUs, seed, distanceMs)
  if (stallMs) cluster.network.weather = { ...cluster.network.weather, stall: 0.5, stallUs: stallMs * 1000 }
  drivers.forEach(({ host }, at) => (host.lagUs += at * lagMs * 1000))
  const startUs = cluster.nowUs
  const endsMs: number[][] = drivers.map(() => [])
  const calls = drivers.flatMap((driver, at) =>
    Array.from({ length: each }, (_, index) => {
      const key = ROWS + (hotKeys ? index % hotKeys : `${at}-${index}`)
      return driver.transact([['mix', key, 1]], { timeoutMs: TIMEOUT_MS }, () =>
        endsMs[at]!.push((cluster.nowUs - startUs) / 1000),
      )
    }),
  )
  const tookMs = runOut(cluster)
  const { commitVotes, abortVotes } = cluster.nodes[0]!.replica!.status().counters
  const longestGapMs = Math.max(...endsMs.flatMap((ends) => ends.map((end, index) => end - (ends[index - 1] ?? 0))))
  return { counts: countsOf(calls), tookMs, longestGapMs, votes: commitVotes + abortVotes }
}

export interface Load {
  drivers: number
  costUs: number
  /** As a multiple of what the replicas can run. */
  load: number
  seconds: number
  timeoutMs: number
}

/** Calls start at a steady rate, whatever becomes of the earlier ones. The second half is measured. */
export function offerLoad({ drivers: count, costUs, load, seconds, timeoutMs }: Load) {
  const { cluster, drivers } = startDrivers(count, costUs)
  const halfUs = cluster.nowUs + seconds * 500_000
  const ended: TransactionRecord[] = []
  const refusedAfterMs: number[] = []
  const committed = drivers.map(() => 0)
  let mostWaiting = 0
  for (let index = 0; index < (seconds * 1e6 * load) / costUs; index++) {
    const startUs = cluster.nowUs
    const call = drivers[index % count]!.transact([['mix', ROWS + index, 1]], { timeoutMs }, () => {
      if (cluster.nowUs < halfUs) return
      ended.push(call)
      if (call.result!.type === 'committed') committed[index % count]!++
      else if (startUs > halfUs) refusedAfterMs.push((cluster.nowUs - startUs) / 1000)
    })
    cluster.run(costUs / load / 1000)
    mostWaiting = Math.max(
      mostWaiting,
      drivers.reduce((sum, { pending }) => sum + pending, 0),
    )
  }
  const counts = countsOf(ended)
  return {
    counts,
    /** Of what the replicas can run. */
    share: ((counts.committed ?? 0) * costUs) / (seconds * 500_000),
    fewest: Math.min(...committed),
    most: Math.max(...committed),
    mostWaiting,
    medianRefusalMs: refusedAfterMs.sort((a, b) => a - b)[refusedAfterMs.length >> 1],
  }
}

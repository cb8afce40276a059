import assert from 'node:assert/strict'
import { rm } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { markLostState, pathsOf } from '@psephos/node'
import { until } from '../../test/cluster/wait.js'
import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { SETTLE_MS } from '../harness/replica.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const QUOTA_PER_SECOND = 100
const FLOOD_PER_SECOND = 10 * QUOTA_PER_SECOND

/** The second user floods, on a driver of its own, in turns with spells in which it is quiet. */
async function quota(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const transfers = await bench.use(governedTransfers)
  const others = (lane: number) => transfers.transfer(2 + (lane % (USERS - 2)))
  await bench.warm(others)
  return cluster.apart(2, async (ledgers) => {
    const flood = transfers.transfersThrough(ledgers)
    const calls: Promise<unknown>[] = []
    const sums = { alone: 0, flooded: 0, floodSeconds: 0, committed: 0, residentMb: 0 }
    const timing = { warmMs: 500, measureMs: 2500 }
    for (let turn = 0; turn < 3; turn++) {
      sums.alone += (await bench.closedLoop(64, others, timing)).perSecond!
      const startMs = performance.now()
      let sent = 0
      const flooder = setInterval(() => {
        for (; sent < ((performance.now() - startMs) / 1000) * FLOOD_PER_SECOND; sent++) {
          const refused = ({ code }: { code: string }): void => assert.equal(code, 'RATE_LIMITED')
          calls.push(flood(1).then(() => sums.committed++, refused))
        }
      }, 5)
      const figures = await bench.closedLoop(64, others, timing).finally(() => clearInterval(flooder))
      sums.floodSeconds += (performance.now() - startMs) / 1000
      sums.flooded += figures.perSecond!
      sums.residentMb = Math.max(sums.residentMb, figures.residentMb!)
      await Promise.all(calls.splice(0))
    }
    const { alone, flooded, committed, floodSeconds, residentMb } = sums
    return {
      alonePerSecond: alone / 3,
      keptPercent: (100 * flooded) / alone,
      flooderPerSecond: committed / floodSeconds,
      residentMb,
    }
  })
}

async function joinBySnapshot(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const { accounts } = await bench.use((bench) => Transfers.open(bench, 'transfers', 1_000_000))
  const height = await cluster.settle()
  const joiner = cluster.replicas.at(-1)!
  await joiner.kill()
  await rm(pathsOf(joiner.dir).db, { recursive: true })
  await markLostState(joiner.dir, 'wiped')
  // A node whose first blocks are seconds old takes no snapshot.
  await sleep(5000)
  const startMs = performance.now()
  await joiner.start()
  await until('it has every key', async () => (await joiner.status()).height >= height, SETTLE_MS)
  const joinMs = performance.now() - startMs
  return { keys: accounts, joinMs, snapshotHeight: (await joiner.status()).prunedHeight, residentMb: joiner.residentMb }
}

export const OPERATIONS_ROWS: ClusterRow[] = [
  {
    name: 'quota',
    about: 'transfers, 64 outstanding, while one user sends ten times its quota of 100 a second',
    network: { ...LOOPBACK, quotas: { 'user-1@member-2': { transactionsPerSecond: QUOTA_PER_SECOND } } },
    measure: quota,
  },
  {
    name: 'join',
    about: 'a member with an empty disk, from the start of its process until it votes, with a million keys',
    network: { ...LOOPBACK },
    measure: joinBySnapshot,
  },
]

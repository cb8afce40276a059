import assert from 'node:assert/strict'
import { rm } from 'node:fs/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { markLostState, pathsOf } from '@psephos/node'
import { until } from '../../test/cluster/wait.js'
import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import type { Step } from '../harness/load.js'
import { SETTLE_MS } from '../harness/replica.js'
import { mean } from '../report/statistics.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const QUOTA_PER_SECOND = 100
const TURNS = 3

/** What `others` achieve while `send` is called at a steady rate, whatever becomes of its calls. */
async function beside(bench: Bench, others: Step, send: () => Promise<unknown>, perSecond: number): Promise<Figures> {
  const calls: Promise<unknown>[] = []
  const refused = ({ code }: { code: string }): void => assert.equal(code, 'RATE_LIMITED')
  let committed = 0
  const startMs = performance.now()
  const sender = setInterval(() => {
    while (calls.length < ((performance.now() - startMs) / 1000) * perSecond) {
      calls.push(send().then(() => committed++, refused))
    }
  }, 5)
  const timing = { warmMs: 1000, measureMs: 2500 }
  const figures = await bench.closedLoop(64, others, timing).finally(() => clearInterval(sender))
  const senderPerSecond = (1000 * committed) / (performance.now() - startMs)
  await Promise.all(calls)
  return { ...figures, senderPerSecond }
}

/**
 * The second user, on a driver of its own, takes turns: silent, at its quota, and at ten times that. What its quota
 * allows also takes a share of the machine, so the flood is compared with both.
 */
async function quota(bench: Bench): Promise<Figures> {
  const transfers = await bench.use(governedTransfers)
  const others = (lane: number) => transfers.transfer(2 + (lane % (USERS - 2)))
  await bench.warm(others)
  const turns: Figures[][] = [[], [], []]
  await bench.cluster.apart(2, async (ledgers) => {
    const through = transfers.transfersThrough(ledgers)
    while (turns[0]!.length < TURNS) {
      for (const [at, times] of [0, 1, 10].entries()) {
        turns[at]!.push(await beside(bench, others, () => through(1), times * QUOTA_PER_SECOND))
      }
    }
  })
  const [alone, atQuota, flooded] = turns.map((all) => mean(all.map(({ perSecond }) => perSecond!)))
  return {
    alonePerSecond: alone!,
    keptPercent: (100 * flooded!) / alone!,
    keptOfAtQuotaPercent: (100 * flooded!) / atQuota!,
    slowestTurnPerSecond: Math.min(...turns.flat().map(({ perSecond }) => perSecond!)),
    flooderPerSecond: mean(turns[2]!.map(({ senderPerSecond }) => senderPerSecond!)),
    residentMb: Math.max(...turns[2]!.map(({ residentMb }) => residentMb!)),
  }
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

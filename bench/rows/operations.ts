import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { markLostState, pathsOf, readConfig, writeConfig } from '@psephos/node'
import { until } from '../../test/cluster/wait.js'
import { USERS } from '../contracts/accounts.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { Load } from '../harness/load.js'
import { CLI } from '../harness/product.js'
import { SETTLE_MS } from '../harness/replica.js'
import { governedTransfers, Transfers } from '../workloads/transfers.js'

const QUOTA_PER_SECOND = 100
const FLOOD_PER_SECOND = 10 * QUOTA_PER_SECOND

async function timed(...args: string[]): Promise<{ seconds: number; result: Record<string, number> }> {
  const startMs = performance.now()
  const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, '--json'])
  return { seconds: (performance.now() - startMs) / 1000, result: JSON.parse(stdout) }
}

/** The first user floods, on a driver of its own, in turns with spells in which it is quiet. */
async function quota(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const quotas = { 'user-0@member-1': { transactionsPerSecond: QUOTA_PER_SECOND } }
  for (const replica of cluster.replicas) {
    await replica.kill()
    await writeConfig(replica.dir, { ...(await readConfig(replica.dir, {})), quotas })
    await replica.start()
  }
  const transfers = await bench.use(governedTransfers)
  const others = (lane: number) => transfers.transfer(1 + (lane % (USERS - 1)))
  await bench.warm(others)
  return cluster.apart(1, async (ledgers) => {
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
          calls.push(flood(0).then(() => sums.committed++, refused))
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

async function audit(bench: Bench): Promise<Figures> {
  const { cluster } = bench
  const load = new Load(256, (await bench.use(governedTransfers)).transfer)
  await load.reach(bench.scaled(100_000))
  await load.stop()
  await cluster.settle()
  const file = join(cluster.dir, 'ledger.jsonl')
  const exported = await timed('audit', 'export', file, '--dir', cluster.replicas[0]!.dir)
  const verified = await cluster.whileFrozen(() => timed('audit', 'verify', file))
  const transactions = verified.result.transactions!
  assert.ok(transactions >= load.completed)
  return {
    exportPerSecond: transactions / exported.seconds,
    exportBytes: (await stat(file)).size / transactions,
    verifyPerSecond: transactions / verified.seconds,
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
    network: { ...LOOPBACK },
    measure: quota,
  },
  {
    name: 'audit',
    about: '`audit export` and `audit verify` of 100,000 transfers, made with 256 outstanding',
    network: { ...LOOPBACK },
    measure: audit,
  },
  {
    name: 'join',
    about: 'a member with an empty disk, from the start of its process until it votes, with a million keys',
    network: { ...LOOPBACK },
    measure: joinBySnapshot,
  },
]

import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathsOf } from '@psephos/node'
import pg from 'pg'
import { startPostgres } from '../../examples/mirror/postgres.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { adopt, end, scratchFolder } from '../harness/children.js'
import { LOOPBACK } from '../harness/cluster.js'
import { CLI, sdk } from '../harness/product.js'
import { cpuUs } from '../harness/usage.js'
import { percentile } from '../report/statistics.js'
import { governedTransfers } from '../workloads/transfers.js'
import { PEAK } from './transfers.js'

const LOOK_MS = 50

/** A mirror that keeps up is no further behind at the end of the load than it was on the way. */
async function mirrorAtPeak(bench: Bench): Promise<Figures> {
  const { replicas, founded, auditor } = bench.cluster
  const workload = await bench.use(governedTransfers)
  await bench.warm(workload.transfer)
  const url = startPostgres()
  const key = join(scratchFolder(), 'auditor.key')
  await sdk.saveKey(key, founded.auditor)
  const args = ['mirror', url, '--contract', 'transfers', '--profile', pathsOf(replicas[0]!.dir).profile, '--key', key]
  const startMs = performance.now()
  const mirror = adopt(spawn(process.execPath, [CLI, ...args], { stdio: ['ignore', 'pipe', 'ignore'] }))
  await once(mirror.stdout, 'readable')
  const firstCopyMs = performance.now() - startMs
  const db = new pg.Pool({ connectionString: url })

  /** From now until all that has committed is in the database. Its seal takes a second or two of that. */
  async function lagMs(): Promise<number> {
    const sinceMs = performance.now()
    const height = await auditor.height()
    while ((await db.query('SELECT FROM _psephos.mirror WHERE height >= $1', [height])).rowCount === 0) {
      assert.equal(mirror.exitCode, null, 'the mirror has ended')
      await sleep(LOOK_MS)
    }
    return performance.now() - sinceMs
  }

  const lags: Promise<number>[] = []
  const sampler = setInterval(() => lags.push(lagMs()), 1000)
  const before = { cpuUs: cpuUs(mirror.pid!), committed: workload.committed }
  const { perSecond } = await bench.closedLoop(PEAK.outstanding, workload.transfer, {
    ...PEAK.timing,
    measureMs: 30_000,
  })
  clearInterval(sampler)
  const lagsMs = await Promise.all([...lags, lagMs()])
  const mirrorCpuUs = (cpuUs(mirror.pid!) - before.cpuUs) / (workload.committed - before.committed)

  const { rows } = await db.query('SELECT value FROM transfers.balances ORDER BY key')
  assert.deepEqual(
    rows.map(({ value }) => BigInt(value)),
    workload.balances,
    'the mirror differs from the receipts',
  )
  await Promise.all([end(mirror), db.end()])
  return {
    perSecond: perSecond!,
    lagP50Ms: percentile(lagsMs, 50),
    lagMaxMs: percentile(lagsMs, 100),
    lagAtEndMs: lagsMs.at(-1)!,
    mirrorCpuUs,
    firstCopyMs,
  }
}

export const MIRROR_ROW: ClusterRow = {
  name: 'mirror',
  about: 'psephos mirror: a first copy of 100,000 rows, and its lag at the peak (needs PostgreSQL)',
  network: LOOPBACK,
  measure: mirrorAtPeak,
}

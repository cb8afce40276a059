import assert from 'node:assert/strict'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { pathsOf } from '@psephos/node'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { scratchFolder } from '../harness/children.js'
import { LOOPBACK } from '../harness/cluster.js'
import { psephos, sdk } from '../harness/product.js'
import { mean } from '../report/statistics.js'
import { governedTransfers } from '../workloads/transfers.js'
import { PEAK } from './transfers.js'

/** The peak's own transfers, from the start of the command's process to its end. */
async function importTransfers(bench: Bench): Promise<Figures> {
  const { replicas, founded } = bench.cluster
  const workload = await bench.use(governedTransfers)
  const peak = await bench.closedLoop(PEAK.outstanding, workload.transfer, PEAK.timing)
  await bench.cluster.settle()

  const cwd = scratchFolder()
  const rows = workload.plan(bench.scaled(100_000))
  await writeFile(join(cwd, 'rows.csv'), ['from,to,amount', ...rows.map((row) => row.join())].join('\n'))
  await Promise.all(founded.users.slice(0, 1).map((key) => sdk.saveKey(join(cwd, 'user.key'), key)))
  const connection = ['--profile', pathsOf(replicas[0]!.dir).profile, '--key', 'user.key']
  const replicasUs = (): number => mean(replicas.map(({ cpuUs }) => cpuUs))
  const beforeUs = replicasUs()
  const { tookMs, result } = await psephos<{ imported: number }>(
    cwd,
    'import',
    'transfers.transfer',
    'rows.csv',
    ...connection,
  )
  assert.equal(result.imported, rows.length)
  const perSecond = rows.length / (tookMs / 1000)
  return {
    perSecond,
    tookMs,
    peakPerSecond: peak.perSecond!,
    ofPeakPercent: (100 * perSecond) / peak.perSecond!,
    replicaCpuUs: (replicasUs() - beforeUs) / rows.length,
    peakReplicaCpuUs: peak.replicaCpuUs!,
  }
}

export const IMPORT_ROW: ClusterRow = {
  name: 'import',
  about: 'psephos import of 100,000 transfers, beside the peak',
  network: LOOPBACK,
  measure: importTransfers,
}

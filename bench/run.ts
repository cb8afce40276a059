import { Bench, type ClusterRow, type Figures, type Row, type Settings } from './harness/bench.js'
import { Cluster } from './harness/cluster.js'
import { measurePeer } from './harness/peer.js'
import { resultOf, type Result } from './report/results.js'

export interface Plan extends Settings {
  readonly runs: number
  readonly peerCommand?: string
}

async function* measureOnOneCluster(rows: ClusterRow[], plan: Plan): AsyncGenerator<Result> {
  const { runs, peerCommand, profileDir } = plan
  const cluster = await Cluster.start(rows[0]!.network, profileDir !== undefined)
  const bench = new Bench(cluster, plan)
  for (const row of rows) {
    bench.rowName = row.name
    const ours: Figures[] = []
    const theirs: Figures[] = []
    while (ours.length < runs) {
      ours.push(await row.measure(bench))
      if (peerCommand && row.hasPeer) theirs.push(await cluster.whileFrozen(() => measurePeer(peerCommand, row.name)))
    }
    yield resultOf(row, ours, theirs)
  }
  await bench.check()
  await cluster.stop()
}

/** Measures the rows in order. It throws if a request fails, or a workload's invariant does not hold. */
export async function* measure(rows: readonly Row[], plan: Plan): AsyncGenerator<Result> {
  for (const waiting = [...rows]; waiting.length > 0;) {
    const row = waiting.shift()!
    if (row.network) {
      const sharing = [row]
      while (waiting[0]?.network === row.network) sharing.push(waiting.shift() as ClusterRow)
      yield* measureOnOneCluster(sharing, plan)
    } else {
      const runs: Figures[] = []
      while (runs.length < plan.runs) runs.push(await row.measure(plan))
      yield resultOf(row, runs, [])
    }
  }
}

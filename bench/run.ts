import { join } from 'node:path'
import type { Figures, Row, Settings } from './harness/bench.js'
import { measurePeer } from './harness/peer.js'
import { Remote } from './harness/remote.js'
import { Runner } from './harness/runner.js'
import type { OtherBuild } from './other-build.js'
import { resultOf, type Result } from './report/results.js'

export interface Plan extends Settings {
  readonly runs: number
  readonly peerCommand?: string
  /** The absolute path of another built checkout. */
  readonly beside?: string
}

async function startOtherBuild(checkout: string, scale: number): Promise<Remote<OtherBuild>> {
  const other = await Remote.start<OtherBuild>(new URL('other-build.ts', import.meta.url), `the build in ${checkout}`, {
    env: { BENCH_CHECKOUT: checkout, TSX_TSCONFIG_PATH: join(checkout, 'tsconfig.json') },
    imports: [new URL('harness/other-build-hooks.js', import.meta.url).href],
  })
  await other.ask('begin', { scale })
  return other
}

/** Measures the rows in order. It throws if a request fails, or a workload's invariant does not hold. */
export async function* measure(rows: readonly Row[], plan: Plan): AsyncGenerator<Result> {
  const runner = new Runner(plan)
  const other = plan.beside === undefined ? undefined : await startOtherBuild(plan.beside, plan.scale)
  for (const [at, row] of rows.entries()) {
    const peerCommand = row.network && row.hasPeer ? plan.peerCommand : undefined
    const runs: Record<'psephos' | 'cometbft' | 'beside', Figures[]> = { psephos: [], cometbft: [], beside: [] }
    while (runs.psephos.length < plan.runs) {
      runs.psephos.push(await runner.measure(row))
      if (peerCommand || other) await runner.standAside()
      if (peerCommand) runs.cometbft.push(await measurePeer(peerCommand, row.name))
      if (other) runs.beside.push(await other.ask('takeTurn', row.name))
    }
    yield resultOf(row, runs)
    if (rows[at + 1]?.network !== row.network) await Promise.all([runner.finish(), other?.ask('finish')])
  }
  await other?.close()
}

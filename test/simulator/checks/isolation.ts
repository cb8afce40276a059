import type { Cluster } from '../cluster.js'
import { runSteps, stepsOf, type Step } from '../workload/program.js'
import { entriesOf, type Block, type Entry } from './chain.js'
import { Model } from './model.js'
import { expectSame, type Replayed } from './replay.js'

/**
 * A serializable transaction read what the ledger held just before it committed. A snapshot read what it held at one
 * time, and the rows that it wrote were still as they had been then.
 */
export function checkIsolation(cluster: Cluster, blocks: readonly Block[], { transactions }: Replayed): void {
  if (cluster.history.interactions.length === 0) return
  const entries = blocks.flatMap(({ bundles }) => entriesOf(bundles))
  const stateBefore = (isLater: (entry: Entry) => boolean): ((step: Step) => string) => {
    const model = new Model(cluster.genesisState)
    for (const entry of entries) {
      if (isLater(entry)) break
      model.run(stepsOf(entry.intent.calls))
    }
    return (step) => runSteps([step], model).seen
  }
  for (const { isolation, reads, timeUs, commit } of cluster.history.interactions) {
    const sealed = commit?.id === undefined ? undefined : transactions.get(commit.id)
    const atCommit =
      sealed && stateBefore(({ certificate, index }) => certificate === sealed.certificate && index === sealed.index)
    if (sealed) cluster.reach(`${isolation} transaction committed`)
    else if (commit?.result?.type === 'inadmissible') cluster.reach(`${isolation} transaction refused`)
    if (isolation === 'serializable') {
      for (const [step, seen] of atCommit ? reads : [])
        expectSame('serializable', `what ${commit!.id} read by ${JSON.stringify(step)}`, seen, atCommit!(step))
      continue
    }
    const atSnapshot = stateBefore(({ attempt }) => attempt.timeUs > timeUs!)
    for (const [step, seen] of reads)
      expectSame('snapshot', `${JSON.stringify(step)} in the snapshot of ${timeUs}`, seen, atSnapshot(step))
    if (!atCommit) continue
    for (const step of commit!.steps) {
      if (step[0] !== 'put') continue
      const row: Step = ['get', step[1]]
      expectSame('snapshot', `${step[1]} as ${commit!.id} overwrote it`, atCommit(row), atSnapshot(row))
    }
    if (reads.some(([step, seen]) => seen !== atCommit(step))) cluster.reach('snapshot committed over a changed read')
  }
}

import { hash } from '@psephos/core'
import { versionOf } from '../../../packages/protocol/src/state/entry.js'
import type { Cluster } from '../cluster.js'
import { ROWS } from '../workload/program.js'
import type { Replayed } from './replay.js'
import { Violation } from './violation.js'

/** One replica's vote on a write that never committed shows here, long before a quorum's would show in the replay. */
export function checkReads({ history, genesisState }: Cluster, { transactions }: Replayed): void {
  const committed = new Set(['', ...genesisState.map(([, value]) => hash(`genesis-version ${value}`))])
  for (const { certificate } of transactions.values())
    committed.add(versionOf(certificate.attempt, certificate.digest!))
  for (const { voter, attempt, reads } of history.commitVotes) {
    const [key] = reads.find(([read, version]) => read.startsWith(ROWS) && !committed.has(version)) ?? []
    if (key)
      throw new Violation('dirty-read', `${voter} voted for ${attempt} on a write to ${key} that never committed`)
  }
}

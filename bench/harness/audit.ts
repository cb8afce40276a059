import assert from 'node:assert/strict'
import { rm, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { Figures } from './bench.js'
import type { Cluster } from './cluster.js'
import { psephos } from './product.js'

interface Verdict {
  verified: boolean
  executed: boolean
  head: string
  transactions: number
}

/**
 * Exports the whole ledger from one replica, and verifies it, executing each transaction again. It throws unless the
 * chain that passed is the one that every replica holds, and has at least `committed` transactions.
 */
export async function auditLedger(cluster: Cluster, committed: number): Promise<Figures> {
  const { dir, replicas, founded } = cluster
  await cluster.settle()
  const file = join(dir, 'ledger.jsonl')
  const exported = await psephos(dir, 'audit', 'export', file, '--dir', replicas[0]!.dir)
  const checked = await psephos<Verdict>(dir, 'audit', 'verify', file, '--genesis-hash', founded.profile.genesisHash)
  const { verified, executed, head, transactions } = checked.result
  assert.ok(verified && executed)
  assert.ok(transactions >= committed, `the ledger has ${transactions} transactions for ${committed} receipts`)
  for (const replica of replicas) assert.equal((await replica.status()).head, head, `${replica.dir} has another chain`)
  const { size } = await stat(file)
  await rm(file)
  return {
    audited: transactions,
    exportPerSecond: (1000 * transactions) / exported.tookMs,
    exportBytes: size / transactions,
    verifyPerSecond: (1000 * transactions) / checked.tookMs,
  }
}

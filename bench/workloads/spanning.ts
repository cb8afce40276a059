import type { Receipt } from 'psephos'
import { USERS } from '../contracts/accounts.js'
import type { Bench, Workload } from '../harness/bench.js'
import { SECOND_SHARD } from '../harness/founding.js'
import type { Step } from '../harness/load.js'
import { below } from './random.js'
import { Transfers } from './transfers.js'

const ACCOUNTS = 100_000

export interface TwoShards extends Workload {
  /** One transfer, in the shard of its lane. */
  local: Step
  /** One transaction, with a transfer in each shard. */
  spanning: Step
  mixed(spanningPercent: number): Step
}

/** Governed transfers in each of two shards. */
export async function twoShards(bench: Bench): Promise<TwoShards> {
  const { ledgers } = bench.cluster
  const others = ledgers.map((ledger) => ledger.shard(SECOND_SHARD))
  const both = await Promise.all([ledgers, others].map((each) => Transfers.open(bench, 'transfers', ACCOUNTS, each)))
  const local: Step = (lane) => both[lane % 2]!.transfer(lane >> 1)
  async function spanning(lane: number): Promise<Receipt> {
    const parts = both.map((shard) => shard.prepare(lane))
    const receipt = await ledgers[lane % USERS]!.batch(parts.map(({ call }) => call))
    for (const { count } of parts) count()
    return receipt
  }
  return {
    local,
    spanning,
    mixed: (percent) => (lane) => (below(100) < percent ? spanning(lane) : local(lane)),
    // Every balance in both shards, so a transaction that committed in only one would show.
    check: async () => void (await Promise.all(both.map((shard) => shard.check()))),
  }
}

import { keyOf, type Hex } from '@psephos/core'
import { SnapshotReads, type Client, type TransactResult } from '@psephos/protocol'
import type { CallOptions, User } from '../actors/user.js'
import type { Cluster } from '../cluster.js'
import { callOf, type Step } from '../workload/program.js'
import type { Consortium } from './consortium.js'

export interface PartPlan {
  shard: Cluster
  steps: readonly Step[]
  isDisclosed?: boolean
}

export interface SpanningRecord {
  id: Hex | undefined
  /** Home first. */
  parts: readonly PartPlan[]
  result: TransactResult | undefined
}

export interface SnapshotRecord {
  /** Of its first read. */
  timeUs: number | undefined
  reads: { shard: Cluster; step: Step; seen: string }[]
}

/** One program with a real client of each shard. Each shard's checkers see its part of a call as a call of their own. */
export class Application {
  readonly #users: Map<Cluster, User>

  constructor(
    private readonly consortium: Consortium,
    readonly name: string,
  ) {
    this.#users = new Map(consortium.shards.map((shard) => [shard, shard.addUser(name)]))
    const users = [...this.#users.values()]
    for (const user of users) user.siblings = users.filter((other) => other !== user)
    users[0]!.start()
  }

  in(shard: Cluster): User {
    return this.#users.get(shard)!
  }

  transact(parts: readonly PartPlan[], options: CallOptions): SpanningRecord {
    const { first, transactions } = this.consortium
    const { signer = first.callers[this.name]! } = options
    const whole: SpanningRecord = { id: undefined, parts, result: undefined }
    const shards = parts.map(({ shard }) => shard)
    this.#withClients(shards, (clients) => {
      const [home, ...guests] = parts.map(({ steps, isDisclosed }, at) => ({
        client: clients[at]!,
        calls: [callOf(steps)],
        isDisclosed,
      }))
      const { id } = home!.client.transact({ ...options, ...home!, signer, guests }, (result) => {
        whole.result = result
        first.reach(`spanning call told ${result.type === 'inadmissible' ? result.code : result.type}`)
        shards.forEach((shard, at) => this.in(shard).hear(records[at]!, asSeenIn(at, result)))
      })
      const records = parts.map(({ steps }) => ({ id, steps, caller: keyOf(signer), result: undefined }))
      shards.forEach(({ history }, at) => history.transactions.push(records[at]!))
      transactions.push(Object.assign(whole, { id }))
      const shown = parts.map(({ shard, steps }) => `${shard.genesis.name}:${JSON.stringify(steps)}`)
      first.trace?.note(this.name, `submits ${id}: ${shown.join(' ')} ${options.idempotencyKey ?? ''}`)
    })
    return whole
  }

  /** Reads the shards in turn, as one snapshot, with a pause after each. It gives up if a read is not answered. */
  snapshot(shards: readonly Cluster[], step: Step, pauseMs: number, timeoutMs: number): SnapshotRecord {
    const { first, snapshots } = this.consortium
    const record: SnapshotRecord = { timeUs: undefined, reads: [] }
    const asker = { signer: first.callers[this.name]! }
    let reads: SnapshotReads | undefined
    const read = ([shard, ...rest]: readonly Cluster[]): void => {
      if (!shard) return first.reach('snapshot of several shards')
      const user = this.in(shard)
      user.call((client) => {
        reads ??= new SnapshotReads(client)
        const done: Parameters<SnapshotReads['read']>[3] = (result) => {
          user.pending--
          if (result.type !== 'answered' || result.outcome?.type !== 'returned') return
          record.timeUs ??= result.timeUs
          record.reads.push({ shard, step, seen: result.outcome.results[0]! })
          user.host.process!.after(pauseMs, () => read(rest))
        }
        reads.read(callOf([step]), asker, () => timeoutMs, done, client)
      })
    }
    snapshots.push(record)
    read(shards)
    return record
  }

  #withClients([shard, ...rest]: readonly Cluster[], action: (clients: Client[]) => void, ready: Client[] = []): void {
    if (shard) this.in(shard).call((client) => this.#withClients(rest, action, [...ready, client]))
    else action(ready)
  }
}

/** Where the cause is not that shard's own, all that its checkers need know is that nothing happened. */
function asSeenIn(at: number, result: TransactResult): TransactResult {
  if (result.type === 'committed') return { ...result, receipt: result.receipts[at]! }
  const isJudgedThere = result.type === 'rejected' || (result.type === 'inadmissible' && result.code !== 'unlinked')
  return result.type === 'unknown' || (isJudgedThere && result.part === at) ? result : { type: 'unavailable' }
}

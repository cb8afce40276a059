import { DEFAULT_TIMING } from '@psephos/core'
import { decodeFrame } from '@psephos/protocol'
import { Cluster } from './cluster.js'
import { ROWS, type Step } from './workload/program.js'

const LONE_CALLS = 4
const BATCH_CALLS = 64
/** Just after one closing of an idle network, and in the window that the next one closes. So the two never mix. */
const LOAD_AT_MS = 800

export type Cost = Record<'messages' | 'frames' | 'bytes' | 'checks', number>
type Costs = Record<'replica' | 'client', Cost>

export interface Growth {
  members: number
  /** For each transaction. */
  lone: Costs
  batched: Costs
  /** For each block, whatever it holds. */
  sealing: Cost
}

const nothing = (): Cost => ({ messages: 0, frames: 0, bytes: 0, checks: 0 })

/** What was sent and received, and the signatures checked, by the average replica and by the client. */
function costOf(cluster: Cluster, count: number, action: () => void): Costs {
  const { nodes, keys, eavesdroppers } = cluster
  const [replica, client] = [nothing(), nothing()]
  const replicaChecks = () => nodes.reduce((sum, node) => sum + node.replica!.status().signatureChecks, 0)
  const [checksBefore, replicaChecksBefore] = [keys.checks, replicaChecks()]
  let last = { frame: '', messages: 0 }
  eavesdroppers.push((frame, from, to) => {
    if (frame !== last.frame) last = { frame, messages: decodeFrame(frame).length }
    for (const cost of [from, to].map(({ key }) => (key ? replica : client))) {
      cost.messages += last.messages
      cost.frames++
      cost.bytes += Buffer.byteLength(frame)
    }
  })
  action()
  eavesdroppers.pop()
  replica.checks = replicaChecks() - replicaChecksBefore
  client.checks = keys.checks - checksBefore - replica.checks
  const divided = (cost: Cost, by: number) =>
    Object.fromEntries(Object.entries(cost).map(([name, total]) => [name, total / by])) as Cost
  return { replica: divided(replica, count * nodes.length), client: divided(client, count) }
}

/** With no faults, one client updates two fresh rows in each call: first one call at a time, then many at once. */
export function measureGrowth(members: number): Growth {
  const cluster = new Cluster({ seed: 1, members, timing: DEFAULT_TIMING })
  cluster.start()
  const user = cluster.addUser('alice')
  user.start()
  cluster.run(LOAD_AT_MS)
  let row = 0
  const update = (): Step => ['mix', ROWS + row++, 1]
  function commit(count: number): void {
    const calls = Array.from({ length: count }, () => user.transact([update(), update()], { timeoutMs: 100 }))
    const isFast = ({ result }: (typeof calls)[number]) =>
      result?.type === 'committed' && result.receipt.certificate.logged.length === 0
    cluster.demand(100, () => (calls.every(isFast) ? undefined : 'a call has not committed on the fast path'))
    // Its certificate then has a frame of its own.
    cluster.run(20)
  }
  const lone = costOf(cluster, LONE_CALLS, () => Array.from({ length: LONE_CALLS }, () => commit(1)))
  const batched = costOf(cluster, BATCH_CALLS, () => commit(BATCH_CALLS))
  const isSealed = () => cluster.nodes.every(({ replica }) => replica!.status().height === 1)
  const sealing = costOf(cluster, 1, () => cluster.demand(2000, () => (isSealed() ? undefined : 'it is not sealed')))
  return { members, lone, batched, sealing: sealing.replica }
}

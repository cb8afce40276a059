/** What the simulator's world otherwise lacks: uplinks that fill, and replicas that take time over their work. */
import type { Node } from '../actors/node.js'
import type { Cluster } from '../cluster.js'
import type { Host } from '../world/network.js'
import { Replica, type Executor } from '@psephos/protocol'

/** What the transport adds to each frame. */
const FRAME_BYTES = 90

/** All the host's links share one queue. Gives a count of what it has sent. */
export function narrowUplink({ timeline, network }: Cluster, host: Host, bitsPerSecond: number): { bytes: number } {
  const sent = { bytes: 0 }
  let freeUs = 0
  let isLeaving = false
  host.tamper = (frame, to) => {
    if (isLeaving) return [frame]
    const bytes = FRAME_BYTES + Buffer.byteLength(frame)
    sent.bytes += bytes
    freeUs = Math.max(freeUs, timeline.nowUs) + Math.ceil((bytes * 8e6) / bitsPerSecond)
    timeline.at(freeUs, () => {
      isLeaving = true
      network.send(host, to, frame)
      isLeaving = false
    })
    return []
  }
  return sent
}

/** The node does nothing else while it runs an intent, and its clock moves meanwhile. */
export function chargeForIntents({ timeline }: Cluster, { host, replica }: Node, costUs: number): void {
  const process = host.process!
  const { executor } = (Replica.inspect(replica!).reader as unknown as { needs: { executor: Executor } }).needs
  const { execute } = executor
  const monotonicUs = process.monotonicUs.bind(process)
  process.monotonicUs = () => monotonicUs() + Math.max(0, process.frozenUntilUs - timeline.nowUs)
  executor.execute = (...request) => {
    process.frozenUntilUs = Math.max(process.frozenUntilUs, timeline.nowUs) + costUs
    return execute(...request)
  }
}

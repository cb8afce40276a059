import type { Hex } from '@psephos/core'
import type { Cluster } from '../cluster.js'
import { Violation } from './violation.js'

export interface GrantedRead {
  topic: string
  body: string
  /** Why its grant does not cover it, if it does not. */
  flaw: string | undefined
  /** The replicas that answered with anything but an error. */
  answeredBy: Set<Hex>
}

/** No replica answers a read with a flaw. Each answers those with none, so it is the flaw that was turned away. */
export function checkGrantedReads(cluster: Cluster, reads: readonly GrantedRead[]): void {
  for (const { topic, body, flaw, answeredBy } of reads) {
    const [first] = answeredBy
    if (flaw && first)
      throw new Violation('authority', `${cluster.nameOf(first)} answered a read ${flaw}: ${topic} ${body}`)
  }
  const unanswered = reads.find(({ flaw, answeredBy }) => !flaw && answeredBy.size < cluster.nodes.length)
  if (unanswered)
    throw new Violation('progress', `a granted read is not answered: ${unanswered.topic} ${unanswered.body}`)
}

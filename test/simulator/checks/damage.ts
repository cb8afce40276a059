import { RowCheck, SECTIONS, type Fault } from '@psephos/protocol'
import type { Decay } from '../actors/decay.js'
import type { Cluster } from '../cluster.js'
import { Violation } from './violation.js'

export function faultOn(
  rows: ReadonlyMap<string, string>,
  sections: readonly Fault['section'][] = SECTIONS,
): Fault | undefined {
  const check = new RowCheck()
  for (const row of rows) check.add(...row)
  return check.faultIn(sections)
}

/** Every damaged disk is found out, with nobody reading the row. From then on its node is judged as correct. */
export function awaitRepairs(cluster: Cluster, decays: readonly Decay[], withinMs: number): void {
  for (const decay of decays) {
    for (let elapsedMs = 0; !decay.isSound; elapsedMs += 50) {
      if (elapsedMs > withinMs) throw new Violation('damage', `${decay.node.host.name} has not noticed its damage`)
      cluster.run(50)
    }
    decay.node.isByzantine = false
  }
}

/** Whatever crashes a disk has been through, its rows add up to its tally, or a real node would call it damaged. */
export function checkDisk({ correctNodes, jitter }: Cluster): void {
  const { host, drive } = jitter.pick(correctNodes)
  const fault = faultOn(drive.rows)
  if (fault) throw new Violation('damage', `on ${host.name}'s disk, ${fault.detail}`)
}

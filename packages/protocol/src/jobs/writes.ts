import type { Effects } from '@psephos/core'
import type { Cancel } from '../host.js'
import type { Replica } from '../replica/replica.js'

/** Tells of each key of a built-in contract that a commit writes, perhaps twice and out of order: read it afresh. */
export function watchBuiltInWrites(replica: Pick<Replica, 'watch'>, notice: (key: string) => void): Cancel {
  const look = ({ writes }: Effects): void => {
    for (const [key] of writes) if (key[0] === '_') notice(key)
  }
  return replica.watch((event) => {
    if (event.type === 'decided') for (const effects of event.record.bundle?.effects ?? []) look(effects)
    // A node that catches up sees blocks, and no decisions.
    else if (event.type === 'block') for (const { effects } of event.transactions) look(effects)
  })
}

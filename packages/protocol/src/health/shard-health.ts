import { isHome, isSpanning } from '@psephos/core'
import type { Context } from '../context.js'
import type { Recovery } from '../recovery/recovery.js'
import type { LinkedShards } from '../shards/linked-shards.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Attempts } from '../voting/attempts.js'
import type { ShardStatus } from './status.js'

/** In idle periods: how long after its window has closed an attempt counts as kept waiting. */
const PATIENCE_PERIODS = 2

export interface ShardNeeds extends Context {
  promises: Pick<Promises, 'closedUs'>
  time: Pick<ReplicaTime, 'nowUs'>
  shards: Pick<LinkedShards, 'name' | 'all' | 'sealedUsOf' | 'isSealing'>
  attempts: Pick<Attempts, 'windowsThrough' | 'inWindow'>
  recovery: Pick<Recovery, 'finisherOf'>
}

export function statusOfShards(needs: ShardNeeds): ShardStatus[] {
  const { shards, attempts, recovery, promises, peers, time, timing, clock } = needs
  const { all } = shards
  if (all.length === 0) return []
  const overdue = attempts
    .windowsThrough(promises.closedUs - PATIENCE_PERIODS * timing.idleMs * 1000)
    .flatMap((windowUs) => attempts.inWindow(windowUs))
    .filter(({ id }) => isSpanning(id) && recovery.finisherOf(id))
  return all.map((shard) => {
    const { name, network, isLinked, mayBeHome } = shard.link
    const { epoch, members } = shard.epochs.current
    return {
      name,
      genesisHash: network,
      isLinked,
      mayBeHome,
      epoch,
      members: members.length,
      connected: members.filter(({ key }) => peers.linkTo(key)).length,
      sealedUs: shards.sealedUsOf(shard),
      isHeard: shards.isSealing(shard, time.nowUs() ?? clock.nowUs()),
      waiting: overdue.filter(({ id }) => isHome(id, network)).length,
    }
  })
}

/** All that the simulator reads of a running replica's internals. The rest it learns from frames, disks and `status`. */
import type { Committee, Epochs, Hex } from '@psephos/core'
import { Replica, type AttemptRecord, type Counters, type Link, type Place } from '@psephos/protocol'
import { type Storage } from '@psephos/protocol/rows'
import type { Node } from './actors/node.js'
import type { Cluster } from './cluster.js'

export function epochsOf({ replica }: Node): Epochs {
  return replica!.ledger.archive.epochs
}

export function committeeOf(node: Node): Committee {
  return epochsOf(node).current
}

/** As a correct replica that is up has it. */
export function someCommittee({ correctNodes }: Cluster): Committee | undefined {
  const node = correctNodes.find(({ replica }) => replica)
  return node && committeeOf(node)
}

/** Its counters themselves, which move as it works. */
export function countersOf({ replica }: Node): Counters | undefined {
  return replica && Replica.inspect(replica).counters
}

export function placeOf({ replica }: Node, id: Hex): Place | undefined {
  return replica!.ledger.archive.placeOf(id)
}

export function storageOf({ replica }: Node): Storage {
  return Replica.inspect(replica!).storage
}

/** What it holds of each attempt above its seal. */
export function recordsOf({ replica }: Node): AttemptRecord[] {
  return [...replica!.ledger.attempts.all()].reverse()
}

/** Spares a link the limits on those that have not yet shown an enrolled key. */
export function recognise({ replica }: Node, link: Link): void {
  Replica.inspect(replica!).strangers.recognise(link)
}

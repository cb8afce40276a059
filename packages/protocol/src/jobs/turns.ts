import { hashHex, type Hex } from '@psephos/core'
import type { PeerStatus } from '../health/status.js'

/** How many nodes have their turn at a piece of work before this one. Those that it cannot reach lose theirs. */
export function placeInTurn(work: string, key: Hex, peers: readonly Pick<PeerStatus, 'key' | 'connected'>[]): number {
  const rankOf = (node: Hex): Hex => hashHex(`enactor ${work}${node}`)
  const own = rankOf(key)
  return peers.filter((peer) => peer.connected && rankOf(peer.key) < own).length
}

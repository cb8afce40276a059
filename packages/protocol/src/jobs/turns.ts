import { hashHex, type Hex } from '@psephos/core'
import type { PeerStatus } from '../health/status.js'

const SHIFT_MS = 600_000

/** All the jobs of one shift are one piece of work, so that they travel in one node's bundles. */
export function shiftAt(timeMs: number): string {
  return `jobs ${Math.floor(timeMs / SHIFT_MS)}`
}

/** How many nodes have their turn at a piece of work before this one. Those that it cannot reach lose theirs. */
export function placeInTurn(work: string, key: Hex, peers: readonly Pick<PeerStatus, 'key' | 'connected'>[]): number {
  const rankOf = (node: Hex): Hex => hashHex(`enactor ${work}${node}`)
  const own = rankOf(key)
  return peers.filter((peer) => peer.connected && rankOf(peer.key) < own).length
}

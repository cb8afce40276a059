/** What the holder of a key signs before the key may stand for anyone (docs/governance.md, "Users"). */
import type { Hex } from '../crypto/hash.js'

/**
 * Where a key is to be enrolled: on a network or, for a member's first officers, at the member with this node key.
 * They agree before their member has a network.
 */
export type Place = { genesisHash: Hex } | { nodeKey: Hex }

export const hashOfPlace = (place: Place): Hex => ('nodeKey' in place ? place.nodeKey : place.genesisHash)

/** It covers the key that the user's secrets are sealed to, so that whoever enrols it cannot put in their own. */
export function consentStatement(place: Place, user: string, encryptionKey?: Hex): string {
  const where = 'nodeKey' in place ? `node ${place.nodeKey}` : `network ${place.genesisHash}`
  return `psephos enrolment 1 ${where} ${user}${encryptionKey === undefined ? '' : ` secrets ${encryptionKey}`}`
}

export interface DescribedMember {
  name: string
  key: Hex
  addresses: readonly string[]
  officers: readonly { name: string; key: Hex }[]
  threshold: number
}

/** A node key agrees to stand for this very member, so that no one can pair it with other officers. */
export function memberStatement({ name, key, addresses, officers, threshold }: DescribedMember): string {
  const people = officers.map((officer) => [officer.name, officer.key])
  return `psephos member 1 ${JSON.stringify([name, key, addresses, people, threshold])}`
}

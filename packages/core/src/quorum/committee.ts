import type { Hex } from '../crypto/hash.js'
import { hex32, list, Malformed, mapped, record, text, type Infer } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { quorumsOf, type Quorums } from './quorums.js'

const memberCodec = record({
  name: text(64),
  /** The node key: it signs votes, and is the replica's libp2p identity. */
  key: hex32,
  /** Multiaddrs, without a peer id. */
  addresses: list(text(300), 8),
})
export type Member = Infer<typeof memberCodec>

export const membersCodec = mapped(
  list(memberCodec, LIMITS.members),
  (members) => {
    const distinct = new Set(members.flatMap(({ name, key }) => [`name ${name}`, `key ${key}`]))
    if (members.length === 0 || distinct.size !== 2 * members.length) {
      throw new Malformed('expected one or more members, each with a name and a node key of its own')
    }
    return members
  },
  (members) => members,
)

/** The members of one epoch. */
export class Committee {
  readonly quorums: Quorums
  readonly #byKey: Map<Hex, Member>

  constructor(
    readonly epoch: number,
    readonly members: readonly Member[],
  ) {
    this.quorums = quorumsOf(members.length)
    this.#byKey = new Map(members.map((member) => [member.key, member]))
  }

  memberOf(key: Hex | undefined): Member | undefined {
    return key === undefined ? undefined : this.#byKey.get(key)
  }
}

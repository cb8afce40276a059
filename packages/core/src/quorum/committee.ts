import { hash, type Hash, type Hex } from '../crypto/hash.js'
import {
  encode,
  hex32,
  integer,
  list,
  literal,
  Malformed,
  mapped,
  record,
  text,
  type Codec,
  type Infer,
} from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { mayState, quorumsOf, unstatedFaults, type Faults, type Quorums } from './quorums.js'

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

export const faultsCodec: Codec<Faults> = record({ f: integer, t: integer })

/** An epoch's members, and what they tolerate. An epoch of 0.1.0 does not say. */
export interface Membership {
  members: readonly Member[]
  faults?: Faults | undefined
}

/** @throws Malformed */
export function checkFaults<M extends Membership>(membership: M): M {
  const { members, faults } = membership
  if (!faults || mayState(members.length, faults)) return membership
  throw new Malformed(`expected faults that ${members.length} members can tolerate`)
}

const statedCodec = record({ format: literal(2), members: membersCodec, faults: faultsCodec })

/** The value of the epoch key. Format 1 is the bare list of members. */
export const membershipCodec: Codec<Membership> = {
  write: ({ members, faults }) =>
    faults ? statedCodec.write({ format: 2, members, faults }, undefined) : membersCodec.write(members, undefined),
  read: (json) =>
    Array.isArray(json) && typeof json[0] === 'number'
      ? checkFaults(statedCodec.read(json, undefined))
      : { members: membersCodec.read(json, undefined) },
}

/** The members of one epoch. */
export class Committee {
  /** For people to read. Every threshold is in `quorums`. */
  readonly faults: Faults
  readonly quorums: Quorums
  readonly #byKey: Map<Hex, Member>
  #hash: Hash | undefined

  constructor(
    readonly epoch: number,
    readonly members: readonly Member[],
    readonly statedFaults?: Faults,
  ) {
    this.faults = statedFaults ?? unstatedFaults(members.length)
    this.quorums = quorumsOf(members.length, this.faults)
    this.#byKey = new Map(members.map((member) => [member.key, member]))
  }

  /** All that its votes are checked by. */
  get roster(): Membership {
    return { members: this.members.map((member) => ({ ...member, addresses: [] })), faults: this.statedFaults }
  }

  get hash(): Hash {
    return (this.#hash ??= hash(`committee ${encode(membershipCodec, this.roster)}`))
  }

  memberOf(key: Hex | undefined): Member | undefined {
    return key === undefined ? undefined : this.#byKey.get(key)
  }
}

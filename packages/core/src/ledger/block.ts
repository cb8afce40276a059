import { hash, hashHex, type Hash, type Hex } from '../crypto/hash.js'
import { encode, hash32, hex32, integer, list, nullable, optional, record, type Infer } from '../encoding/codec.js'
import { LIMITS } from '../limits.js'
import { faultsCodec, membersCodec, type Committee } from '../quorum/committee.js'
import { areFromDistinctMembers } from '../quorum/tally.js'
import type { Verifier } from '../signing/batch.js'
import { signed } from '../signing/envelope.js'
import type { AttemptId } from './attempt-id.js'

export const headerCodec = record({
  /** From 1. Height 0 is the genesis, whose hash is the network id. */
  height: integer,
  previous: hex32,
  epoch: integer,
  /** The end of its window. */
  throughUs: integer,
  /** How many transactions it holds. */
  size: integer,
  /** The Merkle root of their `hashEntry` leaves, in timestamp order. */
  root: hash32,
  /** In the last block of an epoch, the committee of the next. */
  nextMembers: nullable(membersCodec),
  /** What that committee tolerates, if the change says. */
  nextFaults: optional(faultsCodec),
})
export type Header = Infer<typeof headerCodec>

export function hashHeader(header: Header): Hex {
  return hashHex(`header ${encode(headerCodec, header)}`)
}

export function hashEntry(attempt: AttemptId, transactionId: Hex, digest: Hash): Hash {
  return hash(`entry ${attempt}${transactionId}${digest}`)
}

export const sealCodec = list(signed('seal'), LIMITS.members)
export type Seal = Infer<typeof sealCodec>

/** Through `throughUs`, the last block is `head`, at `height`. */
export interface Watermark {
  height: number
  head: Hex
  throughUs: number
}

/**
 * What a seal proves, if anything. A member that signs for a head through some time vouches for every earlier time
 * since that block too, so signers need not agree on the time: the seal holds through the earliest.
 */
export function checkSeal(seal: Seal, committee: Committee, verifier: Verifier): Watermark | undefined {
  if (seal.length < committee.quorums.live) return undefined
  const { height, head } = seal[0]!.statement
  const matching = seal.every(({ statement }) => statement.height === height && statement.head === head)
  if (!matching || !areFromDistinctMembers(seal, committee, verifier)) return undefined
  return { height, head, throughUs: Math.min(...seal.map(({ statement }) => statement.throughUs)) }
}

export const sealedHeaderCodec = record({ header: headerCodec, seal: sealCodec })
export type SealedHeader = Infer<typeof sealedHeaderCodec>

export function isSealedBy({ header, seal }: SealedHeader, committee: Committee, verifier: Verifier): boolean {
  return header.epoch === committee.epoch && checkSeal(seal, committee, verifier)?.head === hashHeader(header)
}

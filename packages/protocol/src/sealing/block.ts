import {
  decode,
  hashEntry,
  membershipCodec,
  MerkleTree,
  transactionsOf,
  type Bundle,
  type Effects,
  type Header,
  type Hex,
  type Transaction,
  type Watermark,
} from '@psephos/core'
import { EPOCH_KEY } from '../storage/layout.js'

export function treeOf(transactions: readonly Transaction[]): MerkleTree {
  return MerkleTree.of(
    transactions.map(({ id, certificate }) => hashEntry(certificate.attempt, id, certificate.digest!)),
  )
}

export type NextEpoch = Pick<Header, 'nextMembers' | 'nextFaults'>

/** What a header says of the next epoch, if its block ends with these effects. */
export function nextEpochAfter({ writes }: Effects): NextEpoch {
  const change = writes.find(([key]) => key === EPOCH_KEY)
  const next = change && decode(membershipCodec, change[2])
  return { nextMembers: next?.members ?? null, nextFaults: next?.faults }
}

/** The header of the block that holds these committed attempts, in timestamp order, after `previous`. */
export function headerOf(
  network: Hex,
  previous: Pick<Watermark, 'height' | 'head'>,
  epoch: number,
  throughUs: number,
  bundles: readonly Bundle[],
): Header {
  const transactions = transactionsOf(network, bundles)
  return {
    height: previous.height + 1,
    previous: previous.head,
    epoch,
    throughUs,
    size: transactions.length,
    root: treeOf(transactions).root,
    // Nothing commits after a change of membership, so only the last transaction can be one.
    ...nextEpochAfter(transactions.at(-1)!.effects),
  }
}

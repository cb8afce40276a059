import {
  decode,
  hashEntry,
  membersCodec,
  MerkleTree,
  transactionsOf,
  type Bundle,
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

/** The header of the block that holds these committed attempts, in timestamp order, after `previous`. */
export function headerOf(
  network: Hex,
  previous: Pick<Watermark, 'height' | 'head'>,
  epoch: number,
  throughUs: number,
  bundles: readonly Bundle[],
): Header {
  const transactions = transactionsOf(network, bundles)
  // Nothing commits after a change of membership, so only the last transaction can be one.
  const change = transactions.at(-1)!.effects.writes.find(([key]) => key === EPOCH_KEY)
  return {
    height: previous.height + 1,
    previous: previous.head,
    epoch,
    throughUs,
    size: transactions.length,
    root: treeOf(transactions).root,
    nextMembers: change ? decode(membersCodec, change[2]) : null,
  }
}

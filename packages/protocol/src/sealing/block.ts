import {
  decode,
  hashEntry,
  membersCodec,
  MerkleTree,
  transactionIdOf,
  type Header,
  type Hex,
  type Transaction,
  type Watermark,
} from '@psephos/core'
import { EPOCH_KEY } from '../storage/layout.js'

export function treeOf(network: Hex, transactions: readonly Transaction[]): MerkleTree {
  return MerkleTree.of(
    transactions.map(({ attempt, certificate }) =>
      hashEntry(certificate.attempt, transactionIdOf(network, attempt), certificate.digest!),
    ),
  )
}

/** The header of the block that holds these committed transactions, in timestamp order, after `previous`. */
export function headerOf(
  network: Hex,
  previous: Pick<Watermark, 'height' | 'head'>,
  epoch: number,
  throughUs: number,
  transactions: readonly Transaction[],
): Header {
  // Nothing commits after a change of membership, so only the last transaction can be one.
  const change = transactions.at(-1)!.effects.writes.find(([key]) => key === EPOCH_KEY)
  return {
    height: previous.height + 1,
    previous: previous.head,
    epoch,
    throughUs,
    size: transactions.length,
    root: treeOf(network, transactions).root,
    nextMembers: change ? decode(membersCodec, change[2]) : null,
  }
}

import {
  decode,
  hashEntry,
  idAfter,
  membersCodec,
  MerkleTree,
  transactionIdOf,
  type Header,
  type Hex,
  type Seal,
  type SealedHeader,
  type Transaction,
  type Watermark,
} from '@psephos/core'
import type { Parts } from '../replica/parts.js'
import { versionOf } from '../state/entry.js'
import type { Place } from '../storage/archive.js'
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

/** Folds what is sealed into the disk, in one batch, and frees all that lies below it. */
export class Ledger {
  constructor(private readonly parts: Parts) {}

  /** A committed transaction, and its place once it is sealed. */
  find(id: Hex): { transaction: Transaction; place: Place | undefined } | undefined {
    const { attempts, archive } = this.parts
    const place = archive.placeOf(id)
    const transaction = place
      ? archive.transactionAt(place)
      : attempts.ofTransaction(id).find((record) => record.transaction)?.transaction
    return transaction && { transaction, place }
  }

  adoptBlock(block: SealedHeader, transactions: readonly Transaction[]): void {
    const { archive, tail, attempts, counters } = this.parts
    const { height, nextMembers } = block.header
    const writers = transactions.map(({ effects, certificate: { attempt, digest } }) => {
      const record = attempts.get(attempt)
      const version = record?.writer?.committed ? record.writer.version : versionOf(attempt, digest!)
      if (record) attempts.forget(record)
      return { writes: effects.writes, version }
    })
    this.parts.snapshots.reach(block.header.throughUs - 1)
    tail.sealed.fold(height, writers)
    archive.append(block, transactions)
    counters.transactionsSealed += transactions.length
    this.parts.emit({ type: 'block', block, transactions })
    this.#free(archive.sealed.throughUs)
    if (nextMembers) this.#beginEpoch()
    this.#announce(transactions)
  }

  /** A seal on the head that is already here. */
  adoptSeal(watermark: Watermark, seal: Seal): void {
    const { archive, timing } = this.parts
    // The earliest time in a seal may be a Byzantine member's, and watermarks must stay on the grid.
    const throughUs = watermark.throughUs - (watermark.throughUs % (timing.windowMs * 1000))
    if (watermark.head !== archive.sealed.head || throughUs <= archive.sealed.throughUs) return
    archive.advance({ ...watermark, throughUs }, seal)
    this.#free(throughUs)
    this.#announce([])
  }

  #announce(transactions: readonly Transaction[]): void {
    const { archive, sealer, readiness, conditions } = this.parts
    conditions.sealed(archive.sealed.throughUs, transactions)
    sealer.sealed(archive.sealed)
    this.parts.snapshots.reach(archive.sealed.throughUs)
    this.parts.stateHashes.sealed()
    if (readiness.isLost) readiness.review()
    this.parts.emit({ type: 'sealed', throughUs: archive.sealed.throughUs })
  }

  /** What is left below a seal is dropped. */
  #free(throughUs: number): void {
    const { attempts, journal, closer, recovery, counters } = this.parts
    for (const windowUs of attempts.windowsThrough(throughUs)) {
      for (const record of attempts.inWindow(windowUs)) {
        if (record.certificate?.digest || record.writer?.committed)
          throw new Error(`attempt ${record.id} committed, but the ledger was sealed without it`)
        if (record.writer) counters.dropped++
        attempts.forget(record)
        this.parts.emit({ type: 'discarded', record })
      }
    }
    recovery.endThrough(idAfter(throughUs))
    journal.flush()
    journal.free(throughUs)
    closer.forget(throughUs)
  }

  /** No attempt of the old epoch above its last block can commit, and this replica never signs under it again. */
  #beginEpoch(): void {
    const { committee, sealer, time, readiness, closer, log, key } = this.parts
    this.#free(Number.MAX_SAFE_INTEGER)
    sealer.beginEpoch()
    time.recount()
    readiness.review()
    for (const member of committee.members) {
      const link = member.key !== key && this.parts.linkTo(member.key)
      if (link) closer.introduce(link)
    }
    log.info({ epoch: committee.epoch, members: committee.members.map(({ name }) => name) }, 'a new epoch has begun')
    this.parts.emit({ type: 'epoch', committee })
  }
}

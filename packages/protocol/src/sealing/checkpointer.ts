import { idAfter, transactionsOf, type Bundle, type Seal, type SealedHeader, type Watermark } from '@psephos/core'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Journal } from '../storage/journal.js'
import type { SealedState } from '../state/sealed-state.js'
import type { Attempts } from '../voting/attempts.js'
import type { ConditionalVotes } from '../voting/conditional-votes.js'
import type { DecisionLog } from '../recovery/decision-log.js'
import type { Recovery } from '../recovery/recovery.js'
import type { AttemptRecord } from '../voting/record.js'
import type { SealingEvent } from './events.js'

interface Needs extends Context {
  archive: Pick<Archive, 'append' | 'sealed' | 'advance'>
  journal: Pick<Journal, 'flush' | 'free'>
  sealedState: Pick<SealedState, 'fold'>
  attempts: Pick<Attempts, 'get' | 'windowsThrough' | 'inWindow' | 'forget'>
  conditionalVotes: Pick<ConditionalVotes, 'sealed' | 'end'>
  decisionLog: Pick<DecisionLog, 'forget'>
  recovery: Pick<Recovery, 'endThrough'>
  emit(event: SealingEvent): void
}

/** Folds what is sealed into the disk, in one batch, and frees all that lies below it. */
export class Checkpointer {
  constructor(private readonly needs: Needs) {}

  adoptBlock(block: SealedHeader, bundles: readonly Bundle[]): void {
    const { archive, sealedState, attempts, peers, verifier, counters, emit } = this.needs
    const { height, throughUs, size, nextMembers } = block.header
    for (const { certificate } of bundles) {
      const record = attempts.get(certificate.attempt)
      if (record) this.#forget(record)
    }
    emit({ type: 'folding', throughUs })
    sealedState.fold(height, bundles)
    archive.append(block, bundles)
    counters.transactionsSealed += size
    emit({ type: 'block', block, transactions: transactionsOf(verifier.network, bundles) })
    // No attempt of an epoch above its last block can commit, and this replica never signs under it again.
    this.#free(nextMembers ? Number.MAX_SAFE_INTEGER : throughUs)
    if (nextMembers) emit({ type: 'epoch', committee: peers.committee })
    this.#announce(throughUs, bundles)
  }

  /** A seal on the head that is already here. */
  adoptSeal(watermark: Watermark, seal: Seal): void {
    const { archive, timing } = this.needs
    // The earliest time in a seal may be a Byzantine member's, and watermarks must stay on the grid.
    const throughUs = watermark.throughUs - (watermark.throughUs % (timing.windowMs * 1000))
    if (watermark.head !== archive.sealed.head || throughUs <= archive.sealed.throughUs) return
    archive.advance({ ...watermark, throughUs }, seal)
    this.#free(throughUs)
    this.#announce(throughUs, [])
  }

  #announce(throughUs: number, bundles: readonly Bundle[]): void {
    this.needs.conditionalVotes.sealed(throughUs, bundles)
    this.needs.emit({ type: 'sealed', throughUs })
  }

  /** What is left below a seal is dropped. */
  #free(throughUs: number): void {
    const { attempts, journal, recovery, decisionLog, counters, emit } = this.needs
    for (const windowUs of attempts.windowsThrough(throughUs)) {
      for (const record of attempts.inWindow(windowUs)) {
        if (record.certificate?.digest || record.writer?.committed)
          throw new Error(`attempt ${record.id} committed, but the ledger was sealed without it`)
        if (record.writer) counters.dropped += record.size
        this.#forget(record)
        emit({ type: 'discarded', record })
      }
    }
    recovery.endThrough(idAfter(throughUs))
    decisionLog.forget(throughUs)
    journal.flush()
    journal.free(throughUs)
  }

  #forget(record: AttemptRecord): void {
    this.needs.conditionalVotes.end(record)
    this.needs.attempts.forget(record)
  }
}

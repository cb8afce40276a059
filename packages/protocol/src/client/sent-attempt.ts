import {
  attemptIdOf,
  checkReceipt,
  digestOf,
  isCertificateValid,
  isSignedByMember,
  type Attempt,
  type AttemptId,
  type Certificate,
  type CommitReceipt,
  type Committee,
  type Hex,
  type Intent,
  type Opening,
  type Signed,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import { Finisher } from '../recovery/finisher.js'
import type { MessageOf } from '../wire/messages.js'
import { Helping } from './helping.js'
import type { Listener, Reply, ClientContext } from './context.js'
import { explainAbort, isConflict, type AbortCause } from './abort-cause.js'

/** The transaction that an attempt is of. On any news but a refusal, it must `land` it. */
export interface AttemptOwner {
  readonly id: Hex
  readonly intent: Intent
  readonly byCaller: Signed<'intent'> | null
  onCommitted(receipt: CommitReceipt): void
  onAborted(sent: SentAttempt, cause: AbortCause, certificate: Certificate): void
  /** Its time is sealed, or its epoch has ended, without it. */
  onLapsed(): void
  onRefused(refusal: MessageOf<'refused'>): void
}

/** One attempt, from when it is sent until there is proof of how it ended. */
export class SentAttempt implements Listener {
  readonly committee: Committee
  readonly startedUs: number
  readonly finisher: Finisher
  readonly #id: AttemptId
  readonly #attempt: Attempt
  /** Unchecked, by sender. */
  readonly #openings = new Map<Hex, Opening>()
  /** Of the transaction whose marker it met. Unchecked, by sender. */
  #receipts: Map<Hex, CommitReceipt> | undefined
  #absent: Set<Hex> | undefined
  /** It has committed, and its outcome has yet to come. */
  #committed = false
  /** The members that said it is held, each of whom may name one attempt to help with. */
  #held: Set<Hex> | undefined
  #cancelTimer: Cancel | undefined
  #cancelBelief: Cancel | undefined

  constructor(
    private readonly context: ClientContext,
    private readonly owner: AttemptOwner,
    timeUs: number,
    patienceMs: number,
  ) {
    const committee = (this.committee = context.epochs.current)
    const id = (this.#id = attemptIdOf(owner.id, committee.epoch, timeUs))
    const byDriver = context.sign({ type: 'attempt', attempt: id })
    this.#attempt = { intent: owner.intent, epoch: committee.epoch, timeUs, byCaller: owner.byCaller, byDriver }
    this.startedUs = context.clock.monotonicUs()
    context.listeners.set(id, this)
    this.finisher = new Finisher(context, {
      attempt: id,
      committee,
      request: { type: 'attempt', attempt: this.#attempt },
      resendMs: 2 * context.genesis.timing.takeoverMs,
      patienceMs,
      authorize: ({ digest }) => context.sign({ type: 'decide', attempt: id, digest }),
      done: (certificate) => {
        context.broadcast({ type: 'decided', certificate })
        if (certificate.votes.some(isConflict)) context.pacing.conflicted(this.startedUs)
        this.#decided(certificate)
      },
    })
  }

  /** Whether it has had to wait for another attempt. */
  get isHeld(): boolean {
    return this.#held !== undefined
  }

  receive(message: Reply, from: Hex): void {
    const { context, owner } = this
    switch (message.type) {
      case 'vote':
        if (message.opening) this.#openings.set(from, message.opening)
        context.onPrompt(from)
        return this.finisher.addVote(message.vote)
      case 'logged':
        return this.finisher.addEntry(message.logged)
      case 'decided':
        if (isCertificateValid(message.certificate, this.committee, context.verifier))
          this.#decided(message.certificate)
        return
      case 'receipt':
        if (message.receipt.intent.nonce !== owner.intent.nonce)
          (this.#receipts ??= new Map()).set(from, message.receipt)
        else if (checkReceipt(message.receipt, context.epochs) === owner.id) owner.onCommitted(message.receipt)
        return
      case 'absent':
        return this.#addAbsent(message.absent)
      case 'held':
        if (!this.#held?.has(from)) this.#helpLater(message.by)
        return void (this.#held ??= new Set()).add(from)
      case 'refused':
        return owner.onRefused(message)
    }
  }

  /** Nothing after an epoch's last block commits under it. What came before is sealed, and replicas will say how. */
  onEpoch(): void {
    const { timeUs, epoch } = this.#attempt
    this.#cancelBelief?.()
    if (timeUs > this.context.epochs.changes[epoch]!.header.throughUs) this.owner.onLapsed()
    else this.#askAgain()
  }

  /** A valid receipt of that earlier transaction, if a member has sent one. */
  receiptOf(id: Hex): CommitReceipt | undefined {
    return [...(this.#receipts?.values() ?? [])].find((one) => checkReceipt(one, this.context.epochs) === id)
  }

  land(): void {
    this.#cancelBelief?.()
    this.#cancelTimer?.()
    this.finisher.stop()
    this.context.listeners.delete(this.#id)
    this.context.release(this.startedUs)
  }

  /** The replicas' turns come first, and as a rule one of them does the work. */
  #helpLater(other: AttemptId): void {
    const { context } = this
    context.clock.after(2 * context.genesis.timing.takeoverMs, () => {
      if (context.listeners.get(this.#id) === this && !context.listeners.has(other)) new Helping(context, other)
    })
  }

  #decided(certificate: Certificate): void {
    if (certificate.digest === null) {
      // A committee that has left office is no longer believed: its successor says what the ledger holds.
      if (this.committee === this.context.epochs.current) this.#aborted(certificate)
      return
    }
    const { intent, epoch } = this.#attempt
    for (const opening of this.#openings.values()) {
      if (digestOf(opening) !== certificate.digest) continue
      return this.owner.onCommitted({ intent, epoch, opening, certificate })
    }
    if (!this.#committed) this.#askAgain()
    this.#committed = true
  }

  #aborted(certificate: Certificate): void {
    // Whoever formed the certificate may have left votes out of it.
    const own = this.finisher.votes
    const votes = [
      ...own,
      ...certificate.votes.filter((vote) => !own.some(({ signature }) => signature.signer === vote.signature.signer)),
    ]
    this.#believe(Math.max(votes.length, certificate.logged.length), () =>
      this.owner.onAborted(this, explainAbort(votes, this.committee), certificate),
    )
  }

  /** Fewer than n-f signers could all be keys that have been retired. */
  #believe(signers: number, action: () => void): void {
    const { rollCall, epochs } = this.context
    this.#cancelBelief?.()
    if (signers >= epochs.current.quorums.live || rollCall.covers(this.startedUs)) action()
    else this.#cancelBelief = rollCall.await(this.startedUs, action)
  }

  #addAbsent(absent: Signed<'absent'>): void {
    const { epochs, verifier } = this.context
    const { id, throughUs } = absent.statement
    if (id !== this.owner.id || throughUs < this.#attempt.timeUs) return
    if (!isSignedByMember(absent, epochs.current, verifier)) return
    const { size } = (this.#absent ??= new Set()).add(absent.signature.signer)
    if (size >= epochs.current.quorums.oneCorrect) this.#believe(size, () => this.owner.onLapsed())
  }

  /** Votes no longer matter: a replica that has the attempt decided or sealed answers with the receipt, or its absence. */
  #askAgain(): void {
    this.finisher.stop()
    this.#cancelTimer?.()
    this.#absent = undefined
    this.context.broadcast({ type: 'attempt', attempt: this.#attempt })
    this.#cancelTimer = this.context.clock.after(this.context.genesis.timing.takeoverMs, () => this.#askAgain())
  }
}

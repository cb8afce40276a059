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
import type { Listener, Reply, Session } from './session.js'
import { explainAbort, isConflict, type Verdict } from './verdict.js'

/** The transaction that an attempt is of. On any news but a refusal, it must `land` the flight. */
export interface FlightOwner {
  readonly id: Hex
  readonly intent: Intent
  readonly byCaller: Signed<'intent'> | null
  onCommitted(receipt: CommitReceipt): void
  onAborted(flight: Flight, verdict: Verdict, certificate: Certificate): void
  /** Its time is sealed, or its epoch has ended, without it. */
  onLapsed(): void
  onRefused(refusal: MessageOf<'refused'>): void
}

/** One attempt, from when it is sent until there is proof of how it ended. */
export class Flight implements Listener {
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
    private readonly session: Session,
    private readonly owner: FlightOwner,
    timeUs: number,
    patienceMs: number,
  ) {
    const committee = (this.committee = session.epochs.current)
    const id = (this.#id = attemptIdOf(owner.id, committee.epoch, timeUs))
    const byDriver = session.sign({ type: 'attempt', attempt: id })
    this.#attempt = { intent: owner.intent, epoch: committee.epoch, timeUs, byCaller: owner.byCaller, byDriver }
    this.startedUs = session.clock.monotonicUs()
    session.listeners.set(id, this)
    this.finisher = new Finisher(session, {
      attempt: id,
      committee,
      request: { type: 'attempt', attempt: this.#attempt },
      resendMs: 2 * session.genesis.timing.takeoverMs,
      patienceMs,
      authorize: ({ digest }) => session.sign({ type: 'decide', attempt: id, digest }),
      done: (certificate) => {
        session.broadcast({ type: 'decided', certificate })
        if (certificate.votes.some(isConflict)) session.pacing.conflicted(this.startedUs)
        this.#decided(certificate)
      },
    })
  }

  /** Whether it has had to wait for another attempt. */
  get isHeld(): boolean {
    return this.#held !== undefined
  }

  receive(message: Reply, from: Hex): void {
    const { session, owner } = this
    switch (message.type) {
      case 'vote':
        if (message.opening) this.#openings.set(from, message.opening)
        session.onPrompt(from)
        return this.finisher.addVote(message.vote)
      case 'logged':
        return this.finisher.addEntry(message.logged)
      case 'decided':
        if (isCertificateValid(message.certificate, this.committee, session.verifier))
          this.#decided(message.certificate)
        return
      case 'receipt':
        if (message.receipt.intent.nonce !== owner.intent.nonce)
          (this.#receipts ??= new Map()).set(from, message.receipt)
        else if (checkReceipt(message.receipt, session.epochs) === owner.id) owner.onCommitted(message.receipt)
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
    if (timeUs > this.session.epochs.changes[epoch]!.header.throughUs) this.owner.onLapsed()
    else this.#askAgain()
  }

  /** A valid receipt of that earlier transaction, if a member has sent one. */
  receiptOf(id: Hex): CommitReceipt | undefined {
    return [...(this.#receipts?.values() ?? [])].find((one) => checkReceipt(one, this.session.epochs) === id)
  }

  land(): void {
    this.#cancelBelief?.()
    this.#cancelTimer?.()
    this.finisher.stop()
    this.session.listeners.delete(this.#id)
    this.session.release(this.startedUs)
  }

  /** The replicas' turns come first, and as a rule one of them does the work. */
  #helpLater(other: AttemptId): void {
    const { session } = this
    session.clock.after(2 * session.genesis.timing.takeoverMs, () => {
      if (session.listeners.get(this.#id) === this && !session.listeners.has(other)) new Helping(session, other)
    })
  }

  #decided(certificate: Certificate): void {
    if (certificate.digest === null) {
      // A committee that has left office is no longer believed: its successor says what the ledger holds.
      if (this.committee === this.session.epochs.current) this.#aborted(certificate)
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
    const { rollCall, epochs } = this.session
    this.#cancelBelief?.()
    if (signers >= epochs.current.quorums.live || rollCall.covers(this.startedUs)) action()
    else this.#cancelBelief = rollCall.await(this.startedUs, action)
  }

  #addAbsent(absent: Signed<'absent'>): void {
    const { epochs, verifier } = this.session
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
    this.session.broadcast({ type: 'attempt', attempt: this.#attempt })
    this.#cancelTimer = this.session.clock.after(this.session.genesis.timing.takeoverMs, () => this.#askAgain())
  }
}

import {
  attemptIdOf,
  checkReceipt,
  digestOf,
  hashIdempotencyKey,
  hashIntent,
  isCertificateValid,
  isSignedByMember,
  timeOf,
  toText,
  type Attempt,
  type AttemptId,
  type Call,
  type Certificate,
  type CommitReceipt,
  type Committee,
  type Hex,
  type Intent,
  type Member,
  type Opening,
  type Signed,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import { Finisher } from '../recovery/finisher.js'
import type { MessageOf } from '../wire/messages.js'
import { Helping } from './helping.js'
import type { Listener, Operation, Reply, Session } from './session.js'
import type { TransactRequest, TransactResult } from './transact.js'
import { explainAbort, isConflict, type Verdict } from './verdict.js'

const RECEIPT_TRIES = 8

interface Flight {
  id: AttemptId
  attempt: Attempt
  committee: Committee
  startedUs: number
  /** Unchecked, by sender. */
  openings: Map<Hex, Opening>
  /** Of the transaction whose marker it met. Unchecked, by sender. */
  receipts: Map<Hex, CommitReceipt> | undefined
  absent: Set<Hex> | undefined
  /** It has committed, and its outcome has yet to come. */
  committed: boolean
  /** The members that said it is held, each of whom may name one attempt to help with. */
  held: Set<Hex> | undefined
}

/** One intent, from its signature to its end: one attempt at a time, each decided before the next is made. */
export class Submission implements Listener, Operation {
  readonly id: Hex
  finisher: Finisher | undefined
  readonly #intent: Intent
  #byCaller: Signed<'intent'> | null = null
  #flight: Flight | undefined
  #attempts = 0
  #overtaken = 0
  /** The transaction that f+1 members say has this one's marker, while none has shown its receipt. */
  #earlier: { id: Hex; tries: number } | undefined
  #lastAbort: Extract<Verdict, { type: 'retry' }> | undefined
  #silentSinceUs: number | undefined
  #refusal: MessageOf<'refused'> | undefined
  #cancelDeadline: Cancel
  #cancelTimer: Cancel | undefined
  #expired = false
  #ended = false
  /** A commit that ran ahead, waiting for its time to pass. */
  #result: TransactResult | undefined

  constructor(
    private readonly session: Session,
    private readonly request: TransactRequest,
    private readonly done: (result: TransactResult) => void,
  ) {
    const { signer, calls, idempotencyKey, timeoutMs } = request
    this.#intent = {
      caller: session.signing.keyOf(signer),
      driver: session.key,
      nonce: toText(session.random(16), 'base64url'),
      idempotency: idempotencyKey === undefined ? null : hashIdempotencyKey(idempotencyKey),
      deadlineUs: session.time.nowUs() + Math.ceil(timeoutMs * 1000),
      calls,
    }
    this.id = hashIntent(session.verifier.network, this.#intent)
    session.operations.add(this)
    this.#cancelDeadline = session.clock.after(timeoutMs, () => this.#expire())
    if (this.#intent.caller === session.key) this.#queue(0)
    else {
      session.signing.request(signer, { type: 'intent', id: this.id }, (result) => {
        if ('error' in result) return this.#end({ type: 'signer-failed', error: result.error })
        this.#byCaller = result.signed
        this.#queue(0)
      })
    }
  }

  get deadlineUs(): number {
    return this.#intent.deadlineUs
  }

  abandon(): void {
    if (this.#result) this.#end(this.#result)
    else if (this.#attempts === 0) this.#end({ type: 'unavailable' })
    else if (this.#flight) this.#end({ type: 'unknown', refusal: this.#refusal })
    else if (this.#earlier) this.#end({ type: 'forgotten', id: this.#earlier.id })
    else if (this.#lastAbort?.silent.length) this.#end({ type: 'policy-unavailable', members: this.#lastAbort.silent })
    // Every attempt has aborted, and only this driver can make another.
    else this.#end({ type: 'dropped', contendedKey: this.#lastAbort?.contendedKey, refusal: this.#refusal })
  }

  receive(message: Reply, from: Hex): void {
    const { session } = this
    const flight = this.#flight!
    switch (message.type) {
      case 'vote':
        if (message.opening) flight.openings.set(from, message.opening)
        session.onPrompt(from)
        return this.finisher?.addVote(message.vote)
      case 'logged':
        return this.finisher?.addEntry(message.logged)
      case 'decided':
        if (isCertificateValid(message.certificate, flight.committee, session.verifier))
          this.#decided(message.certificate)
        return
      case 'receipt':
        if (message.receipt.intent.nonce !== this.#intent.nonce)
          (flight.receipts ??= new Map()).set(from, message.receipt)
        else if (checkReceipt(message.receipt, session.epochs) === this.id) this.#commit(this.id, message.receipt)
        return
      case 'absent':
        return this.#addAbsent(flight, message.absent)
      case 'held':
        if (!flight.held?.has(from) && !session.listeners.has(message.by)) new Helping(session, message.by)
        return void (flight.held ??= new Set()).add(from)
      case 'refused':
        this.#refusal = message
    }
  }

  /** Nothing after an epoch's last block commits under it. What came before is sealed, and replicas will say how. */
  onEpoch(): void {
    const flight = this.#flight!
    if (flight.attempt.timeUs > this.session.epochs.changes[flight.attempt.epoch]!.header.throughUs) this.#retry(0)
    else this.#askAgain(flight)
  }

  #queue(leadUs: number): void {
    this.session.acquire(() => {
      const { time, pacing, allowances } = this.session
      const nowUs = time.nextUs()
      const { deadlineUs, caller } = this.#intent
      if (this.#ended || nowUs > deadlineUs) return this.session.release()
      const retryAfterMs = this.#attempts === 0 ? allowances.take('transactions', caller) : 0
      if (retryAfterMs === 0) return this.#attempt(Math.min(nowUs + Math.max(leadUs, pacing.leadUs()), deadlineUs))
      this.session.release()
      this.#end({ type: 'rate-limited', retryAfterMs })
    })
  }

  #attempt(timeUs: number): void {
    const { session } = this
    const committee = session.epochs.current
    const { takeoverMs } = session.genesis.timing
    const id = attemptIdOf(this.id, committee.epoch, timeUs)
    const byDriver = session.sign({ type: 'attempt', attempt: id })
    const attempt = { intent: this.#intent, epoch: committee.epoch, timeUs, byCaller: this.#byCaller, byDriver }
    const startedUs = session.clock.monotonicUs()
    this.#flight = {
      id,
      attempt,
      committee,
      startedUs,
      openings: new Map(),
      receipts: undefined,
      absent: undefined,
      committed: false,
      held: undefined,
    }
    session.listeners.set(id, this)
    this.finisher = new Finisher(session, {
      attempt: id,
      committee,
      request: { type: 'attempt', attempt },
      resendMs: 2 * takeoverMs,
      // A rule may need a member that is slower than the rest.
      patienceMs: (takeoverMs / 4) * (this.#lastAbort?.silent.length ? 2 ** Math.min(this.#attempts, 3) : 1),
      authorize: ({ digest }) => session.sign({ type: 'decide', attempt: id, digest }),
      done: (certificate) => {
        session.broadcast({ type: 'decided', certificate })
        if (certificate.votes.some(isConflict)) session.pacing.conflicted(startedUs)
        this.#decided(certificate)
      },
    })
    if (this.#attempts++ === 0) this.request.onSent?.()
  }

  #decided(certificate: Certificate): void {
    const flight = this.#flight!
    if (certificate.digest === null) return this.#aborted(flight, certificate)
    for (const opening of flight.openings.values()) {
      if (digestOf(opening) !== certificate.digest) continue
      return this.#commit(this.id, { intent: this.#intent, epoch: flight.attempt.epoch, opening, certificate })
    }
    if (!flight.committed) this.#askAgain(flight)
    flight.committed = true
  }

  #aborted(flight: Flight, certificate: Certificate): void {
    // Whoever formed the certificate may have left votes out of it.
    const own = this.finisher?.votes ?? []
    const votes = [
      ...own,
      ...certificate.votes.filter((vote) => !own.some(({ signature }) => signature.signer === vote.signature.signer)),
    ]
    const verdict = explainAbort(votes, flight.committee)
    if (verdict.type === 'rejected') return this.#end({ ...verdict, certificate })
    if (verdict.type === 'inadmissible') return this.#end(verdict)
    if (verdict.type === 'retry') return this.#tryAgain(flight, verdict)
    if (verdict.type === 'rate-limited') {
      this.session.allowances.learn('transactions', this.#intent.caller, verdict.excess)
      return this.#end({ type: 'rate-limited', retryAfterMs: verdict.excess.retryAfterMs })
    }
    const receipt = [...(flight.receipts?.values() ?? [])].find(
      (one) => checkReceipt(one, this.session.epochs) === verdict.id,
    )
    if (!receipt) this.#seekReceipt(verdict.id)
    else if (isSameCalls(receipt.intent.calls, this.#intent.calls)) this.#commit(verdict.id, receipt)
    else this.#end({ type: 'mismatch', id: verdict.id })
  }

  /** Members that have yet to see the earlier commit's certificate soon will. Those that lack its block never will. */
  #seekReceipt(id: Hex): void {
    const tries = (this.#earlier?.tries ?? 0) + 1
    this.#earlier = { id, tries }
    if (tries > RECEIPT_TRIES) this.#end({ type: 'forgotten', id })
    else this.#retry(tries === 1 ? 0 : this.session.genesis.timing.takeoverMs)
  }

  #tryAgain({ committee, startedUs }: Flight, verdict: Extract<Verdict, { type: 'retry' }>): void {
    const { session } = this
    const { takeoverMs, aheadMs } = session.genesis.timing
    this.#lastAbort = { ...verdict, contendedKey: verdict.contendedKey ?? this.#lastAbort?.contendedKey }
    const nowUs = session.clock.monotonicUs()
    // A rule does not wait long on a member that is not even connected.
    const isDown = ({ name, key }: Member): boolean =>
      verdict.silent.includes(name) && session.responsivenessOf(key) === 'down'
    this.#silentSinceUs = committee.members.some(isDown) ? (this.#silentSinceUs ?? nowUs) : undefined
    if (nowUs - (this.#silentSinceUs ?? nowUs) > 4 * takeoverMs * 1000)
      return this.#end({ type: 'policy-unavailable', members: verdict.silent })

    // A writer that later readers keep overtaking moves ahead of them. Any other abort backs off, up to a cap.
    this.#overtaken = verdict.overtaken ? this.#overtaken + 1 : 0
    const jitter = 0.5 + session.random(1)[0]! / 512
    const leadUs = Math.min((nowUs - startedUs + 1) * 2 ** (this.#overtaken - 2), aheadMs * 500) * jitter
    if (verdict.overtaken) this.#retry(0, this.#overtaken > 1 ? Math.ceil(leadUs) : 0)
    else this.#retry(verdict.contendedKey ? 0 : Math.min(2 ** this.#attempts, takeoverMs) * jitter)
  }

  #addAbsent(flight: Flight, absent: Signed<'absent'>): void {
    const { epochs, verifier } = this.session
    const { id, throughUs } = absent.statement
    if (id !== this.id || throughUs < flight.attempt.timeUs || !isSignedByMember(absent, epochs.current, verifier))
      return
    if ((flight.absent ??= new Set()).add(absent.signature.signer).size >= epochs.current.quorums.oneCorrect)
      this.#retry(0)
  }

  /** Votes no longer matter: a replica that has the attempt decided or sealed answers with the receipt, or its absence. */
  #askAgain(flight: Flight): void {
    this.finisher?.stop()
    this.#cancelTimer?.()
    flight.absent = undefined
    this.session.broadcast({ type: 'attempt', attempt: flight.attempt })
    this.#cancelTimer = this.session.clock.after(this.session.genesis.timing.takeoverMs, () => this.#askAgain(flight))
  }

  #retry(delayMs: number, leadUs = 0): void {
    this.#land()
    if (this.#expired) this.abandon()
    else if (delayMs > 0) this.#cancelTimer = this.session.clock.after(delayMs, () => this.#queue(leadUs))
    else this.#queue(leadUs)
  }

  /** One that ran ahead is reported only once its time has passed, so that whatever the caller does next follows it. */
  #commit(id: Hex, receipt: CommitReceipt): void {
    const { time, clock, genesis } = this.session
    const timeUs = timeOf(receipt.certificate.attempt)
    const result = { type: 'committed', id, receipt } as const
    const earlyMs = Math.min((timeUs - time.nowUs()) / 1000, genesis.timing.aheadMs)
    const report = (): void => {
      time.passed(timeUs)
      this.#end(result)
    }
    if (earlyMs < 0.5) return report()
    this.#land()
    this.#result = result
    this.#cancelTimer = clock.after(earlyMs, report)
  }

  /** An attempt that is contending for a key is soon decided, which is worth more to the caller than "unknown" now. */
  #expire(): void {
    if (this.#result) return
    const { graceMs, windowMs, takeoverMs } = this.session.genesis.timing
    const lingers = !this.#expired && this.#flight && (this.#flight.held || this.#attempts > 1)
    this.#expired = true
    if (lingers)
      this.#cancelDeadline = this.session.clock.after(graceMs + 2 * (windowMs + takeoverMs), () => this.#expire())
    else this.abandon()
  }

  #land(): void {
    this.#cancelTimer?.()
    if (!this.#flight) return
    this.finisher?.stop()
    this.session.listeners.delete(this.#flight.id)
    this.session.release(this.#flight.startedUs)
    this.#flight = this.finisher = undefined
  }

  #end(result: TransactResult): void {
    if (this.#ended) return
    this.#ended = true
    this.#land()
    this.#cancelDeadline()
    this.session.operations.delete(this)
    this.done(result)
  }
}

function isSameCalls(a: readonly Call[], b: readonly Call[]): boolean {
  return (
    a.length === b.length &&
    a.every(
      (call, at) => call.contract === b[at]!.contract && call.method === b[at]!.method && call.args === b[at]!.args,
    )
  )
}

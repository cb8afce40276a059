import {
  attemptIdOf,
  checkReceipt,
  digestOfAll,
  hashTransactionIds,
  isCertificateValid,
  isSignedByMember,
  Receipts,
  type Attempt,
  type AttemptId,
  type Certificate,
  type CommitReceipt,
  type Committee,
  type Hex,
  type Opening,
  type Signed,
  type Vote,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import { Finisher } from '../recovery/finisher.js'
import type { Part } from '../wire/body.js'
import type { MessageOf } from '../wire/messages.js'
import { AttemptSender } from './attempt-sender.js'
import type { Bundled, Carrier } from './bundled.js'
import type { BundleReport } from './bundler.js'
import { Helping } from './helping.js'
import type { Listener, Reply, ClientContext } from './context.js'
import { explainAbort, isConflict } from './abort-cause.js'
import { regroup } from './regrouping.js'
import { lengthOf } from './uplink.js'

/** One attempt, from when it is sent until there is proof of how it ended. */
export class SentAttempt implements Listener, Carrier {
  readonly committee: Committee
  readonly startedUs: number
  readonly finisher: Finisher
  readonly #id: AttemptId
  readonly #attempt: Attempt
  readonly #sender: AttemptSender
  /** Those that still want news. */
  readonly #aboard: Set<Bundled>
  /** Unchecked, by sender. */
  readonly #openings = new Map<Hex, readonly Opening[]>()
  /** Of the transaction whose marker it met. Unchecked, by sender. */
  #receipts: Map<Hex, CommitReceipt> | undefined
  #absent: Set<Hex> | undefined
  /** It has committed, and its outcomes have yet to come. */
  #committed = false
  /** The members that said it is held, each of whom may name one attempt to help with. */
  #held: Set<Hex> | undefined
  /** By index, the members that refused it for a fault of that intent's. */
  #refusers: Map<number, Set<Hex>> | undefined
  #jitter: number | undefined
  #cancelTimer: Cancel | undefined
  #cancelBelief: Cancel | undefined

  /** Sends those that can still be stamped, and tells the others that they have lapsed. With `partsOf`, members hold them. */
  static send(
    context: ClientContext,
    all: readonly Bundled[],
    report: BundleReport,
    partsOf?: (bundle: readonly Bundled[]) => Part[],
  ): void {
    const nowUs = all.reduce((time, { intent }) => Math.max(time, intent.earliestUs), context.time.nextUs())
    const bundle = all.filter(({ latestUs }) => latestUs >= nowUs)
    if (bundle.length < all.length) for (const bundled of all) if (bundled.latestUs < nowUs) bundled.onLapsed()
    if (bundle.length === 0) return report.ended()
    const leadUs = bundle.reduce((lead, { leadUs }) => Math.max(lead, leadUs), context.pacing.leadUs())
    const timeUs = bundle.reduce((time, { latestUs }) => Math.min(time, latestUs), nowUs + leadUs)
    const sent = new SentAttempt(context, bundle, timeUs, report, partsOf?.(bundle))
    for (const bundled of bundle) bundled.onSent(sent)
  }

  private constructor(
    private readonly context: ClientContext,
    private readonly bundle: readonly Bundled[],
    timeUs: number,
    private readonly report: BundleReport,
    parts: readonly Part[] | undefined,
  ) {
    const { takeoverMs } = context.genesis.timing
    const committee = (this.committee = context.epochs.current)
    const id = (this.#id = attemptIdOf(hashTransactionIds(bundle.map(({ id }) => id)), committee.epoch, timeUs))
    const intents = bundle.map(({ intent, byCaller }) => ({ intent, byCaller }))
    this.#attempt = {
      intents,
      epoch: committee.epoch,
      timeUs,
      byDriver: context.sign({ type: 'attempt', attempt: id }),
    }
    this.#aboard = new Set(bundle)
    this.startedUs = context.clock.monotonicUs()
    context.listeners.set(id, this)
    const sender = (this.#sender = new AttemptSender(context, this.#attempt, lengthOf(bundle), parts))
    const send: ClientContext['send'] = (member, message) =>
      message === sender.whole ? sender.ask(member) : context.send(member, message)
    this.finisher = new Finisher(
      { ...context, send },
      {
        attempt: id,
        committee,
        request: sender.whole,
        resendMs: 2 * takeoverMs,
        patienceMs: (takeoverMs / 4) * bundle.reduce((most, { patience }) => Math.max(most, patience), 1),
        authorize: ({ digest }) => context.sign({ type: 'decide', attempt: id, digest }),
        done: (certificate) => {
          context.broadcast({ type: 'decided', certificate })
          if (certificate.votes.some(isConflict)) context.pacing.conflicted(this.startedUs)
          this.#decided(certificate)
        },
      },
    )
  }

  get isHeld(): boolean {
    return this.#held !== undefined
  }

  get jitter(): number {
    return (this.#jitter ??= 0.5 + this.context.random(1)[0]! / 512)
  }

  receive(message: Reply, from: Hex): void {
    const { context } = this
    switch (message.type) {
      case 'vote':
        if (message.openings.length > 0) this.#openings.set(from, message.openings)
        context.onPrompt(from)
        return this.finisher.addVote(message.vote)
      case 'logged':
        return this.finisher.addEntry(message.logged)
      case 'prepared':
        return this.finisher.addPrepare(message)
      case 'decided':
        if (isCertificateValid(message.certificate, this.committee, context.verifier))
          this.#decided(message.certificate)
        return
      case 'receipt':
        return this.#addReceipt(message.receipt, from)
      case 'absent':
        return this.#addAbsent(message.absent)
      case 'held':
        if (!this.#held?.has(from)) this.#helpLater(message.by)
        return void (this.#held ??= new Set()).add(from)
      case 'refused':
        return this.#refused(message, from)
    }
  }

  /** Nothing after an epoch's last block commits under it. What came before is sealed, and replicas will say how. */
  onEpoch(): void {
    const { timeUs, epoch } = this.#attempt
    this.#cancelBelief?.()
    if (timeUs > this.context.epochs.changes[epoch]!.header.throughUs) this.#lapse()
    else this.#askAgain()
  }

  receiptOf(id: Hex): CommitReceipt | undefined {
    return [...(this.#receipts?.values() ?? [])].find((one) => checkReceipt(one, this.context.epochs) === id)
  }

  leave(bundled: Bundled): void {
    if (!this.#aboard.delete(bundled) || this.#aboard.size > 0) return
    this.#cancelBelief?.()
    this.#cancelTimer?.()
    this.finisher.stop()
    this.#sender.end(this.startedUs)
    this.context.listeners.delete(this.#id)
    this.report.ended()
  }

  #tell(action: (bundled: Bundled, index: number) => void): void {
    this.bundle.forEach((bundled, index) => this.#aboard.has(bundled) && action(bundled, index))
  }

  #refused(refusal: MessageOf<'refused'>, from: Hex): void {
    const named = refusal.named && new Set(refusal.named)
    this.#sender.refused(from, refusal.why)
    this.#tell((bundled, index) => {
      // Its neighbours are not to be told of another caller's quota or signature.
      if (named?.has(index) === false) return
      bundled.onRefused(refusal)
      // Lone attempts would only add to an overload.
      if (!named || refusal.why === 'overloaded') return
      const refusers = (this.#refusers ??= new Map<number, Set<Hex>>()).get(index) ?? new Set()
      this.#refusers.set(index, refusers.add(from))
      if (refusers.size < this.committee.quorums.oneCorrect) return
      bundled.onBlamed()
      this.#keepApart(index)
    })
  }

  #addReceipt(receipt: CommitReceipt, from: Hex): void {
    const bundled = this.bundle[receipt.position?.index ?? 0]
    if (receipt.intent.nonce !== bundled?.intent.nonce) (this.#receipts ??= new Map()).set(from, receipt)
    else if (this.#aboard.has(bundled) && checkReceipt(receipt, this.context.epochs) === bundled.id)
      bundled.onCommitted(receipt)
  }

  /** The replicas' turns come first, and as a rule one of them does the work. */
  #helpLater(other: AttemptId): void {
    const { context } = this
    context.clock.after(2 * context.genesis.timing.takeoverMs, () => {
      if (context.listeners.get(this.#id) === this && !context.listeners.has(other)) new Helping(context, other)
    })
  }

  #decided(certificate: Certificate): void {
    this.#sender.end(
      this.startedUs,
      certificate.digest === null && certificate.votes.some(cameLate) ? 'late' : 'in time',
    )
    if (certificate.digest === null) {
      // A committee that has left office is no longer believed: its successor says what the ledger holds.
      if (this.committee === this.context.epochs.current) this.#aborted(certificate)
      return
    }
    for (const openings of this.#openings.values()) {
      if (openings.length !== this.bundle.length || digestOfAll(openings) !== certificate.digest) continue
      this.report.committed()
      for (const { statement } of certificate.votes) for (const [index] of statement.named ?? []) this.#keepApart(index)
      const receipts = new Receipts(this.context.verifier.network, this.#attempt, openings, certificate)
      return this.#tell((bundled, index) => bundled.onCommitted(receipts.at(index)))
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
    this.#believe(Math.max(votes.length, certificate.logged.length), () => {
      const { bundle, committee } = this
      // One that only came late has nothing to regroup, and is better off merging with what has queued since.
      const isLate =
        votes.some(cameLate) &&
        votes.every((vote) => !vote.statement.named && (cameLate(vote) || vote.statement.type === 'commit'))
      if (bundle.length === 1 || isLate)
        return this.#tell((one) =>
          one.onAborted(explainAbort(votes, committee, bundle.length === 1 ? 0 : -1), certificate, one.company),
        )
      const { next, splitAt, isObjected } = regroup(this.#id, bundle.length, votes, committee)
      if (splitAt !== undefined || !isObjected) this.report.troubled(splitAt)
      this.#tell((bundled, index) => {
        const { cause, company } = next[index]!
        if (company === 'no one') this.#keepApart(index)
        bundled.onAborted(cause, certificate, company)
      })
    })
  }

  #keepApart(index: number): void {
    const bundled = this.bundle[index]
    if (bundled) this.report.named(bundled.intent.caller)
  }

  #lapse(): void {
    this.#sender.end(this.startedUs, 'late')
    this.report.troubled()
    this.#tell((bundled) => bundled.onLapsed())
  }

  /** Fewer than n-t signers could all be keys that have been retired. */
  #believe(signers: number, action: () => void): void {
    const { rollCall, epochs } = this.context
    this.#cancelBelief?.()
    if (signers >= epochs.current.quorums.live || rollCall.covers(this.startedUs)) action()
    else this.#cancelBelief = rollCall.await(this.startedUs, action)
  }

  #addAbsent(absent: Signed<'absent'>): void {
    const { epochs, verifier } = this.context
    const { id, throughUs } = absent.statement
    if (!this.bundle.some((bundled) => bundled.id === id) || throughUs < this.#attempt.timeUs) return
    if (!isSignedByMember(absent, epochs.current, verifier)) return
    const { size } = (this.#absent ??= new Set()).add(absent.signature.signer)
    if (size >= epochs.current.quorums.oneCorrect) this.#believe(size, () => this.#lapse())
  }

  /** Votes no longer matter: a replica that has the attempt decided or sealed answers with the receipt, or its absence. */
  #askAgain(): void {
    this.finisher.stop()
    this.#cancelTimer?.()
    this.#absent = undefined
    for (const { key } of this.context.epochs.current.members) this.#sender.ask(key)
    this.#cancelTimer = this.context.clock.after(this.context.genesis.timing.takeoverMs, () => this.#askAgain())
  }
}

/** A vote that waited for a key or a voter says which. */
function cameLate({ statement }: Vote): boolean {
  return statement.type === 'abort' && statement.reason === 'late' && statement.path === ''
}

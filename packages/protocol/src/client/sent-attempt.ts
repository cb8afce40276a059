import {
  attemptIdOf,
  checkReceipt,
  hashTransactionIds,
  isCertificateValid,
  isSpanning,
  type AttemptId,
  type Certificate,
  type CommitReceipt,
  type Hex,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import { Finisher } from '../recovery/finisher.js'
import type { Reach } from '../recovery/other-shards.js'
import type { Part } from '../wire/body.js'
import type { MessageOf } from '../wire/messages.js'
import { isConflict } from './abort-cause.js'
import { cameLate, verdictsOn } from './abort-verdicts.js'
import type { Bundled, Carrier } from './bundled.js'
import type { BundleReport } from './bundler.js'
import type { Reply, ClientContext } from './context.js'
import { Helping } from './helping.js'
import { merged, SentPart, type Whole } from './sent-part.js'
import { networkOf, spanAcross } from './transaction-parts.js'
import { lengthOf } from './uplink.js'

type Aboard = Bundled<ClientContext>

/** One attempt, from when it is sent until there is proof of how it ended. */
export class SentAttempt implements Whole, Carrier {
  readonly id: AttemptId
  readonly startedUs: number
  readonly finisher: Finisher
  /** Home first. */
  readonly #parts: readonly SentPart[]
  /** Those that still want news. */
  readonly #aboard: Set<Bundled>
  /** By index, then by part: the valid receipts that members have sent. */
  #receipts: Map<number, Map<SentPart, CommitReceipt>> | undefined
  /** It has committed, and its outcomes have yet to come. */
  #committed = false
  /** The members that said it is held, each of whom may name one attempt to help with. */
  #held: Set<Hex> | undefined
  /** By part and index, the members that refused it for a fault of that intent's. */
  #refusers: Map<string, Set<Hex>> | undefined
  #jitter: number | undefined
  #cancelTimer: Cancel | undefined

  /** Sends those that can still be stamped, and tells the others that they have lapsed. With `bodiesOf`, members hold them. */
  static send(
    context: ClientContext,
    all: readonly Aboard[],
    report: BundleReport,
    bodiesOf?: (bundle: readonly Bundled[]) => Part[],
  ): void {
    const nextUs = Math.max(...(all[0]?.parts ?? []).map(({ shard }) => shard.time.nextUs()))
    const nowUs = all.reduce((time, { intent }) => Math.max(time, intent.earliestUs), nextUs)
    const bundle = all.filter(({ latestUs }) => latestUs >= nowUs)
    if (bundle.length < all.length) for (const bundled of all) if (bundled.latestUs < nowUs) bundled.onLapsed()
    if (bundle.length === 0) return report.ended()
    const leadUs = bundle.reduce((lead, { leadUs }) => Math.max(lead, leadUs), context.pacing.leadUs())
    const timeUs = bundle.reduce((time, { latestUs }) => Math.min(time, latestUs), nowUs + leadUs)
    const sent = new SentAttempt(context, bundle, timeUs, report, bodiesOf?.(bundle))
    for (const bundled of bundle) bundled.onSent(sent)
  }

  private constructor(
    private readonly context: ClientContext,
    private readonly bundle: readonly Aboard[],
    readonly timeUs: number,
    private readonly report: BundleReport,
    bodies: readonly Part[] | undefined,
  ) {
    const { takeoverMs } = context.genesis.timing
    const shards = bundle[0]!.parts.map(({ shard }) => shard)

    const idsHash = hashTransactionIds(bundle.map(({ id }) => id))
    const id = (this.id = attemptIdOf(
      idsHash,
      shards.length > 1 ? spanAcross(shards) : context.epochs.current.epoch,
      timeUs,
    ))
    this.#aboard = new Set(bundle)
    this.startedUs = context.clock.monotonicUs()
    const length = lengthOf(bundle)
    this.#parts = shards.map((shard, at) => {
      const intents = bundle.map(({ parts }) => ({ intent: parts[at]!.intent, byCaller: parts[at]!.byCaller }))
      return new SentPart(shard, this, intents, length, bodies)
    })
    const { sender, committee } = this.#parts[0]!
    const send: ClientContext['send'] = (member, message) =>
      message === sender.whole ? sender.ask(member) : context.send(member, message)
    this.finisher = new Finisher(
      { ...context, send },
      {
        attempt: id,
        committee,
        request: sender.whole,
        reachOf: (network) => this.#reachOf(network),
        resendMs: 2 * takeoverMs,
        patienceMs: (takeoverMs / 4) * bundle.reduce((most, { patience }) => Math.max(most, patience), 1),
        authorize: ({ digest }) => context.sign({ type: 'decide', attempt: id, digest }),
        done: (decided) => {
          const certificates = this.#inEachShard(decided)
          certificates.forEach((certificate, at) => shards[at]!.broadcast({ type: 'decided', certificate }))
          if (certificates.some(({ votes }) => votes.some(isConflict))) context.pacing.conflicted(this.startedUs)
          this.#decided(certificates)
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

  receive(part: SentPart, message: Reply, from: Hex): void {
    const { context, committee } = part
    const shard = part === this.#parts[0] ? undefined : networkOf(context)
    switch (message.type) {
      case 'vote':
        if (message.openings.length > 0) part.openings.set(from, message.openings)
        context.onPrompt(from)
        return this.finisher.addVote(shard ? { ...message.vote, shard } : message.vote)
      case 'logged':
        return this.finisher.addEntry(message.logged)
      case 'prepared':
        return this.finisher.addPrepare(message)
      case 'decided':
        // Only home decides. A guest's certificate still brings the votes that it had.
        if (shard) for (const vote of message.certificate.votes) this.finisher.addVote({ ...vote, shard })
        else if (isCertificateValid(message.certificate, committee, context.verifier))
          this.#decided(this.#inEachShard(message.certificate))
        return
      case 'receipt':
        return this.#addReceipt(part, message.receipt, from)
      case 'absent':
        if (this.bundle.some(({ id }) => id === message.absent.statement.id))
          part.addAbsent(message.absent, () => this.#lapse())
        return
      case 'held':
        if (!this.#held?.has(from)) this.#helpLater(part, message.by)
        return void (this.#held ??= new Set()).add(from)
      case 'refused':
        return this.#refused(part, message, from)
    }
  }

  /** Nothing after an epoch's last block commits under it. What came before is sealed, and replicas will say how. */
  onEpoch({ context, attempt: { timeUs, epoch } }: SentPart): void {
    if (timeUs > context.epochs.changes[epoch]!.header.throughUs) this.#lapse()
    else this.#askAgain()
  }

  receiptsOf(id: Hex): (CommitReceipt | undefined)[] {
    return this.#parts.map((part) => part.earlierReceiptOf(id))
  }

  leave(bundled: Bundled): void {
    if (!this.#aboard.delete(bundled) || this.#aboard.size > 0) return
    this.#cancelTimer?.()
    this.finisher.stop()
    for (const part of this.#parts) part.end()
    this.report.ended()
  }

  #reachOf(network: Hex): Reach {
    const { sender, context } = this.#parts.find((part) => networkOf(part.context) === network)!
    const { responsivenessOf, onLate } = context
    return { ask: (member) => sender.ask(member), responsivenessOf, onLate }
  }

  #inEachShard(decided: Certificate): Certificate[] {
    return this.#parts.map((part, at) =>
      at === 0 ? decided : part.certificateUnder(decided, this.finisher.others!.votesOf(networkOf(part.context))),
    )
  }

  #tell(action: (bundled: Bundled, index: number) => void): void {
    this.bundle.forEach((bundled, index) => this.#aboard.has(bundled) && action(bundled, index))
  }

  #refused(part: SentPart, refusal: MessageOf<'refused'>, from: Hex): void {
    const named = refusal.named && new Set(refusal.named)
    part.sender.refused(from, refusal.why)
    this.#tell((bundled, index) => {
      // Its neighbours are not to be told of another caller's quota or signature.
      if (named?.has(index) === false) return
      bundled.onRefused(refusal)
      // Lone attempts would only add to an overload.
      if (!named || refusal.why === 'overloaded') return
      const place = `${this.#parts.indexOf(part)} ${index}`
      const refusers = (this.#refusers ??= new Map<string, Set<Hex>>()).get(place) ?? new Set()
      this.#refusers.set(place, refusers.add(from))
      if (refusers.size < part.committee.quorums.oneCorrect) return
      bundled.onBlamed()
      this.#keepApart(index)
    })
  }

  #addReceipt(part: SentPart, receipt: CommitReceipt, from: Hex): void {
    const index = receipt.position?.index ?? 0
    if (receipt.intent.nonce !== part.attempt.intents[index]?.intent.nonce) return part.addEarlier(receipt, from)
    const bundled = this.bundle[index]!
    if (!this.#aboard.has(bundled) || checkReceipt(receipt, part.context.epochs) !== bundled.id) return
    const byPart = (this.#receipts ??= new Map()).get(index) ?? new Map<SentPart, CommitReceipt>()
    this.#receipts.set(index, byPart.set(part, receipt))
    if (byPart.size < this.#parts.length) this.#awaitOutcomes()
    else bundled.onCommitted(this.#parts.map((one) => byPart.get(one)!))
  }

  /** The replicas' turns come first, and as a rule one of them does the work. Only they can reach another's shards. */
  #helpLater(part: SentPart, other: AttemptId): void {
    const { context } = part
    if (isSpanning(other)) return
    context.clock.after(2 * context.genesis.timing.takeoverMs, () => {
      if (context.listeners.get(this.id) === part && !context.listeners.has(other)) new Helping(context, other)
    })
  }

  #decided(certificates: readonly Certificate[]): void {
    const parts = this.#parts
    const isAborted = certificates[0]!.digest === null
    parts.forEach(({ sender }, at) =>
      sender.end(this.startedUs, isAborted && certificates[at]!.votes.some(cameLate) ? 'late' : 'in time'),
    )
    if (isAborted) {
      // A committee that has left office is no longer believed: its successor says what the ledger holds.
      if (parts[0]!.committee === this.context.epochs.current) this.#aborted(certificates)
      return
    }
    const receipts = parts.map((part, at) => part.receiptsUnder(certificates[at]!))
    if (!receipts.every((one) => one !== undefined)) return this.#awaitOutcomes()
    this.report.committed()
    for (const { votes } of certificates)
      for (const { statement } of votes) for (const [index] of statement.named ?? []) this.#keepApart(index)
    this.#tell((bundled, index) => bundled.onCommitted(receipts.map((ofPart) => ofPart.at(index))))
  }

  #awaitOutcomes(): void {
    if (!this.#committed) this.#askAgain()
    this.#committed = true
  }

  #aborted(certificates: readonly Certificate[]): void {
    const shards = this.#parts.map(({ committee }, at) => {
      const certificate = certificates[at]!
      // Whoever formed home's certificate may have left votes out of it.
      return { committee, certificate, votes: merged(at === 0 ? this.finisher.votes : [], certificate.votes) }
    })
    const { votes, certificate } = shards[0]!
    this.#parts[0]!.believe(Math.max(votes.length, certificate.logged.length), () => {
      const { next, trouble } = verdictsOn(this.id, this.bundle.length, shards)
      if (trouble) this.report.troubled(trouble.size)
      this.#tell((bundled, index) => {
        const { verdict, company } = next[index]!
        if (company === 'no one') this.#keepApart(index)
        bundled.onAborted(verdict, company ?? bundled.company)
      })
    })
  }

  #keepApart(index: number): void {
    const bundled = this.bundle[index]
    if (bundled) this.report.named(bundled.intent.caller)
  }

  #lapse(): void {
    for (const { sender } of this.#parts) sender.end(this.startedUs, 'late')
    this.report.troubled()
    this.#tell((bundled) => bundled.onLapsed())
  }

  /** Votes no longer matter: a replica that has the attempt decided or sealed answers with the receipt, or its absence. */
  #askAgain(): void {
    this.finisher.stop()
    this.#cancelTimer?.()
    for (const part of this.#parts) part.askAgain()
    this.#cancelTimer = this.context.clock.after(this.context.genesis.timing.takeoverMs, () => this.#askAgain())
  }
}

import { hashIntent, intentLength, timeOf, type CommitReceipt, type Hex, type Intent, type Member } from '@psephos/core'
import { isJobCall } from '../execution/jobs.js'
import type { MessageOf } from '../wire/messages.js'
import type { Queued } from './backlog.js'
import type { Bundled, Carrier, Company, Verdict } from './bundled.js'
import type { SigningResult } from './caller-signing.js'
import type { ClientContext } from './context.js'

import { TimedOperation } from './timed-operation.js'
import type { TransactRequest, TransactResult } from './transact.js'
import { isSameRequest, networkOf, partsOf, type OwnPart, type ShardCalls } from './transaction-parts.js'
import { failureIn, type AbortCause, type Impasse } from './abort-cause.js'

const RECEIPT_TRIES = 8
/** A bundle that aborts is as a rule mended by regrouping it, so this many retries do not back off. */
const REGROUPINGS = 3
/** This many retries go before the calls that have not been sent. More could keep those waiting for ever. */
const FIRST_RETRIES = 4

/** One intent, from its signature to its end: one attempt at a time, each decided before the next is made. */
export class Submission extends TimedOperation<TransactResult> implements Bundled<ClientContext>, Queued {
  readonly id: Hex
  readonly intent: Intent
  readonly length: number
  readonly madeUs: number
  readonly parts: readonly OwnPart[]
  readonly route: string
  latestUs: number
  leadUs = 0
  company: Company = 'anyone'

  /** When its timeout ends, by the monotonic clock. */
  readonly #endUs: number
  /** Whether it takes a place in the send window. */
  #hasPlace = false
  #sent: Carrier | undefined
  #attempts = 0
  #overtaken = 0
  /** The transaction that f+1 members say has this one's marker, while none has shown its receipt. */
  #earlier: { id: Hex; tries: number } | undefined
  #lastAbort: Extract<AbortCause, { type: 'retry' }> | undefined
  /** The part whose shard explained the last abort. */
  #part = 0
  /** The last, kept past attempts that merely came too late. */
  #impasse: Impasse | undefined
  #silentSinceUs: number | undefined
  #refusal: MessageOf<'refused'> | undefined
  #expired = false
  /** A commit that ran ahead, waiting for its time to pass. */
  #result: TransactResult | undefined

  constructor(
    context: ClientContext,
    private readonly request: TransactRequest,
    guests: readonly ShardCalls[] = [],
    done: (result: TransactResult) => void,
  ) {
    super(context, done)
    const { calls, isDisclosed, timeoutMs } = request
    this.parts = partsOf([{ shard: context, calls, isDisclosed }, ...guests], request)
    this.intent = this.parts[0]!.intent
    this.route = guests.map(({ shard }) => networkOf(shard) + shard.key).join()
    this.id = hashIntent(networkOf(context), this.intent)
    this.setDeadline(timeoutMs, () => this.#expire())
    this.madeUs = context.clock.monotonicUs()
    this.#endUs = this.madeUs + timeoutMs * 1000
    this.length = Math.max(...this.parts.map(({ intent }) => intentLength(intent)))
    this.latestUs = this.intent.deadlineUs
    this.#sign()
  }

  get byCaller(): OwnPart['byCaller'] {
    return this.parts[0]!.byCaller
  }

  get isWaiting(): boolean {
    return !this.ended
  }

  /** A rule, or another member's objection, may make it need a member that is slower than the rest. */
  get patience(): number {
    return this.#lastAbort?.silent.length || this.#lastAbort?.impasse ? 2 ** Math.min(this.#attempts, 3) : 1
  }

  get deadlineUs(): number {
    return this.intent.deadlineUs
  }

  get refusableAtUs(): number {
    return this.#attempts === 0 ? this.#endUs : Infinity
  }

  start(): void {
    if (!this.#isReady()) return
    this.#hasPlace = true
    this.context.flights.takeOff()
    this.context.bundler.add(this)
  }

  refuse(waitMs: number): void {
    this.end({ type: 'backlogged', waitMs })
  }

  abandon(): void {
    if (this.#result) this.end(this.#result)
    else if (this.#attempts === 0) this.end({ type: 'unavailable' })
    else if (this.#sent) this.end({ type: 'unknown', refusal: this.#refusal })
    else if (this.#earlier) this.end({ type: 'forgotten', id: this.#earlier.id })
    else if (this.#lastAbort?.silent.length)
      this.end({ type: 'policy-unavailable', members: this.#lastAbort.silent, part: this.#part })
    // Every attempt has aborted, and only this driver can make another.
    else {
      const { contendedKey, isUnheard = false } = this.#lastAbort ?? {}
      this.end({
        type: 'dropped',
        contendedKey,
        impasse: this.#impasse,
        isUnheard,
        part: this.#part,
        refusal: this.#refusal,
      })
    }
  }

  onSent(carrier: Carrier): void {
    this.#sent = carrier
    if (this.#attempts++ === 0) this.request.onSent?.()
  }

  onCommitted(receipts: readonly CommitReceipt[]): void {
    this.#commit(this.id, receipts)
  }

  onAborted({ cause, certificate, part }: Verdict, company: Company): void {
    const sent = this.#sent!
    const wasBundled = company !== this.company
    if (this.company !== 'no one') this.company = company
    this.#part = part
    if (cause.type === 'rejected') return this.end({ ...cause, certificate, part })
    if (cause.type === 'inadmissible') {
      const { code, message } = cause
      if (code !== 'failed') return this.end({ ...cause, code, part })
      return this.end({ type: 'failed', outcome: failureIn(message), part })
    }
    if (cause.type === 'retry') return this.#tryAgain(sent, cause, wasBundled)
    if (cause.type === 'rate-limited') {
      const { allowances } = this.parts[part]!.shard
      // A job is over its scheduler's quota, which says nothing of the node's other calls.
      if (!isJobCall(this.intent.calls)) allowances.learn('transactions', this.intent.caller, cause.excess)
      return this.end({ type: 'rate-limited', retryAfterMs: cause.excess.retryAfterMs })
    }
    const receipts = sent.receiptsOf(cause.id)
    if (receipts.some((receipt, at) => receipt && !isSameRequest(receipt.intent, this.parts[at]!.intent)))
      this.end({ type: 'mismatch', id: cause.id })
    else if (receipts.every((receipt) => receipt !== undefined)) this.#commit(cause.id, receipts)
    else this.#seekReceipt(cause.id)
  }

  onLapsed(): void {
    this.#retry(0)
  }

  onUnsendable(): void {
    if (this.#attempts === 0) this.end({ type: 'unsendable' })
    else this.abandon()
  }

  onRefused(refusal: MessageOf<'refused'>): void {
    this.#refusal = refusal
  }

  onBlamed(): void {
    this.company = 'no one'
  }

  /** One shard after another, as a wallet shows one prompt at a time. */
  #sign(): void {
    const part = this.parts.find(({ voice, byCaller }) => voice === 'caller' && !byCaller)
    if (!part) return this.#queue()
    const statement = { type: 'intent', id: this.id } as const
    part.shard.signing.request(this.request.signer, statement, (result) => this.#signed(part, result))
  }

  #signed(part: OwnPart, result: SigningResult<'intent' | 'grant'>): void {
    if ('error' in result) return this.end({ type: 'signer-failed', error: result.error })
    part.byCaller = result.signed
    if (!this.ended) this.#sign()
  }

  #queue(): void {
    this.context.queue(this, this.#attempts > 0 && this.#attempts <= FIRST_RETRIES)
  }

  /** Whether it may be sent now. If not, it has ended, or will queue again. */
  #isReady(): boolean {
    const { time, clock, genesis } = this.context
    const { deadlineUs, caller } = this.intent
    const nowUs = time.nowUs()
    if (this.ended || nowUs > deadlineUs) {
      // The members' time has stepped, so the deadline has come long before the timeout.
      if (nowUs > deadlineUs + genesis.timing.graceMs * 1000) this.abandon()
      return false
    }
    if (this.route && !this.parts.every(({ shard }) => shard.hasQuorum())) {
      this.cancelTimer = clock.after(genesis.timing.takeoverMs / 5, () => this.#queue())
      return false
    }
    const { signer, session } = this.request
    this.latestUs = deadlineUs
    for (const part of this.parts) {
      if (part.voice !== 'grant') continue
      const { grants } = part.shard
      const grant = grants.current(session!, nowUs)
      if (!grant) grants.renew(signer, session!, nowUs, (result) => this.#signed(part, result))
      if (!grant) return false
      part.byCaller = grant
      this.latestUs = Math.min(this.latestUs, grant.statement.untilUs)
    }
    let retryAfterMs = 0
    if (this.#attempts === 0)
      for (const { shard } of this.parts) retryAfterMs ||= shard.allowances.take('transactions', caller)
    if (retryAfterMs > 0) this.end({ type: 'rate-limited', retryAfterMs })
    return retryAfterMs === 0
  }

  /** Members that have yet to see the earlier commit's certificate soon will. Those that lack its block never will. */
  #seekReceipt(id: Hex): void {
    const tries = (this.#earlier?.tries ?? 0) + 1
    this.#earlier = { id, tries }
    if (tries > RECEIPT_TRIES) this.end({ type: 'forgotten', id })
    else this.#retry(tries === 1 ? 0 : this.context.genesis.timing.takeoverMs)
  }

  #tryAgain({ startedUs, jitter }: Carrier, cause: Extract<AbortCause, { type: 'retry' }>, wasBundled: boolean): void {
    const context = this.parts[this.#part]!.shard
    const committee = context.epochs.current
    const { takeoverMs, aheadMs } = context.genesis.timing
    this.#lastAbort = { ...cause, contendedKey: cause.contendedKey ?? this.#lastAbort?.contendedKey }
    // Once the silent have spoken, they are no longer the cause.
    if (cause.impasse || cause.overtaken) this.#impasse = cause.impasse
    const nowUs = context.clock.monotonicUs()
    // A rule does not wait long on a member that is not even connected.
    const isDown = ({ name, key }: Member): boolean =>
      cause.silent.includes(name) && context.responsivenessOf(key) === 'down'
    this.#silentSinceUs = committee.members.some(isDown) ? (this.#silentSinceUs ?? nowUs) : undefined
    if (nowUs - (this.#silentSinceUs ?? nowUs) > 4 * takeoverMs * 1000)
      return this.end({ type: 'policy-unavailable', members: cause.silent, part: this.#part })

    // A writer that later readers keep overtaking moves ahead of them. Any other abort backs off, up to a cap.
    this.#overtaken = cause.overtaken ? this.#overtaken + 1 : 0
    const leadUs = Math.min((nowUs - startedUs + 1) * 2 ** (this.#overtaken - 2), aheadMs * 500) * jitter
    if (cause.overtaken) this.#retry(0, this.#overtaken > 1 ? Math.ceil(leadUs) : 0)
    else
      this.#retry(
        cause.contendedKey || (wasBundled && this.#attempts <= REGROUPINGS)
          ? 0
          : Math.min(2 ** this.#attempts, takeoverMs) * jitter,
      )
  }

  #retry(delayMs: number, leadUs = 0): void {
    this.land()
    this.leadUs = leadUs
    if (this.#expired) this.abandon()
    else if (delayMs > 0) this.cancelTimer = this.context.clock.after(delayMs, () => this.#queue())
    else this.#queue()
  }

  /** One that ran ahead is reported only once its time has passed, so that whatever the caller does next follows it. */
  #commit(id: Hex, receipts: readonly CommitReceipt[]): void {
    const receipt = receipts[0]!
    const { time, clock, genesis } = this.context
    const timeUs = timeOf(receipt.certificate.attempt)
    const result = { type: 'committed', id, receipt, receipts } as const
    const earlyMs = Math.min((timeUs - time.nowUs()) / 1000, genesis.timing.aheadMs)
    const report = (): void => {
      for (const { shard } of this.parts) shard.time.passed(timeUs)
      this.end(result)
    }
    if (earlyMs < 0.5) return report()
    this.#result = result
    this.land()
    this.cancelTimer = clock.after(earlyMs, report)
  }

  /** An attempt that is contending for a key is soon decided, which is worth more to the caller than "unknown" now. */
  #expire(): void {
    if (this.#result) return
    const { graceMs, windowMs, takeoverMs } = this.context.genesis.timing
    const lingers = !this.#expired && this.#sent && (this.#sent.isHeld || this.#attempts > 1)
    this.#expired = true
    const { waitMs } = this.context.flights.backlog
    if (this.#attempts === 0 && waitMs !== undefined) this.refuse(waitMs)
    else if (lingers) this.setDeadline(graceMs + 2 * (windowMs + takeoverMs), () => this.#expire())
    else this.abandon()
  }

  protected land(): void {
    this.cancelTimer?.()
    this.#sent?.leave(this)
    if (this.#hasPlace) this.context.flights.land(this.#sent, this.ended || this.#result !== undefined)
    this.#hasPlace = false
    this.#sent = undefined
  }
}

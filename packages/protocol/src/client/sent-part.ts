import {
  certificateFor,
  checkReceipt,
  digestOfAll,
  isSignedByMember,
  Receipts,
  Tally,
  type Attempt,
  type AttemptId,
  type Certificate,
  type CommitReceipt,
  type Committee,
  type Hex,
  type Opening,
  type Signed,
  type SignedIntent,
  type Vote,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import type { Finisher } from '../recovery/finisher.js'
import type { Part } from '../wire/body.js'
import { AttemptSender } from './attempt-sender.js'
import type { ClientContext, Listener, Reply } from './context.js'

/** A `SentAttempt`, as its parts see it. */
export interface Whole {
  readonly id: AttemptId
  readonly timeUs: number
  readonly startedUs: number
  readonly finisher: Finisher
  receive(part: SentPart, message: Reply, from: Hex): void
  onEpoch(part: SentPart): void
}

/** An attempt as it is sent to one shard, and what that shard's members have told its driver. */
export class SentPart implements Listener {
  readonly committee: Committee
  readonly attempt: Attempt
  readonly sender: AttemptSender
  /** Unchecked, by sender. */
  readonly openings = new Map<Hex, readonly Opening[]>()
  /** Of the transaction whose marker it met. Unchecked, by sender. */
  #earlier: Map<Hex, CommitReceipt> | undefined
  #absent: Set<Hex> | undefined
  #cancelBelief: Cancel | undefined

  constructor(
    readonly context: ClientContext,
    private readonly whole: Whole,
    intents: readonly SignedIntent[],
    length: number,
    bodies: readonly Part[] | undefined,
  ) {
    const { id, timeUs } = whole
    this.committee = context.epochs.current
    const byDriver = context.sign({ type: 'attempt', attempt: id })
    this.attempt = { intents, epoch: this.committee.epoch, timeUs, byDriver }
    this.sender = new AttemptSender(context, this.attempt, length, bodies)
    context.listeners.set(id, this)
  }

  get finisher(): Finisher {
    return this.whole.finisher
  }

  receive(message: Reply, from: Hex): void {
    this.whole.receive(this, message, from)
  }

  onEpoch(): void {
    this.#cancelBelief?.()
    this.whole.onEpoch(this)
  }

  end(): void {
    this.#cancelBelief?.()
    this.sender.end(this.whole.startedUs)
    this.context.listeners.delete(this.whole.id)
  }

  askAgain(): void {
    this.#absent = undefined
    for (const { key } of this.context.epochs.current.members) this.sender.ask(key)
  }

  /** For a guest: what home's certificate is here, with every vote that the driver has gathered. */
  certificateUnder(decided: Certificate, gathered: readonly Vote[]): Certificate {
    const certificate = certificateFor(this.context.verifier.network, decided)
    const votes = merged(certificate.votes, gathered)
    // Then it needs no one to know home.
    const foreign = new Tally(votes, this.committee).fast ? undefined : certificate.foreign
    return { ...certificate, votes, foreign }
  }

  /** Undefined until some member has sent the outcomes that were certified. */
  receiptsUnder(certificate: Certificate): Receipts | undefined {
    for (const openings of this.openings.values()) {
      if (openings.length !== this.attempt.intents.length || digestOfAll(openings) !== certificate.digest) continue
      return new Receipts(this.context.verifier.network, this.attempt, openings, certificate)
    }
    return undefined
  }

  addEarlier(receipt: CommitReceipt, from: Hex): void {
    ;(this.#earlier ??= new Map()).set(from, receipt)
  }

  earlierReceiptOf(id: Hex): CommitReceipt | undefined {
    return [...(this.#earlier?.values() ?? [])].find((one) => checkReceipt(one, this.context.epochs) === id)
  }

  /** For one of the attempt's transactions. Calls back once it is proved that the attempt never commits. */
  addAbsent(absent: Signed<'absent'>, lapse: () => void): void {
    const { epochs, verifier } = this.context
    if (absent.statement.throughUs < this.whole.timeUs || !isSignedByMember(absent, epochs.current, verifier)) return
    const { size } = (this.#absent ??= new Set()).add(absent.signature.signer)
    if (size >= epochs.current.quorums.oneCorrect) this.believe(size, lapse)
  }

  /** Fewer than n-t signers could all be keys that have been retired. */
  believe(signers: number, action: () => void): void {
    const { rollCall, epochs } = this.context
    const { startedUs } = this.whole
    this.#cancelBelief?.()
    if (signers >= epochs.current.quorums.live || rollCall.covers(startedUs)) action()
    else this.#cancelBelief = rollCall.await(startedUs, action)
  }
}

/** One vote for each member: from the first, where both have one. */
export function merged(first: readonly Vote[], second: readonly Vote[]): Vote[] {
  const signers = new Set(first.map(({ signature }) => signature.signer))
  return [...first, ...second.filter(({ signature }) => !signers.has(signature.signer))]
}

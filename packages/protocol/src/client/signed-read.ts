import {
  hashStatement,
  isSignedByMember,
  toText,
  type Hash,
  type Hex,
  type Member,
  type Signed,
  type Signer,
} from '@psephos/core'
import type { Cancel } from '../host.js'
import { mayGrantRead, UNGRANTED } from '../wire/granted-reads.js'
import { hashAnswer, hashRead, type Answer, type MessageOf, type Read } from '../wire/messages.js'
import type { Listener, Reply, ClientContext } from './context.js'
import type { Session } from './grants.js'
import { TimedOperation } from './timed-operation.js'

export interface ReadRequest {
  signer: Signer
  /** With one, the driver signs under its grant whatever that covers. */
  session?: Session | undefined
  /** `query`, or the name of a read service. */
  topic: string
  body: string
  timeoutMs: number
  /** How many members must give the same answer: a commit quorum, f+1, or one whose answer `accept` can verify. */
  agreement: 'commit' | 'oneCorrect' | 'one'
  /**
   * Sees each member's answer first. `true` ends the read with it, `false` sets it aside, and `undefined` leaves it to
   * `agreement`. It does not see errors, which are only ever believed from a commit quorum.
   */
  accept?: ((answer: Extract<Answer, { type: 'body' }>, member: string) => boolean | undefined) | undefined
  /** How long a member may take before others are asked too. A long poll needs more than the default. */
  patienceMs?: number | undefined
  /** For a query: the timestamp of every round. By default each has a new one. */
  atUs?: number | undefined
}

export type ReadResult =
  | { type: 'answered'; answer: Answer; timeUs: number }
  /** `refusal` is the last that a replica gave, if any. With `isPast`, it is too late for a query at `atUs`. */
  | { type: 'unavailable'; refusal: MessageOf<'refused'> | undefined; isPast?: true }
  | { type: 'rate-limited'; retryAfterMs: number }
  | { type: 'signer-failed'; error: unknown }

interface Round {
  ask: MessageOf<'ask'>
  askedUs: number
  unasked: Member[]
  awaited: Set<Hex>
  answers: Map<Hex, Hash>
  /** How many members refused it as stale. */
  stale: number
  /** By sender: answers that wait for the roll call. */
  early: Map<Hex, Cancel>
}

/** One signed read, asked again at a new timestamp until enough members agree. */
export class SignedRead extends TimedOperation<ReadResult> implements Listener {
  #read!: Read
  #id!: Hash
  #byCaller: Signed<'read'> | undefined
  /** While a grant is to speak for it. */
  #session: Session | undefined
  #grant: Signed<'grant'> | undefined
  #round: Round | undefined
  #rounds = 0
  /** How long each member that refused this round, for the caller's quota, said to wait. */
  readonly #waitsMs = new Map<Hex, number>()
  #refusal: MessageOf<'refused'> | undefined

  constructor(
    context: ClientContext,
    private readonly request: ReadRequest,
    done: (result: ReadResult) => void,
  ) {
    super(context, done)
    const { session } = request
    if (session && mayGrantRead(session.contracts, request)) this.#session = session
    this.setDeadline(request.timeoutMs, () => this.abandon())
    if (context.time.isKnown) this.#sign()
    else this.cancelTimer = context.rollCall.await(context.clock.monotonicUs(), () => this.#sign())
  }

  #sign(): void {
    // Or a signer that is slower than the timeout would be asked again for ever.
    if (this.ended) return
    const { context } = this
    const { signer, topic, body, timeoutMs } = this.request
    const nowUs = context.time.nowUs()
    this.#grant = this.#session && context.grants.current(this.#session, nowUs)
    if (this.#session && !this.#grant) {
      return context.grants.renew(signer, this.#session, nowUs, (result) =>
        'error' in result ? this.end({ type: 'signer-failed', error: result.error }) : this.#sign(),
      )
    }
    // The margin keeps a replica whose clock is ahead from taking a short read for a replay.
    const deadlineUs = context.time.freshUs() + Math.ceil(timeoutMs + context.genesis.timing.graceMs) * 1000
    this.#read = {
      caller: context.signing.keyOf(signer),
      nonce: toText(context.random(16), 'base64url'),
      deadlineUs,
      topic,
      body,
      grant: this.#grant && hashStatement(this.#grant.statement),
    }
    this.#id = hashRead(context.verifier.network, this.#read)
    this.#byCaller = undefined
    // A read must not end inside the call that began it. A query's turn comes later in any case.
    if (this.#grant) return this.#isQuery ? this.#queue() : context.clock.defer(() => this.#queue())
    context.signing.request(signer, { type: 'read', id: this.#id }, (result) => {
      if ('error' in result) return this.end({ type: 'signer-failed', error: result.error })
      this.#byCaller = result.signed
      this.#queue()
    })
  }

  abandon(): void {
    this.end({ type: 'unavailable', refusal: this.#refusal })
  }

  onEpoch(): void {
    this.#again(0)
  }

  receive(message: Reply, from: Hex): void {
    const round = this.#round!
    const { rollCall } = this.context
    if (message.type === 'answer' && !rollCall.covers(round.askedUs)) {
      round.early.get(from)?.()
      return void round.early.set(
        from,
        rollCall.await(round.askedUs, () => this.receive(message, from)),
      )
    }
    if (message.type === 'refused') this.#refusal = message
    else if (message.type !== 'answer' || !this.#count(message)) return
    if (this.ended || !round.awaited.delete(from)) return
    if (message.type === 'refused' && message.why === 'rate') this.#waitsMs.set(from, message.retryAfterMs)
    const isStale = message.type === 'refused' && message.why === 'stale' && this.request.atUs !== undefined
    if (isStale && ++round.stale >= this.context.epochs.current.quorums.oneCorrect)
      return this.end({ type: 'unavailable', refusal: message, isPast: true })
    if (round.awaited.size > 0) return
    if (round.unasked.length > 0) this.#ask(this.context.epochs.current.quorums.oneCorrect)
    else this.#endRound(Math.min(2 ** this.#rounds, this.context.genesis.timing.takeoverMs))
  }

  /** Only queries take a place in flight: a long poll would keep one from a transaction. */
  get #isQuery(): boolean {
    return this.request.topic === 'query'
  }

  #queue(): void {
    if (this.ended) return
    const { time, grants } = this.context
    const nowUs = time.nowUs()
    const isGrantOver = this.#grant !== (this.#session && grants.current(this.#session, nowUs))
    // A deadline passes first only if the members' time has stepped, or this machine was suspended.
    if (isGrantOver || nowUs > this.#read.deadlineUs) this.#sign()
    else if (this.#isQuery)
      this.context.queries.acquire(() => (this.#mayBegin() ? this.#begin() : this.context.queries.release()))
    else if (this.#mayBegin()) this.#begin()
  }

  #mayBegin(): boolean {
    const retryAfterMs = this.context.allowances.take('reads', this.#read.caller)
    if (retryAfterMs > 0) this.end({ type: 'rate-limited', retryAfterMs })
    return !this.ended
  }

  /** A read writes nothing, so the refusals of f+1 members are proof enough that its caller is over a quota. */
  #endRound(delayMs: number): void {
    const { epochs, allowances } = this.context
    const retryAfterMs = [...this.#waitsMs.values()].sort((a, b) => b - a)[epochs.current.quorums.oneCorrect - 1]
    if (!retryAfterMs) return this.#again(delayMs)
    allowances.learn('reads', this.#read.caller, { retryAfterMs, perSecond: Infinity })
    this.end({ type: 'rate-limited', retryAfterMs })
  }

  #begin(): void {
    const { context } = this
    const { members, epoch, quorums } = context.epochs.current
    const ask = {
      type: 'ask',
      read: this.#read,
      // Signed only now, so that it shares the signature of the frame that it leaves in.
      byCaller: (this.#byCaller ??= context.sign({ type: 'read', id: this.#id })),
      grant: this.#grant,
      epoch,
      timeUs: this.request.atUs ?? Math.max(context.time.nextUs(), this.#isQuery ? context.time.freshUs() : 0),
    } as const
    // Load is spread by starting anywhere, and members that are slow come last.
    const start = this.request.agreement === 'commit' ? 0 : context.random(1)[0]! % members.length
    const rotated = [...members.slice(start), ...members.slice(0, start)]
    const unasked = ['prompt', 'slow'].flatMap((wanted) =>
      rotated.filter(({ key }) => context.responsivenessOf(key) === wanted),
    )
    const askedUs = context.clock.monotonicUs()
    this.#round = { ask, askedUs, unasked, awaited: new Set(), answers: new Map(), stale: 0, early: new Map() }
    // In the same frame, so that it costs no round trip.
    context.rollCall.call()
    this.#rounds++
    this.#waitsMs.clear()
    context.listeners.set(this.#id, this)
    this.#ask({ commit: quorums.n, oneCorrect: quorums.oneCorrect, one: 1 }[this.request.agreement])
  }

  #ask(count: number): void {
    const { context } = this
    const round = this.#round!
    for (const { key } of round.unasked.splice(0, count)) {
      round.awaited.add(key)
      context.send(key, round.ask)
    }
    const { takeoverMs } = context.genesis.timing
    const patienceMs =
      this.request.patienceMs ?? takeoverMs * (round.unasked.length > 0 ? 1 : 2 ** Math.min(this.#rounds, 4))
    this.cancelTimer?.()
    this.cancelTimer = context.clock.after(patienceMs, () => {
      if (round.unasked.length === 0) return this.#endRound(0)
      for (const key of round.awaited) context.onLate?.(key)
      this.#ask(context.epochs.current.quorums.oneCorrect)
    })
  }

  /** False for what is not an answer to this round, or has ended it for another. */
  #count({ answer, byMember }: MessageOf<'answer'>): boolean {
    const { epochs, verifier } = this.context
    const { answers, ask } = this.#round!
    const { statement, signature } = byMember
    const isGenuine =
      statement.timeUs === ask.timeUs &&
      isSignedByMember(byMember, epochs.current, verifier) &&
      statement.hash === hashAnswer(answer)
    if (!isGenuine || answers.has(signature.signer)) return false
    this.context.onPrompt(signature.signer)
    const accepted =
      answer.type === 'body'
        ? this.request.accept?.(answer, epochs.current.memberOf(signature.signer)!.name)
        : undefined
    answers.set(signature.signer, accepted === false ? '' : statement.hash)

    const { commit, oneCorrect } = epochs.current.quorums
    // A correct member's error may be true of it alone: it has pruned, is damaged, or has yet to hear of the caller.
    const agreement = answer.type === 'error' ? 'commit' : this.request.agreement
    const needed = { commit, oneCorrect, one: 1 }[agreement]
    const matching = [...answers.values()].filter((other) => other === statement.hash).length
    if (!(accepted ?? matching >= needed)) return true
    if (this.#session && answer.type === 'error' && answer.code === UNGRANTED) {
      this.#session = undefined
      this.#again(0)
      return false
    }
    this.context.time.passed(ask.timeUs)
    this.end({ type: 'answered', answer, timeUs: ask.timeUs })
    return true
  }

  #again(delayMs: number): void {
    this.land()
    this.cancelTimer = this.context.clock.after(delayMs, () => this.#queue())
  }

  protected land(): void {
    this.cancelTimer?.()
    if (!this.#round) return
    for (const cancel of this.#round.early.values()) cancel()
    this.#round = undefined
    this.context.listeners.delete(this.#id)
    if (this.#isQuery) this.context.queries.release()
  }
}

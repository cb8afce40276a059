import {
  Epochs,
  hashGenesis,
  Malformed,
  Verifier,
  type Committee,
  type EpochMark,
  type Genesis,
  type Hex,
  type KeyPair,
  type Signed,
  type Verify,
} from '@psephos/core'
import type { Cancel, Clock, Link, LinkListener } from '../host.js'
import { decodeFrame, type Message, type MessageOf } from '../wire/messages.js'
import { Outbox } from '../wire/outbox.js'
import { ROLL_CALL_LASTS_US, RollCall } from '../wire/roll-call.js'
import { Allowances } from './allowances.js'
import { Bundler } from './bundler.js'
import { CallerSigning } from './caller-signing.js'
import { Deadlines } from './deadlines.js'
import { Dispatcher } from './dispatcher.js'
import { Flights } from './flights.js'
import { Grants } from './grants.js'
import { MemberLinks } from './member-links.js'
import { NetworkTime } from './network-time.js'
import { Pacing } from './pacing.js'
import { QueryWindow } from './query-window.js'
import { RollCallTimers } from './roll-call-timers.js'
import { SignedRead, type ReadRequest, type ReadResult } from './signed-read.js'
import type { Listener, Operation, ClientContext } from './context.js'
import { Submission } from './submission.js'
import type { TransactRequest, TransactResult } from './transact.js'
import { Uplink } from './uplink.js'

export interface ClientOptions {
  /** The genesis hash. The genesis itself comes from any replica. */
  network: Hex
  /** An epoch that is known to have begun. No earlier committee is believed, nor any history without it. */
  since?: EpochMark | undefined
  /** The driver's key. A caller with the same key needs no signature of its own. */
  key: KeyPair
  clock: Clock
  random(length: number): Uint8Array
  /** Whom to keep links to: called once the genesis is known, and at each epoch. */
  onCommittee?(committee: Committee, genesis: Genesis): void
  /** The members of a committee have shown that it is in office: called once for each epoch. */
  onInOffice?(epochs: Epochs): void
  /** It knows the network and its time, so `transact` and `read` may be called. */
  onReady?(): void
  verify?: Verify
}

/** The driver: it runs any number of callers' transactions and reads over one link to each member. */
export class Client implements LinkListener {
  /** The last that was about no request, as when a node belongs to another network. */
  refusal: MessageOf<'refused'> | undefined
  /** When an upload or the backlog last moved, by the monotonic clock. Until then, a call that waits has not stalled. */
  progressUs = -Infinity
  readonly #options: ClientOptions
  readonly #verifier: Verifier
  readonly #outbox: Outbox
  readonly #signing: CallerSigning
  readonly #time: NetworkTime
  readonly #rollCall: RollCall
  readonly #rollCallTimers: RollCallTimers
  readonly #links: MemberLinks
  readonly #listeners = new Map<string, Listener>()
  readonly #operations = new Set<Operation>()
  #context: ClientContext | undefined
  readonly #dispatcher: Dispatcher
  #flushing = false
  /** Whether anything has queued since the window was last looked at. */
  #isQueuedAgain = false
  #epochInOffice = -1
  #closed = false

  constructor(options: ClientOptions) {
    this.#options = options
    this.#verifier = new Verifier(options.network, options.verify)
    this.#outbox = new Outbox(options.key, this.#verifier, () => this.#wake())
    this.#signing = new CallerSigning(options.network, () => this.#wake())
    this.#time = new NetworkTime(options.clock)
    this.#links = new MemberLinks(options.clock)
    this.#rollCall = new RollCall(options.clock, options.random, () => this.#hello(this.#links.all))
    this.#rollCallTimers = new RollCallTimers(
      options.clock,
      this.#rollCall,
      () => !this.isReady || this.#rollCall.isAwaited || (this.#time.isVague && this.#operations.size > 0),
    )
    this.#dispatcher = new Dispatcher(
      () => this.#known,
      () => this.#wakeAgain(),
      () => this.#progress(),
    )
  }

  get isReady(): boolean {
    return this.#time.isKnown
  }

  get genesis(): Genesis {
    return this.#known.genesis
  }

  get epochs(): Epochs {
    return this.#known.epochs
  }

  /** The members' time. */
  nowUs(): number {
    return this.#time.nowUs()
  }

  /** As `nowUs`, for reading what is there by now: where the time is in doubt, this is the later. */
  freshUs(): number {
    return this.#time.freshUs()
  }

  /** Whatever it does next comes after all that another shard's driver has done, unless that shard's time is far ahead. */
  follow(other: Client): void {
    this.#time.passed(Math.min(other.#time.nextUs(), this.nowUs() + this.genesis.timing.aheadMs * 500))
  }

  /** Whether to `askTime` first, for a deadline that is not already past. */
  get isTimeInDoubt(): boolean {
    if (!this.#time.isBehindClock) return false
    // Early enough that a busy client never waits.
    this.#rollCall.call()
    return this.#time.hasClockJumped || !this.#rollCall.covers(this.#options.clock.monotonicUs())
  }

  /** Calls back once the members have told the time anew. */
  askTime(done: () => void): Cancel {
    const marginUs = this.#time.hasClockJumped ? ROLL_CALL_LASTS_US : 0
    return this.#rollCall.await(this.#options.clock.monotonicUs() + marginUs, done)
  }

  /** Why it is not ready, if members have been reached. */
  get doubt(): string | undefined {
    if (this.isReady || !this.#context) return undefined
    const { epoch, quorums } = this.#context.epochs.current
    const { since } = this.#options
    return since && epoch < since.number
      ? `the profile has seen epoch ${since.number}, and they show no history that leads to it`
      : `${quorums.live} of the ${quorums.n} members of epoch ${epoch} must answer`
  }

  /** The members by name, as far as they are known. It is a hint for people: a relay could fake it. */
  get reach(): { reachable: string[]; missing: string[]; needed: number } {
    const { members = [], quorums } = this.#context?.epochs.current ?? {}
    const reachable: string[] = []
    const missing: string[] = []
    for (const { name, key } of members) (this.#links.isReachable(key) ? reachable : missing).push(name)
    return { reachable, missing, needed: quorums?.live ?? 0 }
  }

  /** `done` is called once, and never from inside this call. */
  transact(
    request: TransactRequest<Client>,
    done: (result: TransactResult) => void,
  ): Operation & Pick<Submission, 'id' | 'deadlineUs'> {
    const guests = request.guests?.map((guest) => ({ ...guest, shard: guest.client.#ready }))
    return new Submission(this.#ready, request, guests, done)
  }

  read(request: ReadRequest, done: (result: ReadResult) => void): Operation {
    return new SignedRead(this.#known, request, done)
  }

  /** Sends the certificates that are still queued, and ends every operation with what is known of it. */
  close(): void {
    this.#closed = true
    this.#outbox.take()?.()
    this.#rollCallTimers.stop()
    this.#context?.bundler.stop()
    for (const operation of this.#operations) operation.abandon()
    for (const listener of this.#listeners.values()) listener.stop?.()
  }

  opened(link: Link): void {
    if (this.#closed) return
    this.#links.opened(link)
    this.#context?.uplink.opened(link.remoteKey!)
    this.#hello([link])
    this.#rollCallTimers.start()
    if (this.#context?.epochs.current.memberOf(link.remoteKey)) {
      for (const { finisher } of this.#listeners.values()) finisher?.remind(link.remoteKey!)
    }
  }

  closed(link: Link): void {
    this.#links.closed(link)
    for (const { finisher } of [...this.#listeners.values()]) finisher?.review()
  }

  received(link: Link, frame: string): void {
    const from = link.remoteKey
    if (!from || this.#closed) return
    let messages: readonly Message[]
    try {
      messages = decodeFrame(frame)
    } catch (error) {
      if (error instanceof Malformed) return
      throw error
    }
    for (const message of messages) this.#route(message, from)
    if (this.#context?.epochs.current.memberOf(from)) this.#links.heard(from)
  }

  get #ready(): ClientContext {
    if (!this.#time.isKnown) throw new Error("the client does not know the members' time yet")
    return this.#known
  }

  get #known(): ClientContext {
    if (!this.#context) throw new Error('the client does not know the network yet')
    return this.#context
  }

  #route(message: Message, from: Hex): void {
    const listeners = this.#listeners
    switch (message.type) {
      case 'welcome':
        return this.#welcome(message, from)
      case 'vote':
        return listeners.get(message.vote.statement.attempt)?.receive(message, from)
      case 'logged':
        return listeners.get(message.logged.entry.statement.attempt)?.receive(message, from)
      case 'prepared':
        return listeners.get(message.prepare.statement.attempt)?.receive(message, from)
      case 'decided':
        return listeners.get(message.certificate.attempt)?.receive(message, from)
      case 'absent':
        // The members' time may have stepped past ours.
        this.#rollCall.call()
        return listeners.get(message.attempt)?.receive(message, from)
      case 'receipt':
      case 'held':
        return listeners.get(message.attempt)?.receive(message, from)
      case 'uploaded':
      case 'holding':
        return listeners.get(message.body)?.receive(message, from)
      case 'answer':
        return listeners.get(message.byMember.statement.read)?.receive(message, from)
      case 'refused':
        // Our epoch or our time may be out of date, and a replica that refuses is not worth waiting for.
        if (message.about) this.#rollCall.call()
        else this.refusal = message
        this.#links.onLate(from)
        return listeners.get(message.about)?.receive(message, from)
    }
  }

  /** Nothing here is taken on trust: the genesis has its hash, a change its seal, and the time its signature. */
  #welcome({ genesis, changes, time }: MessageOf<'welcome'>, from: Hex): void {
    const isFirst = !this.#context && genesis !== null && hashGenesis(genesis) === this.#options.network
    if (isFirst) this.#context = this.#newContext(genesis)
    const context = this.#context
    if (!context) return
    const { epochs } = context
    const moved = changes.filter((change) => epochs.follow(change)).length > 0
    const committee = epochs.current
    if (isFirst || moved) this.#options.onCommittee?.(committee, context.genesis)
    if (moved) {
      this.#time.keepOnly((key) => committee.memberOf(key) !== undefined)
      this.#rollCall.beginEpoch()
      this.#rollCallTimers.beginEpoch()
      for (const listener of [...this.#listeners.values()]) listener.onEpoch()
    }
    if (time?.signature.epoch === committee.epoch && epochs.isUpToMark) this.#hearTime(time, context)
    else if (committee.memberOf(from) && this.#epochInOffice < committee.epoch) this.#rollCallTimers.recall()
    this.#wake()
  }

  #hearTime(time: Signed<'time'>, { epochs, genesis, uplink }: ClientContext): void {
    const sentUs = this.#rollCall.hear(time, epochs)
    if (sentUs === undefined) return
    uplink.answered(time.signature.signer, sentUs)
    this.#time.sample(time.signature.signer, sentUs, time.statement.timeUs)
    if (this.#rollCall.covers(sentUs)) {
      const wasReady = this.isReady
      this.#time.settle(genesis.timing)
      if (this.#epochInOffice < epochs.current.epoch) this.#options.onInOffice?.(epochs)
      this.#epochInOffice = epochs.current.epoch
      if (!wasReady) this.#options.onReady?.()
    }
    this.#rollCall.release()
  }

  #hello(links: Iterable<Link>): void {
    const hello = {
      type: 'hello',
      network: this.#options.network,
      epoch: this.#context?.epochs.current.epoch ?? null,
      challenge: this.#rollCall.challenge(),
    } as const
    for (const link of links) {
      this.#outbox.send(link, hello)
      this.#links.expect(link)
    }
  }

  /** All that callers ask for in one turn of the event loop, and the certificates of the last, leave as one frame. */
  #wake(): void {
    if (this.#flushing) return
    this.#flushing = true
    this.#options.clock.defer(() => {
      if (this.#closed) return
      this.#signing.flush()
      this.#isQueuedAgain = false
      this.#admit()
      this.#flushing = false
      this.#outbox.take()?.()
      if (this.#dispatcher.isBehind) this.#dispatcher.advance()
      if (this.#signing.isWaiting || this.#isQueuedAgain) this.#wake()
    })
  }

  /** For what may queue while the last are being sent. */
  #wakeAgain(): void {
    this.#isQueuedAgain = true
    this.#wake()
  }

  #progress(): void {
    this.progressUs = this.#options.clock.monotonicUs()
  }

  #admit(): void {
    // With fewer links nothing could commit, and what is never sent can be reported as such.
    if (!this.#context?.hasQuorum()) return
    this.#context.queries.launch()
    this.#context.flights.launch()
    this.#context.bundler.flush()
  }

  #newContext(genesis: Genesis): ClientContext {
    const epochs = new Epochs(genesis, this.#verifier, this.#options.since)
    const flights = new Flights({
      clock: this.#options.clock,
      timing: genesis.timing,
      delayUs: () => this.#time.delayUs,
      isUplinkFull: () => this.#dispatcher.isBehind,
      wake: () => this.#wakeAgain(),
      progress: () => this.#progress(),
    })
    const context: ClientContext = {
      key: this.#outbox.key,
      genesis,
      epochs,
      clock: this.#options.clock,
      verifier: this.#verifier,
      time: this.#time,
      rollCall: this.#rollCall,
      pacing: new Pacing(this.#options.clock, genesis.timing, () => this.#time.delayUs),
      allowances: new Allowances(this.#options.clock),
      signing: this.#signing,
      grants: new Grants(this.#outbox.key, this.#signing, this.#time),
      bundler: new Bundler(
        this.#options.clock,
        (bundle, report) => this.#dispatcher.send(bundle, report),
        () => this.#wakeAgain(),
        flights,
      ),
      flights,
      queries: new QueryWindow({ onQueued: () => this.#wakeAgain(), onRoom: () => this.#wake() }),
      uplink: new Uplink(this.#options.clock, genesis.timing),
      deadlines: new Deadlines(this.#options.clock),
      listeners: this.#listeners,
      operations: this.#operations,
      random: (length) => this.#options.random(length),
      sign: (statement) => this.#outbox.sign(statement, 0),
      send: (member, message) => this.#outbox.send(this.#links.to(member), message),
      broadcast: (message) => epochs.current.members.forEach(({ key }) => context.send(key, message)),
      hasQuorum: () => this.#links.hasQuorum(epochs.current),
      responsivenessOf: (member) => this.#links.responsivenessOf(member),
      onLate: (member) => this.#links.onLate(member),
      onPrompt: (member) => this.#links.onPrompt(member),
      onEquivocation: (proof) => context.broadcast({ type: 'equivocated', proof }),
      queue: (queued, isFirst) => {
        context.flights.add(queued, isFirst)
        this.#wakeAgain()
      },
    }
    return context
  }
}

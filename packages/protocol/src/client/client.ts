import {
  Epochs,
  hashGenesis,
  Malformed,
  Verifier,
  type Committee,
  type Genesis,
  type Hex,
  type KeyPair,
  type Verify,
} from '@psephos/core'
import type { Cancel, Clock, Link, LinkListener } from '../host.js'
import type { Responsiveness } from '../recovery/finisher.js'
import { Links } from '../wire/links.js'
import { decodeFrame, type Message, type MessageOf } from '../wire/messages.js'
import { Outbox } from '../wire/outbox.js'
import { Allowances } from './allowances.js'
import { CallerSigning } from './caller-signing.js'
import { Flights } from './flights.js'
import { NetworkTime } from './network-time.js'
import { Pacing } from './pacing.js'
import { Reading, type ReadRequest, type ReadResult } from './reading.js'
import type { Listener, Operation, Session } from './session.js'
import { Submission } from './submission.js'
import type { TransactRequest, TransactResult } from './transact.js'

const HELLO_MS = 2000

export interface ClientOptions {
  /** The genesis hash. The genesis itself comes from any replica. */
  network: Hex
  /** The driver's key. A caller with the same key needs no signature of its own. */
  key: KeyPair
  clock: Clock
  random(length: number): Uint8Array
  /** Whom to keep links to: called once the genesis is known, and at each epoch. */
  onCommittee?(committee: Committee, genesis: Genesis): void
  /** It knows the network and its time, so `transact` and `read` may be called. */
  onReady?(): void
  verify?: Verify
}

/** The driver: it runs any number of callers' transactions and reads over one link to each member. */
export class Client implements LinkListener {
  /** The last that was about no request, as when a node belongs to another network. */
  refusal: MessageOf<'refused'> | undefined
  readonly #options: ClientOptions
  readonly #verifier: Verifier
  readonly #outbox: Outbox
  readonly #signing: CallerSigning
  readonly #time: NetworkTime
  readonly #links = new Links()
  readonly #open = new Set<Link>()
  readonly #slow = new Set<Hex>()
  readonly #listeners = new Map<string, Listener>()
  readonly #operations = new Set<Operation>()
  #session: Session | undefined
  #ready = false
  readonly #flights: Flights
  #flushing = false
  #lastHelloUs = -Infinity
  #cancelHello: Cancel | undefined
  #closed = false

  constructor(options: ClientOptions) {
    this.#options = options
    this.#verifier = new Verifier(options.network, options.verify)
    this.#outbox = new Outbox(options.key, this.#verifier, () => this.#wake())
    this.#signing = new CallerSigning(options.network, () => this.#wake())
    this.#time = new NetworkTime(options.clock)
    this.#flights = new Flights(options.clock, () => 2 * this.#time.delayUs + this.genesis.timing.takeoverMs * 1000)
  }

  get isReady(): boolean {
    return this.#ready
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

  responsivenessOf(member: Hex): Responsiveness {
    return !this.#links.to(member) ? 'down' : this.#slow.has(member) ? 'slow' : 'prompt'
  }

  /** `done` is called once, and never from inside this call. */
  transact(
    request: TransactRequest,
    done: (result: TransactResult) => void,
  ): Operation & Pick<Submission, 'id' | 'deadlineUs'> {
    return new Submission(this.#known, request, done)
  }

  read(request: ReadRequest, done: (result: ReadResult) => void): Operation {
    return new Reading(this.#known, request, done)
  }

  /** Sends the certificates that are still queued, and ends every operation with what is known of it. */
  close(): void {
    this.#closed = true
    this.#outbox.take()?.()
    this.#cancelHello?.()
    for (const operation of this.#operations) operation.abandon()
  }

  opened(link: Link): void {
    if (this.#closed) return
    this.#open.add(link)
    this.#links.add(link)
    this.#slow.delete(link.remoteKey!)
    this.#hello([link])
    if (!this.#cancelHello) this.#keepInTouch()
    if (this.#session?.epochs.current.memberOf(link.remoteKey)) {
      for (const { finisher } of this.#listeners.values()) finisher?.remind(link.remoteKey!)
    }
  }

  closed(link: Link): void {
    this.#open.delete(link)
    this.#links.remove(link)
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
  }

  get #known(): Session {
    if (!this.#ready) throw new Error('the client does not know the network yet')
    return this.#session!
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
      case 'decided':
        return listeners.get(message.certificate.attempt)?.receive(message, from)
      case 'receipt':
      case 'absent':
      case 'held':
        return listeners.get(message.attempt)?.receive(message, from)
      case 'answer':
        return listeners.get(message.byMember.statement.read)?.receive(message, from)
      case 'refused':
        // Our epoch or our time may be out of date, and a replica that refuses is not worth waiting for.
        if (message.about && this.#options.clock.monotonicUs() - this.#lastHelloUs > 100_000) this.#hello(this.#open)
        if (!message.about) this.refusal = message
        this.#slow.add(from)
        return listeners.get(message.about)?.receive(message, from)
    }
  }

  #welcome({ genesis, changes, sentUs, time }: MessageOf<'welcome'>, from: Hex): void {
    const isFirst = !this.#session && genesis !== null && hashGenesis(genesis) === this.#options.network
    if (isFirst) this.#session = this.#newSession(genesis)
    if (!this.#session) return
    const { epochs } = this.#session
    const moved = changes.filter((change) => epochs.follow(change)).length > 0
    const committee = epochs.current
    if (moved) this.#time.keepOnly((key) => committee.memberOf(key) !== undefined)
    // Unsigned, a gateway could have the client sign attempts for next year, and release them then.
    const isMembersTime = committee.memberOf(from) && this.#verifier.isSignedBy(time, from)
    if (isMembersTime) this.#time.sample(from, sentUs, time.statement.clockUs)
    const knowsTime = this.#time.settle(committee.quorums.f)
    if (isFirst || moved) this.#options.onCommittee?.(committee, this.#session.genesis)
    if (moved) for (const listener of [...this.#listeners.values()]) listener.onEpoch()
    if (!this.#ready && knowsTime) {
      this.#ready = true
      this.#options.onReady?.()
    }
    if (this.#flights.isWaiting) this.#wake()
  }

  #hello(links: Iterable<Link>): void {
    const sentUs = Math.floor(this.#options.clock.monotonicUs())
    if (links === this.#open) this.#lastHelloUs = sentUs
    const hello = {
      type: 'hello',
      network: this.#options.network,
      epoch: this.#session?.epochs.current.epoch ?? null,
      sentUs,
    } as const
    for (const link of links) this.#outbox.send(link, hello)
  }

  #keepInTouch(): void {
    this.#cancelHello = this.#options.clock.after(this.#ready ? HELLO_MS : HELLO_MS / 8, () => {
      this.#hello(this.#open)
      this.#keepInTouch()
    })
  }

  /** All that callers ask for in one turn of the event loop, and the certificates of the last, leave as one frame. */
  #wake(): void {
    if (this.#flushing) return
    this.#flushing = true
    this.#options.clock.defer(() => {
      if (this.#closed) return
      this.#signing.flush()
      this.#admit()
      this.#flushing = false
      this.#outbox.take()?.()
      if (this.#signing.isWaiting) this.#wake()
    })
  }

  #admit(): void {
    const committee = this.#session?.epochs.current
    // With fewer links nothing could commit, and what is never sent can be reported as such.
    if (!committee || committee.members.filter(({ key }) => this.#links.to(key)).length < committee.quorums.live) return
    this.#flights.launch()
  }

  #newSession(genesis: Genesis): Session {
    const epochs = new Epochs(genesis, this.#verifier)
    const session: Session = {
      key: this.#outbox.key,
      genesis,
      epochs,
      clock: this.#options.clock,
      verifier: this.#verifier,
      time: this.#time,
      pacing: new Pacing(this.#options.clock, genesis.timing, () => this.#time.delayUs),
      allowances: new Allowances(this.#options.clock),
      signing: this.#signing,
      listeners: this.#listeners,
      operations: this.#operations,
      random: (length) => this.#options.random(length),
      sign: (statement) => this.#outbox.sign(statement, 0),
      send: (member, message) => this.#outbox.send(this.#links.to(member), message),
      broadcast: (message) => epochs.current.members.forEach(({ key }) => session.send(key, message)),
      responsivenessOf: (member) => this.responsivenessOf(member),
      onLate: (member) => this.#slow.add(member),
      onPrompt: (member) => this.#slow.delete(member),
      onEquivocation: (proof) => session.broadcast({ type: 'equivocated', proof }),
      acquire: (action) => {
        this.#flights.add(action)
        this.#wake()
      },
      release: (startedUs) => {
        this.#flights.land(startedUs)
        if (this.#flights.isWaiting) this.#wake()
      },
    }
    return session
  }
}

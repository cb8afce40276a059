import { decodeEnvelope, encode, LIMITS, Malformed, type Signer } from '@psephos/core'
import type { Clock, Operation, ReadRequest, ReadResult, Session, Topic } from '@psephos/protocol'
import { errorOfAnswer, errorOfRefusal, rateLimited, signerFailed, tooLarge } from '../calls/errors.js'
import type { WaitOptions } from '../calls/types.js'
import { invalidArgument, PsephosError } from '../error.js'
import { proven } from '../keys/outside-signer.js'
import { isLocalKey } from '../keys/secret-key.js'
import { Lane } from './lane.js'
import type { Connection } from './connection.js'
import type { Wait } from './wait.js'

export type { Wait }

const DEFAULT_TIMEOUT_MS = 30_000
/** How long a member may take over a read that goes to its disk, before another is asked too. */
const PATIENCE_MS = 1000
const DRAIN_MS = 2000
const ASKED_AT_ONCE = 32
const SEAL_POLLS_AT_ONCE = 2

export interface Agreement<Answer> extends Pick<ReadRequest, 'agreement' | 'patienceMs'> {
  accept?(answer: Answer, member: string): boolean | undefined
}

/** A shard that has yet to be found. */
interface OtherShard {
  root: Caller
  name: string
  connect(caller: Caller, wait: Wait): Promise<void>
}

/** One listener for each signal, however many requests share it. */
const abortable = new WeakMap<AbortSignal, Set<Operation>>()

function operationsOn(signal: AbortSignal): Set<Operation> {
  const known = abortable.get(signal)
  if (known) return known
  const operations = new Set<Operation>()
  signal.addEventListener('abort', () => operations.forEach((operation) => operation.abandon()))
  abortable.set(signal, operations)
  return operations
}

/** One signer's use of a connection. It turns the driver's callbacks into promises that can be cut short. */
export class Caller {
  /** Whoever waits here mostly finds that the poll before has brought what it wants. */
  readonly sealPolls = new Lane(this, SEAL_POLLS_AT_ONCE)
  readonly signer: Signer
  readonly asking = new Lane(this, ASKED_AT_ONCE)
  readonly clock: Clock
  /** The one that `connect` made. It closes those of other shards. */
  readonly root: Caller
  /** In the root: each shard's caller, by the shard's name and by its genesis hash. */
  readonly shards = new Map<string, Caller>()
  /** In the root: the other shards' callers that have a connection. */
  readonly attached = new Set<Caller>()
  /** What stands for its shard in a prepared call. */
  readonly label: string
  /** Its shard's name, as it was asked for or has since been learned. */
  name: string | undefined
  /** Another that may know of its shard, if the root does not. */
  via: Caller | undefined
  /** When it was given its connection. */
  attachedUs: number | undefined
  /** Until then, `connect` comes before any other use. */
  isConnected: boolean
  readonly #operations = new Set<Operation>()
  #connection: Connection | undefined
  #closing: Promise<unknown> | undefined
  #leaving: Promise<void> | undefined

  constructor(
    private readonly place: Connection | OtherShard,
    signer: Signer,
    readonly session: Session | undefined,
    private readonly defaultTimeoutMs = DEFAULT_TIMEOUT_MS,
  ) {
    this.isConnected = !('root' in place)
    this.signer = !this.isConnected || isLocalKey(signer) ? signer : proven(signer)
    if ('root' in place) {
      this.root = place.root
      this.clock = place.root.clock
      this.label = this.name = place.name
    } else {
      this.root = this
      this.clock = place.clock
      this.shards.set((this.label = place.network), this)
      this.attach(place)
    }
  }

  get connection(): Connection {
    if (this.#connection) return this.#connection
    throw new PsephosError('UNAVAILABLE', `${this.name} connects on first use: await its ready() first`)
  }

  get isClosed(): boolean {
    return (this.#closing ?? this.root.#closing) !== undefined
  }

  newShard(name: string, connect: OtherShard['connect']): Caller {
    return new Caller({ root: this, name, connect }, this.signer, this.session, this.defaultTimeoutMs)
  }

  attach(connection: Connection): void {
    this.#connection = connection
    this.attachedUs = this.clock.monotonicUs()
    connection.join()
    if (this.root !== this) this.root.attached.add(this)
  }

  async connect(wait: Wait): Promise<void> {
    if (!this.isConnected) await (this.place as OtherShard).connect(this, wait)
  }

  wait({ timeoutMs = this.defaultTimeoutMs, signal }: WaitOptions): Wait {
    if (typeof timeoutMs !== 'number' || !(timeoutMs > 0 && timeoutMs <= LIMITS.deadlineMs)) {
      throw invalidArgument('timeoutMs', `expected a number of milliseconds above 0, up to ${LIMITS.deadlineMs}`)
    }
    if (signal && typeof signal.addEventListener !== 'function') {
      throw invalidArgument('signal', "expected an AbortSignal, such as an AbortController's signal")
    }
    return { endUs: this.clock.monotonicUs() + timeoutMs * 1000, signal }
  }

  remainingMs({ endUs }: Wait): number {
    return Math.max(0, (endUs - this.clock.monotonicUs()) / 1000)
  }

  /** Why a wait was cut short, if it was. */
  interruption({ signal }: Wait): string | undefined {
    return this.isClosed ? 'the ledger was closed' : signal?.aborted ? 'the request was aborted' : undefined
  }

  /** Runs an operation until it ends, the signal aborts, or the ledger is closed. */
  run<Result>(wait: Wait, start: (done: (result: Result) => void) => Operation): Promise<Result> {
    const held = this.connection.holdBack?.(this.signer)
    if (held) return held.then(() => this.run(wait, start))
    return new Promise((resolve) => {
      const { signal } = wait
      const why = this.interruption(wait)
      if (why) throw new PsephosError('UNAVAILABLE', `${why}, so nothing was sent`, { cause: signal?.reason })
      const { operations, clock } = this.connection
      const sharing = signal && operationsOn(signal)
      const operation = start((result) => {
        this.#operations.delete(operation)
        operations.delete(operation)
        sharing?.delete(operation)
        resolve(result)
      })
      this.#operations.add(operation)
      operations.set(operation, clock.monotonicUs())
      sharing?.add(operation)
    })
  }

  /** Gives the body of the answer. */
  async read(
    topic: string,
    body: string,
    wait: Wait,
    how: Pick<ReadRequest, 'agreement' | 'patienceMs' | 'accept'>,
  ): Promise<string> {
    if (body.length > LIMITS.questionLength) throw tooLarge(body.length)
    const request = {
      signer: this.signer,
      session: this.session,
      topic,
      body,
      timeoutMs: this.remainingMs(wait),
      ...how,
    }
    return this.bodyOf(await this.run<ReadResult>(wait, (done) => this.connection.client.read(request, done)), wait)
  }

  /** @throws PsephosError for any result but an answer */
  bodyOf(result: ReadResult, wait: Wait): string {
    if (result.type === 'signer-failed') throw signerFailed(result.error)
    if (result.type === 'rate-limited') throw rateLimited(result.retryAfterMs)
    if (result.type === 'unavailable') throw errorOfRefusal(result.refusal) ?? this.unavailable(wait, result.refusal)
    if (result.answer.type === 'error') throw errorOfAnswer(result.answer)
    return result.answer.body
  }

  async ask<Q, A>(topic: Topic<Q, A>, question: Q, wait: Wait, how: Agreement<A>): Promise<A> {
    const { accept, agreement, patienceMs = PATIENCE_MS } = how
    const check: ReadRequest['accept'] = ({ body }, member) => {
      try {
        return accept!(decodeEnvelope(topic.answer, body), member)
      } catch (error) {
        if (error instanceof Malformed) return false
        throw error
      }
    }
    const asked = encode(topic.question, question)
    const read = () => this.read(topic.name, asked, wait, { agreement, patienceMs, accept: accept && check })
    return decodeEnvelope(topic.answer, await this.asking.run(wait, read))
  }

  unavailable(wait: Wait, refusal?: { detail: string }, id?: string): PsephosError {
    const why =
      this.interruption(wait) ??
      `too few members answered in time${refusal ? ` (one said: ${refusal.detail})` : this.connection.problems()}: ` +
        'check that the network is running and in reach, and try again'
    return new PsephosError('UNAVAILABLE', why, { id, cause: wait.signal?.reason })
  }

  /** Waits for the connection to know the network. */
  async ready(wait: Wait): Promise<void> {
    const { connection } = this
    if (connection.client.isReady) return
    const failure = await this.run<{ error: unknown } | undefined>(wait, (done) => {
      const end = (result?: { error: unknown }): void => (cancel?.(), done(result))
      const abandon = (): void => end({ error: this.unavailable(wait, connection.client.refusal) })
      const cancel = wait.endUs < Infinity ? connection.clock.after(this.remainingMs(wait), abandon) : undefined
      connection.ready.then(
        () => end(),
        (error: unknown) => end({ error }),
      )
      return { abandon }
    })
    if (failure) throw failure.error
  }

  /** Waits for the members to tell the time anew. */
  async askTime(wait: Wait): Promise<void> {
    const { client, clock } = this.connection
    const isTold = await this.run<boolean>(wait, (done) => {
      const end = (isTold: boolean): void => (cancels.forEach((cancel) => cancel()), done(isTold))
      const cancels = [client.askTime(() => end(true)), clock.after(this.remainingMs(wait), () => end(false))]
      return { abandon: () => end(false) }
    })
    if (!isTold) throw this.unavailable(wait)
  }

  /** A time no earlier than the members'. */
  async freshUs(wait: Wait): Promise<number> {
    if (this.connection.client.isTimeInDoubt) await this.askTime(wait)
    return this.connection.client.freshUs()
  }

  async close(): Promise<void> {
    await (this.#closing ??= Promise.resolve().then(() =>
      Promise.all([this, ...this.attached].map((one) => one.#leave())),
    ))
  }

  #leave(): Promise<void> | undefined {
    return this.#connection && (this.#leaving ??= this.#drain())
  }

  /** A transaction that is on its way is given a moment, so that its caller hears how it ended. */
  async #drain(): Promise<void> {
    for (const operation of this.#operations) if (!('deadlineUs' in operation)) operation.abandon()
    for (let waitedMs = 0; this.#operations.size > 0 && waitedMs < DRAIN_MS; waitedMs += 10)
      await this.connection.sleep(10)
    for (const operation of this.#operations) operation.abandon()
    await this.connection.leave()
    this.root.attached.delete(this)
  }
}

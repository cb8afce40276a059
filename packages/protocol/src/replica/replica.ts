import {
  hashGenesis,
  Malformed,
  Verifier,
  type Committee,
  type Genesis,
  type GenesisState,
  type GoodSignature,
  type Hex,
  type KeyPair,
  type Verify,
} from '@psephos/core'
import { verifySignature } from '@psephos/core/keys'
import type { Quota } from '../admission/quota.js'
import { DEFAULT_CAPACITY, type Capacity, type Context } from '../context.js'
import { NO_COUNTS } from '../counters.js'
import type { Executor } from '../execution/executor.js'
import type { ReplicaStatus } from '../health/status.js'
import type { Clock, Disk, Link, LinkListener, Logger } from '../host.js'
import type { LedgerReader } from '../reads/ledger-reader.js'
import type { ReadService } from '../reads/reader.js'
import type { ShardPeers } from '../shards/linked-shards.js'
import { SealedState } from '../state/sealed-state.js'
import { Archive } from '../storage/archive.js'
import { unlessDamaged } from '../storage/checksums.js'
import { openStorage } from '../storage/identity.js'
import { Scrub, type Slice } from '../storage/scrub.js'
import { Storage } from '../storage/storage.js'
import { decodeFrame, type Message } from '../wire/messages.js'
import { Outbox } from '../wire/outbox.js'
import { Peers } from '../wire/peers.js'
import { route } from './router.js'
import { Steps } from './steps.js'
import { wire, type Parts, type ReplicaEvent } from './wiring.js'

/** The longest frame taken from anyone but a member. */
const CLIENT_FRAME_LENGTH = 8 * 1024 * 1024
/** Frames that wait for a step, as when the disk stalls. Beyond it they are dropped, and their senders repeat them. */
const INBOX_LENGTH = 64 * 1024 * 1024
const STEP_EXECUTION_US = 50_000

export interface ReplicaOptions {
  genesis: Genesis
  /** Only read while the disk is empty. */
  genesisState?: GenesisState | (() => GenesisState)
  /** The node key. One that is not in the committee makes an observer. */
  key: KeyPair
  disk: Disk
  clock: Clock
  log: Logger
  executor: Executor
  /** The disk was restored or wiped, and may have forgotten votes. */
  lostState?: boolean
  /** The host can tell that no copy has taken the disk's place since this key last ran. */
  isLatestDisk?: boolean
  /** Whom to keep links to: called at the start, and at each epoch. */
  onCommittee?(committee: Committee): void
  /** Whom else to keep links to, each under its own shard's protocol: called if there are any, and on each change. */
  onShards?(shards: ShardPeers[]): void
  /** The disk is not as it was written. The replica has stopped, and nothing that rests on the damage has left it. */
  onDamage?(detail: string): void
  /** Reads other than queries, by topic. */
  services?: Readonly<Record<string, ReadService>>
  quota?: Quota
  capacity?: Partial<Capacity>
  verify?: Verify
}

/** One member's replica, or an observer, with no I/O of its own. */
export class Replica implements LinkListener {
  readonly key: Hex
  readonly ledger: LedgerReader
  readonly #options: ReplicaOptions
  readonly #steps: Steps
  readonly #outbox: Outbox
  readonly #parts: Parts
  readonly #watchers = new Set<(event: ReplicaEvent) => void>()
  #events: ReplicaEvent[] = []
  #inboxLength = 0

  /** For tests and the simulator alone. */
  static inspect(replica: Replica): Parts {
    return replica.#parts
  }

  /** @throws WrongStorage, Damaged */
  constructor(options: ReplicaOptions) {
    const { genesis, log, executor, quota, services = {} } = (this.#options = options)
    const origin = options.lostState ? 'lost' : options.isLatestDisk ? 'latest' : 'unknown'
    const steps = (this.#steps = new Steps(options.clock, (done) => this.#finishStep(done)))
    const wake = (): void => steps.wake()
    const verifier = new Verifier(hashGenesis(genesis), options.verify ?? verifySignature)
    this.#outbox = new Outbox(options.key, verifier, wake)
    const storage = new Storage(options.disk, wake, (detail) => {
      steps.stop()
      options.onDamage?.(detail)
    })
    const sealedState = new SealedState(storage)
    openStorage(storage, sealedState, verifier.network, options)
    const archive = new Archive(storage, genesis, verifier, log)
    const counters = { ...NO_COUNTS }
    const peers = new Peers(this.#outbox, archive.epochs, counters)
    const capacity = { ...DEFAULT_CAPACITY, ...options.capacity }
    const context: Context = { clock: steps.clock, timing: genesis.timing, capacity, counters, log, verifier, peers }
    const publish = (event: ReplicaEvent): void => {
      if (event.type === 'epoch') options.onCommittee?.(event.committee)
      if (event.type === 'shards') options.onShards?.(event.shards)
      if (this.#watchers.size > 0) this.#events.push(event)
    }
    this.#parts = wire(context, { storage, archive, sealedState, executor, quota, services, origin, publish })
    this.key = peers.key
    this.ledger = this.#parts.ledger
    const self: Link = { remoteKey: this.key, send: (frame) => this.received(self, frame) }
    peers.links.add(self)
    // Scans wait for the genesis state to be written.
    storage.commit(() => undefined)
  }

  /** Calls back once what was on the disk is loaded, and the genesis state is written. */
  start(done: () => void): void {
    const { journal, restore, tick, clock, peers } = this.#parts
    journal.load((entries) => {
      restore(entries)
      this.#options.onCommittee?.(peers.committee)
      clock.defer(tick)
      clock.defer(() => clock.defer(done))
      this.#steps.start()
    })
  }

  /** Nothing is lost: whatever left was fsynced first. A write may still be in flight. */
  stop(): void {
    this.#steps.stop()
    this.#parts.stop()
  }

  /** Casts no new votes while a reason stands. The replica still finishes what it has begun, and seals. */
  suspendVoting(reason: string | undefined): void {
    this.#parts.readiness.suspended = reason
  }

  /** The watcher hears of each event once the step's writes are fsynced. Gives what ends that. */
  watch(watcher: (event: ReplicaEvent) => void): () => void {
    this.#watchers.add(watcher)
    return () => this.#watchers.delete(watcher)
  }

  status(): ReplicaStatus {
    return this.#parts.health.status()
  }

  /** The host has found the database damaged. */
  condemn(detail: string): void {
    this.#parts.storage.condemn(detail)
  }

  /** Starts a pass over the database, and gives what reads its next slice. */
  scrub(): () => Promise<Slice> {
    const { storage, archive } = this.#parts
    const scrub = new Scrub(storage)
    return async () => {
      const slice = await new Promise<Slice>((done) => scrub.readSlice(done))
      if (slice.isLast) archive.hasUnplacedDamage = slice.fault !== undefined
      return slice
    }
  }

  /** Whether the link is that of an enrolled caller who is within its budget, and so worth working ahead for. */
  isWelcomeCaller(link: Link): boolean {
    const { peers, strangers, floods } = this.#parts
    return !peers.isMember(link) && !strangers.includes(link) && floods.admits(link)
  }

  /** Another thread has checked it. */
  rememberSignature(signature: GoodSignature): void {
    this.#parts.verifier.remember(signature)
  }

  opened(link: Link): void {
    if (link.remoteKey === this.key) return
    this.#parts.peers.links.add(link)
    this.#steps.add(() => {
      this.#parts.closer.introduce(link)
      this.#parts.shards.introduce(link)
    })
  }

  closed(link: Link): void {
    this.#parts.peers.links.remove(link)
  }

  received(link: Link, frame: string): void {
    const { strangers, floods, peers } = this.#parts
    // Callers may fill only part of the inbox, so that members are always heard.
    if (this.#inboxLength > INBOX_LENGTH / (peers.isMember(link) ? 1 : 2)) return
    if (!floods.admits(link) || !strangers.admitsFrame(link, frame.length)) return
    this.#inboxLength += frame.length
    this.#steps.add(() => {
      this.#inboxLength -= frame.length
      let isStranger = true
      const take = (message: Message): boolean => {
        if (!peers.output.hasRoom(link)) return false
        const handle = (): void => route(this.#parts, this.#options.genesis, link, message)
        if ((isStranger &&= strangers.includes(link))) return strangers.handle(link, handle)
        handle()
        return true
      }
      floods.meter(link, frame.length, () => this.#decode(link, frame), take)
    })
  }

  #decode(link: Link, frame: string): readonly Message[] {
    try {
      if (frame.length > CLIENT_FRAME_LENGTH && !this.#parts.peers.isMember(link)) {
        throw new Malformed(`expected a frame of at most ${CLIENT_FRAME_LENGTH} characters`)
      }
      return decodeFrame(frame)
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
      this.#parts.counters.malformedFrames++
      this.#parts.peers.refuse(link, '', 'malformed', error.message)
      return []
    }
  }

  #finishStep(done: () => void): void {
    const { scheduler, sealer, journal, storage, peers, clock } = this.#parts
    const untilUs = clock.monotonicUs() + STEP_EXECUTION_US
    scheduler.drain(() => clock.monotonicUs() < untilUs)
    sealer.advance()
    journal.flush()
    this.#steps.satisfy()
    if (!scheduler.isIdle) this.#steps.wake()

    const events = this.#events
    this.#events = []
    // Signing and encoding go on while the disk works. Whichever ends last lets the output go.
    let outstanding = 2
    const speak = (): void => {
      if (--outstanding > 0 || this.#steps.isStopped) return
      send?.()
      for (const event of events) for (const watcher of this.#watchers) unlessDamaged(() => watcher(event))
      done()
    }
    const writing = storage.commit(speak)
    const send = this.#outbox.take()
    peers.output.endStep()
    if (!writing) speak()
    speak()
  }
}

import {
  hashGenesis,
  Malformed,
  Verifier,
  type Committee,
  type Genesis,
  type GenesisState,
  type KeyPair,
  type Verify,
} from '@psephos/core'
import { Downloads } from '../admission/downloads.js'
import { Gate } from '../admission/gate.js'
import { Output } from '../admission/output.js'
import type { Quota } from '../admission/quota.js'
import { Room } from '../admission/room.js'
import { Strangers } from '../admission/strangers.js'
import { Waste } from '../admission/waste.js'
import type { Executor } from '../execution/executor.js'
import type { Clock, Disk, Link, LinkListener, Logger } from '../host.js'
import { Reader, type ReadService } from '../reads/reader.js'
import { DecisionLog } from '../recovery/decision-log.js'
import { Recovery } from '../recovery/recovery.js'
import { CatchUp } from '../sealing/catch-up.js'
import { Closer } from '../sealing/closer.js'
import { Ledger } from '../sealing/ledger.js'
import { Sealer } from '../sealing/sealer.js'
import { StateHashes } from '../sealing/state-hashes.js'
import { SnapshotSource } from '../snapshots/source.js'
import { Marks } from '../state/marks.js'
import { Scheduler } from '../state/scheduler.js'
import { SealedState } from '../state/sealed-state.js'
import { Tail } from '../state/tail.js'
import { Archive } from '../storage/archive.js'
import { unlessDamaged } from '../storage/checksums.js'
import { Evidence } from '../storage/evidence.js'
import { Journal } from '../storage/journal.js'
import { openStorage } from '../storage/open.js'
import { Promises } from '../storage/promises.js'
import { Storage } from '../storage/storage.js'
import { Attempts } from '../voting/attempts.js'
import { Conditions } from '../voting/conditions.js'
import { Decisions } from '../voting/decisions.js'
import { Priority } from '../voting/priority.js'
import { Replies } from '../voting/replies.js'
import { restore } from '../voting/restore.js'
import { Voter } from '../voting/voter.js'
import { Links } from '../wire/links.js'
import { decodeFrame, type Message } from '../wire/messages.js'
import { Outbox } from '../wire/outbox.js'
import { Attendance } from './attendance.js'
import { DEFAULT_CAPACITY, type Capacity, type Parts } from './parts.js'
import { Readiness } from './readiness.js'
import { route } from './router.js'
import { NO_COUNTS, statusOf, type ReplicaEvent, type ReplicaStatus } from './status.js'
import { Steps } from './steps.js'
import { ReplicaTime } from './time.js'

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
  /** Whom to keep links to: called at the start, and at each epoch. */
  onCommittee?(committee: Committee): void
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
  /** For reading only, outside a step: the archive, the evidence, the tail and the attempts above the seal. */
  readonly parts: Parts
  readonly #options: ReplicaOptions
  readonly #steps: Steps
  readonly #outbox: Outbox
  readonly #reader: Reader
  readonly #links = new Links()
  readonly #output = new Output((link) => this.parts.isMember(link))
  readonly #watchers = new Set<(event: ReplicaEvent) => void>()
  #events: ReplicaEvent[] = []
  #inboxLength = 0

  /** @throws WrongStorage, Damaged */
  constructor(options: ReplicaOptions) {
    this.#options = options
    this.#steps = new Steps(options.clock, (done) => this.#finishStep(done))
    const verifier = new Verifier(hashGenesis(options.genesis), options.verify)
    this.#outbox = new Outbox(options.key, verifier, () => this.#steps.wake())
    const storage = new Storage(
      options.disk,
      () => this.#steps.wake(),
      (detail) => {
        this.#steps.stop()
        options.onDamage?.(detail)
      },
    )
    const tail = new Tail(new SealedState(storage))
    openStorage(storage, tail.sealed, verifier.network, options)
    this.parts = this.#assemble(verifier, storage, tail)
    this.#reader = new Reader(this.parts, options.services ?? {})
    const self: Link = { remoteKey: this.parts.key, send: (frame) => this.received(self, frame) }
    this.#links.add(self)
  }

  /** Calls back once what was on the disk is loaded, and the genesis state is written. */
  start(done: () => void): void {
    const { parts } = this
    parts.journal.load((entries) => {
      restore(parts, entries)
      parts.time.recount()
      this.#options.onCommittee?.(parts.committee)
      parts.later(() => parts.closer.tick())
      parts.later(() => parts.later(done))
      this.#steps.start()
    })
    // The journal's scan waits for the genesis state.
    parts.storage.commit(() => undefined)
  }

  /** Nothing is lost: whatever left was fsynced first. A write may still be in flight. */
  stop(): void {
    this.#steps.stop()
    this.parts.closer.stop()
    this.parts.recovery.stop()
    this.parts.snapshots.stop()
  }

  /** Casts no new votes while a reason stands. The replica still finishes what it has begun, and seals. */
  suspendVoting(reason: string | undefined): void {
    this.parts.readiness.suspended = reason
  }

  watch(watcher: (event: ReplicaEvent) => void): () => void {
    this.#watchers.add(watcher)
    return () => this.#watchers.delete(watcher)
  }

  status(): ReplicaStatus {
    const status = statusOf(this.parts)
    if (this.parts.storage.damage === undefined) return status
    return { ...status, ready: false, conditions: [...status.conditions, 'DATABASE_DAMAGED'] }
  }

  opened(link: Link): void {
    if (link.remoteKey === this.parts.key) return
    this.#links.add(link)
    this.#steps.add(() => this.parts.closer.introduce(link))
  }

  closed(link: Link): void {
    this.#links.remove(link)
  }

  received(link: Link, frame: string): void {
    const { strangers, waste, isMember } = this.parts
    // Callers may fill only part of the inbox, so that members are always heard.
    if (this.#inboxLength > INBOX_LENGTH / (isMember(link) ? 1 : 2)) return
    if (!waste.admits(link) || !strangers.admitsFrame(link, frame.length)) return
    this.#inboxLength += frame.length
    this.#steps.add(() => {
      this.#inboxLength -= frame.length
      let isStranger = true
      const take = (message: Message): boolean => {
        if (!this.#output.hasRoom(link)) return false
        const handle = (): void => route(this.parts, this.#reader, this.#options.genesis, link, message)
        if ((isStranger &&= strangers.includes(link))) return strangers.handle(link, handle)
        handle()
        return true
      }
      waste.meter(link, frame.length, () => this.#decode(link, frame), take)
    })
  }

  #decode(link: Link, frame: string): readonly Message[] {
    try {
      if (frame.length > CLIENT_FRAME_LENGTH && !this.parts.isMember(link)) {
        throw new Malformed(`expected a frame of at most ${CLIENT_FRAME_LENGTH} characters`)
      }
      return decodeFrame(frame)
    } catch (error) {
      if (!(error instanceof Malformed)) throw error
      this.parts.counters.malformedFrames++
      this.parts.refuse(link, '', 'malformed', error.message)
      return []
    }
  }

  #finishStep(done: () => void): void {
    const { scheduler, sealer, journal, storage, clock } = this.parts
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
    this.#output.endStep()
    if (!writing) speak()
    speak()
  }

  #assemble(verifier: Verifier, storage: Storage, tail: Tail): Parts {
    const options = this.#options
    const archive = new Archive(storage, options.genesis, verifier, options.log)
    const base = {
      key: this.#outbox.key,
      timing: options.genesis.timing,
      capacity: { ...DEFAULT_CAPACITY, ...options.capacity },
      clock: this.#steps.clock,
      log: options.log,
      verifier,
      executor: options.executor,
      quota: options.quota,
      counters: { ...NO_COUNTS },
      get committee() {
        return archive.epochs.current
      },
      storage,
      journal: new Journal(storage),
      promises: new Promises(storage),
      archive,
      evidence: new Evidence(storage),
      tail,
      marks: new Marks(),
      scheduler: new Scheduler(tail, {
        later: (action) => parts.later(action),
        onBlocking: (writer) => {
          parts.counters.holds++
          parts.recovery.watch(writer)
        },
      }),
      sign: (statement) => this.#outbox.sign(statement, archive.epochs.current.epoch),
      send: (link, message): void => {
        if (link && this.#output.take(link, message)) this.#outbox.send(link, message)
      },
      broadcast: (message): void => {
        for (const { key } of parts.committee.members) parts.send(this.#links.to(key), message)
      },
      refuse: (link, about, why, detail, retryAfterMs = 0): void => {
        parts.counters.refusals++
        parts.send(link, {
          type: 'refused',
          about,
          why,
          detail: detail.slice(0, 500),
          retryAfterMs: Math.ceil(retryAfterMs),
        })
      },
      linkTo: (key) => this.#links.to(key),
      isMember: (link) => archive.epochs.current.memberOf(link.remoteKey) !== undefined,
      later: (action) => this.#steps.add(action),
      emit: (event) => {
        if (event.type === 'epoch') options.onCommittee?.(event.committee)
        if (event.type === 'block') parts.attendance.countVotes(event.block.header.throughUs, event.transactions)
        if (this.#watchers.size > 0) this.#events.push(event)
      },
    } satisfies Partial<Parts>
    // The rest refer to each other, though none does so while it is being made.
    const parts: Parts = base as unknown as Parts
    return Object.assign(base, {
      attempts: new Attempts(parts),
      time: new ReplicaTime(parts),
      attendance: new Attendance(parts),
      readiness: new Readiness(parts, options.lostState ?? false),
      gate: new Gate(parts),
      room: new Room(parts),
      strangers: new Strangers(parts),
      waste: new Waste(parts, this.#output),
      downloads: new Downloads(parts, this.#output),
      voter: new Voter(parts),
      conditions: new Conditions(parts),
      priority: new Priority(parts),
      replies: new Replies(parts),
      decisions: new Decisions(parts),
      decisionLog: new DecisionLog(parts),
      recovery: new Recovery(parts),
      closer: new Closer(parts),
      sealer: new Sealer(parts),
      ledger: new Ledger(parts),
      stateHashes: new StateHashes(parts),
      catchUp: new CatchUp(parts),
      snapshots: new SnapshotSource(parts),
    })
  }
}

import { NEARLY_FULL, type Room } from '../admission/room.js'
import type { Storage } from '../storage/storage.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Attempts } from '../voting/attempts.js'
import type { Participation } from './participation.js'
import { BEHIND_WINDOWS, type Readiness } from '../voting/readiness.js'
import { statusOfShards, type ShardNeeds } from './shard-health.js'
import type { ReplicaStatus, ShardStatus } from './status.js'

const ADVICE: Record<string, string> = {
  NO_QUORUM: 'NO_QUORUM: too few members are connected for anything to commit',
  BEHIND: 'BEHIND: fetching sealed blocks, and not voting until caught up',
  LOST_STATE: 'LOST_STATE: this disk may have forgotten votes, so the node signs nothing until a seal passes them',
  DISK_IN_DOUBT:
    'DISK_IN_DOUBT: this database is new, moved or copied, so the node waits for every member; see node start --trust-disk',
  AHEAD: 'AHEAD: this node has closed a time that the others have yet to reach, and cannot vote until they do',
  NOT_SEALING: 'NOT_SEALING: members are connected, but the ledger has stopped; see which of them are not voting',
  WAITING_FOR_SHARD:
    'WAITING_FOR_SHARD: this shard cannot seal until another has decided a transaction that they share',
  CLOCK_SKEW: "CLOCK_SKEW: this machine's clock disagrees with the ledger's time; check its time server",
  BACKPRESSURE: 'BACKPRESSURE: sealing is behind, so new attempts are refused',
  BLOCK_DAMAGED: 'BLOCK_DAMAGED: the node withholds that block, and works on; check the disk, and restore a backup',
}

/** A node that has only these conditions still serves and votes. */
const HARMLESS = ['CLOCK_SKEW', 'BACKPRESSURE', 'BLOCK_DAMAGED', 'WAITING_FOR_SHARD']

/** The members of a new network seldom start at the same moment. */
const DOUBT_TICKS = 20

interface Needs extends ShardNeeds {
  storage: Pick<Storage, 'damage'>
  archive: Pick<Archive, 'sealed' | 'prunedHeight' | 'damaged'>
  promises: Pick<Promises, 'closedUs'>
  time: Pick<ReplicaTime, 'nowUs' | 'behindUs' | 'heardFrom' | 'isAhead' | 'isSkewed'>
  room: Pick<Room, 'fullness'>
  readiness: Readiness
  attempts: Pick<Attempts, 'size' | 'windowsThrough' | 'inWindow'>
  participation: Pick<Participation, 'isVoting' | 'isSealStill'>
}

/** What operators are told of a replica. The protocol does not rest on it. */
export class Health {
  #announced: string[] = []
  #doubtTicks = 0

  constructor(private readonly needs: Needs) {}

  status(): ReplicaStatus {
    const { archive, attempts, promises, participation, time, peers, verifier, counters, clock } = this.needs
    const { committee } = peers
    const shards = statusOfShards(this.needs)
    const conditions = this.#conditions(shards)
    const others = committee.members.filter(({ key }) => key !== peers.key)
    return {
      ready: conditions.every((condition) => HARMLESS.includes(condition)),
      member: committee.memberOf(peers.key)?.name,
      epoch: committee.epoch,
      faults: committee.faults,
      height: archive.sealed.height,
      prunedHeight: archive.prunedHeight,
      head: archive.sealed.head,
      timeUs: time.nowUs() ?? clock.nowUs(),
      sealedUs: archive.sealed.throughUs,
      closedUs: promises.closedUs,
      behindMs: time.behindUs / 1000,
      conditions,
      unsealedAttempts: attempts.size,
      signatureChecks: verifier.checks,
      peers: others.map(({ name, key }) => {
        const heard = time.heardFrom(key)
        return {
          member: name,
          key,
          connected: peers.linkTo(key) !== undefined,
          heardMsAgo: heard && Math.round((clock.monotonicUs() - heard.atUs) / 1000),
          sealedUs: heard?.sealedUs,
          voting: heard && participation.isVoting(key),
          clockOffsetMs: heard && Math.round(heard.skewUs / 1000),
        }
      }),
      shard: this.needs.shards.name,
      shards,
      counters: { ...counters },
    }
  }

  get #hasQuorum(): boolean {
    const { peers } = this.needs
    const { members, quorums } = peers.committee
    return members.filter(({ key }) => peers.linkTo(key)).length >= quorums.live
  }

  /** Whether no other condition explains a seal that stands still. */
  get shouldSeal(): boolean {
    const { peers, readiness } = this.needs
    return !peers.isObserver && !readiness.isStarting && !readiness.isBehind && this.#hasQuorum
  }

  #conditions(shards: readonly ShardStatus[]): string[] {
    const { readiness, time, room, participation, archive, storage, peers } = this.needs
    const { isObserver } = peers
    const { isStarting, isBehind, isLost, suspended } = readiness
    const isWaiting = shards.some(({ waiting }) => waiting > 0)
    const flags = {
      STARTING: isStarting,
      NO_QUORUM: !this.#hasQuorum,
      BEHIND: isBehind || (isObserver && this.#isStale()),
      LOST_STATE: isLost,
      DISK_IN_DOUBT: !isObserver && readiness.isDiskInDoubt && this.#hasQuorum,
      AHEAD: time.isAhead,
      WAITING_FOR_SHARD: isWaiting,
      NOT_SEALING: !isWaiting && this.shouldSeal && participation.isSealStill,
      CLOCK_SKEW: time.isSkewed,
      BACKPRESSURE: room.fullness > NEARLY_FULL,
      BLOCK_DAMAGED: archive.damaged.length > 0,
      DATABASE_DAMAGED: storage.damage !== undefined,
    }
    const raised = Object.entries(flags).flatMap(([condition, holds]) => (holds ? [condition] : []))
    return suspended ? [...raised, suspended] : raised
  }

  /** An observer hears no heartbeats, so only its own clock can tell it that it trails. */
  #isStale(): boolean {
    const { clock, archive, timing } = this.needs
    const allowedMs = timing.graceMs + timing.idleMs + BEHIND_WINDOWS * timing.windowMs
    return clock.nowUs() - archive.sealed.throughUs > allowedMs * 1000
  }

  /** Logs each condition as it is raised or cleared. */
  announce(): void {
    const { log } = this.needs
    let conditions = this.#conditions(statusOfShards(this.needs))
    // Other conditions come and go as a replica starts. Lost state may be over by the first tick after that.
    const isForStart = (code: string): boolean =>
      code === 'LOST_STATE' || (code === 'DISK_IN_DOUBT' && this.#doubtTicks++ > DOUBT_TICKS)
    if (conditions.includes('STARTING'))
      conditions = [...new Set([...this.#announced, ...conditions.filter(isForStart)])]
    for (const code of conditions) if (!this.#announced.includes(code)) log.warn({ code }, ADVICE[code] ?? code)
    for (const code of this.#announced) if (!conditions.includes(code)) log.info({ cleared: code }, 'condition cleared')
    this.#announced = conditions
  }
}

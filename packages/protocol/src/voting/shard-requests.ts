import { certificateFor, epochIn, isHome, timeOf, voteAbroad, type AttemptId, type Hex } from '@psephos/core'
import { Bucket } from '../admission/bucket.js'
import type { Context } from '../context.js'
import type { Link } from '../host.js'
import { counterpartsOf } from '../shards/counterparts.js'
import type { Archive } from '../storage/archive.js'
import type { Promises } from '../storage/promises.js'
import type { ReplicaTime } from '../time/replica-time.js'
import type { Attempts } from './attempts.js'
import type { VotingEvent } from './events.js'
import type { Readiness } from './readiness.js'
import type { Replies } from './replies.js'
import type { Voter } from './voter.js'
import { voteAgainst } from './votes.js'

/** For each member of a guest. Each may take a chunk from the disk, and as a rule the guest can do without. */
const OLD_CERTIFICATES_PER_SECOND = 20

interface Needs extends Context {
  archive: Pick<Archive, 'placeOfSpanning' | 'certificateOfSpanning'>
  promises: Pick<Promises, 'closedUs'>
  time: Pick<ReplicaTime, 'nowUs'>
  readiness: Pick<Readiness, 'maySign'>
  attempts: Pick<Attempts, 'isSealed' | 'get' | 'ensureFor'>
  replies: Pick<Replies, 'ask'>
  voter: Pick<Voter, 'abortLate'>
  emit(event: VotingEvent): void
}

/** Answers the replicas of other shards that are finishing a spanning attempt (docs/protocol.md, "Shards"). */
export class ShardRequests {
  readonly #lookUps = new Map<string, Bucket>()

  constructor(private readonly needs: Needs) {}

  /** Only home and a guest have anything to say to each other. */
  finish(link: Link, id: AttemptId): void {
    const { attempts, readiness, peers, verifier } = this.needs
    const isAtHome = isHome(id, verifier.network)
    const askers = counterpartsOf(id, verifier.network)
    const shard = askers.find(({ network }) => peers.isMemberOf(link, network))?.network
    const epoch = epochIn(id, verifier.network)
    if (!shard || epoch === undefined || !readiness.maySign) return
    // An epoch that has ended is answered for at once, or two shards could each wait for the other to seal.
    const isOver = attempts.isSealed(id) || epoch < peers.committee.epoch
    if (isOver && isAtHome) this.#tellEnded(link, shard, id)
    if (!isOver && epoch === peers.committee.epoch) this.#tellVote(link, shard, id)
  }

  /** It finishes only what it has prepared itself. Of a made-up attempt, the asker gathers a fast abort. */
  #tellVote(link: Link, shard: Hex, id: AttemptId): void {
    const { attempts, replies, voter, promises, time, timing, peers, verifier, emit } = this.needs
    // The one vote that it can still get takes no room, which only a seal would free: two shards could wait for each other.
    if (!attempts.get(id) && timeOf(id) <= promises.closedUs) {
      const late = peers.sign(voteAgainst(id, undefined, [{ reason: 'late' }]).vote)
      return peers.send(link, { type: 'vote', vote: voteAbroad(late, verifier.network, false), openings: [] })
    }
    const isTakenOver = timeOf(id) <= (time.nowUs() ?? 0) - timing.takeoverMs * 1000
    const record = isTakenOver ? attempts.ensureFor(link.remoteKey, id) : attempts.get(id)
    if (!record) return
    replies.ask(record, link, { shard })
    const { stage } = record.life
    if (stage === 'named' && isTakenOver) voter.abortLate(record)
    if (stage === 'prepared' && isHome(id, verifier.network)) emit({ type: 'awaited', attempt: id })
  }

  #tellEnded(link: Link, guest: Hex, attempt: AttemptId): void {
    const { archive, peers, clock } = this.needs
    const place = archive.placeOfSpanning(attempt)
    const key = peers.seatOf(link.remoteKey)!.name
    const budget = this.#lookUps.get(key) ?? this.#lookUps.set(key, new Bucket(OLD_CERTIFICATES_PER_SECOND)).get(key)!
    const certificate = place && budget.take(clock.monotonicUs()) && archive.certificateOfSpanning(attempt, place)
    if (certificate) peers.send(link, { type: 'decided', certificate: certificateFor(guest, certificate) })
    peers.send(link, { type: 'ended', ended: peers.sign({ type: 'ended', attempt, isCommitted: place !== undefined }) })
  }
}

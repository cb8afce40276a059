import {
  certificateFor,
  isHome,
  listedBy,
  mayGrant,
  receiptOf,
  Receipts,
  statementOn,
  voteAbroad,
  votesIn,
  votesLength,
  type AttemptId,
  type Certificate,
  type Hex,
  type SignedIntent,
  type Vote,
} from '@psephos/core'
import type { Context } from '../context.js'
import type { Archive } from '../storage/archive.js'
import type { Attempts } from './attempts.js'
import type { Link } from '../host.js'
import type { VotingEvent } from './events.js'
import type { AttemptRecord, Role } from './record.js'

/** More than this many links waiting on one attempt are replays. They are answered when they ask again. */
const MAX_WAITING = 300

interface Needs extends Context {
  archive: Pick<Archive, 'placeOf' | 'sealed' | 'receiptAt'>
  attempts: Pick<Attempts, 'committed'>
  emit(event: VotingEvent): void
}

/** Says what this replica knows of an attempt, to each asker no more than it may see. */
export class Replies {
  constructor(private readonly needs: Needs) {}

  /** Answers now, or once there is a vote or a certificate. */
  ask(record: AttemptRecord, link: Link, role: Role): void {
    const { waiting } = record
    if (record.cast || record.certificate) this.#tell(record, link, role)
    else if (waiting.length < MAX_WAITING && !waiting.some(([other]) => other === link)) waiting.push([link, role])
  }

  tellWaiting(record: AttemptRecord): void {
    for (const [link, role] of record.waiting.splice(0)) this.#tell(record, link, role)
  }

  tellDecided(certificate: Certificate, link: Link, role: Role): void {
    if (this.maySee(link, role, votesIn(certificate))) this.needs.peers.send(link, { type: 'decided', certificate })
  }

  /** At or below the seal. A driver learns what became of its transactions, and a member that it is behind. */
  sealed(link: Link, role: Role, attempt: AttemptId, ids?: readonly Hex[]): void {
    const { archive, peers, emit } = this.needs
    if (role !== 'driver' || !ids) return void (peers.isMember(link) && emit({ type: 'peerBehind', link }))
    for (const id of ids) {
      // Only the marker tells: the block of a transaction that did commit may be pruned, or damaged.
      if (this.#sendReceipt(link, attempt, id) || archive.placeOf(id)) continue
      // Nor, then, did any of the attempt's other transactions commit in it.
      const absent = peers.sign({ type: 'absent', id, throughUs: archive.sealed.throughUs })
      return peers.send(link, { type: 'absent', attempt, absent })
    }
  }

  /** A reason or a rule can tell of an attempt's contents, which a client that is only helping never sees. */
  maySee(link: Link, role: Role, votes: readonly Vote[]): boolean {
    return role === 'driver' || this.needs.peers.isMember(link) || votesLength(votes) === 0
  }

  #tell(record: AttemptRecord, link: Link, role: Role): void {
    const { peers, verifier, emit } = this.needs
    const { id, certificate, life } = record
    if (typeof role === 'object') return this.#tellShard(record, link, role.shard)
    if (role === 'driver' && life.stage === 'committed') {
      const receipts = new Receipts(verifier.network, life.contents.attempt, life.executed.openings, life.certificate)
      return life.contents.ids.forEach((_, index) =>
        peers.send(link, { type: 'receipt', attempt: id, receipt: receipts.at(index) }),
      )
    }
    const { cast, contents, size } = record
    const vote =
      cast?.vote.type === 'abort' && size === 1 ? statementOn({ statement: cast.vote, notes: cast.notes }) : undefined
    const asker = role === 'driver' ? contents?.attempt.intents[0] : undefined
    if (asker && vote?.type === 'abort' && vote.reason === 'duplicate')
      this.#sendReceipt(link, id, vote.detail, asker.byCaller)
    if (certificate) return this.tellDecided(certificate, link, role)
    const own = record.at('prepared', 'objected')
    own.signed ??= { ...peers.sign(own.vote), notes: own.notes }
    const openings = role === 'driver' && own.stage === 'prepared' ? own.executed.openings : []
    if (this.maySee(link, role, [own.signed])) peers.send(link, { type: 'vote', vote: own.signed, openings })
    emit({ type: 'voteSent', record, link, role })
  }

  /** Home gives a guest its certificate, once it has one. Otherwise each gives the other its vote. */
  #tellShard({ id, certificate, cast, own }: AttemptRecord, link: Link, shard: Hex): void {
    const { peers, verifier } = this.needs
    const isToHome = isHome(id, shard)
    if (certificate && !isToHome)
      return peers.send(link, { type: 'decided', certificate: certificateFor(shard, certificate) })
    if (!cast) return
    const signed = ('signed' in own && own.signed) || { ...peers.sign(cast.vote), notes: cast.notes }
    peers.send(link, { type: 'vote', vote: voteAbroad(signed, verifier.network, isToHome), openings: [] })
  }

  /** An idempotency key may be that of any call of its user's, and a grant's list binds what its driver reads. */
  #sendReceipt(link: Link, attempt: AttemptId, id: Hex, byCaller: SignedIntent['byCaller'] = null): boolean {
    const { archive, attempts, peers } = this.needs
    const place = archive.placeOf(id)
    const unsealed = place ? undefined : attempts.committed(id)
    const receipt = place ? archive.receiptAt(place) : unsealed && receiptOf(unsealed)
    const listed = listedBy(byCaller)
    if (receipt && (!listed || mayGrant(listed, receipt.intent.calls)))
      peers.send(link, { type: 'receipt', attempt, receipt })
    return receipt !== undefined
  }
}

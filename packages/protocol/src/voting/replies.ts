import { receiptOf, type AttemptId, type Certificate, type Hex, type Vote } from '@psephos/core'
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
    if (record.vote || record.certificate) this.#tell(record, link, role)
    else if (waiting.length < MAX_WAITING && !waiting.some(([other]) => other === link)) waiting.push([link, role])
  }

  tellWaiting(record: AttemptRecord): void {
    for (const [link, role] of record.waiting.splice(0)) this.#tell(record, link, role)
  }

  tellDecided(certificate: Certificate, link: Link, role: Role): void {
    if (this.maySee(link, role, certificate.votes)) this.needs.peers.send(link, { type: 'decided', certificate })
  }

  /** At or below the seal. A driver learns what became of its transaction, and a member that it is behind. */
  sealed(link: Link, role: Role, attempt: AttemptId, id?: Hex): void {
    const { archive, peers, emit } = this.needs
    if (role === 'helper' || !id) {
      if (peers.isMember(link)) emit({ type: 'peerBehind', link })
    } else if (!this.#sendReceipt(link, attempt, id) && !archive.placeOf(id)) {
      // Only the marker tells: the block of a transaction that did commit may be pruned, or damaged.
      const absent = peers.sign({ type: 'absent', id, throughUs: archive.sealed.throughUs })
      peers.send(link, { type: 'absent', attempt, absent })
    }
  }

  /** A reason or a rule can tell of an attempt's contents, which a client that is only helping never sees. */
  maySee(link: Link, role: Role, votes: readonly Vote[]): boolean {
    return (
      role === 'driver' ||
      this.needs.peers.isMember(link) ||
      votes.every(({ statement }) =>
        statement.type === 'commit' ? !statement.rule : statement.detail + statement.path === '',
      )
    )
  }

  #tell(record: AttemptRecord, link: Link, role: Role): void {
    const { peers, emit } = this.needs
    const { id, certificate, transaction, vote } = record
    if (role === 'driver' && transaction)
      return peers.send(link, { type: 'receipt', attempt: id, receipt: receiptOf(transaction) })
    if (role === 'driver' && vote?.type === 'abort' && vote.reason === 'duplicate')
      this.#sendReceipt(link, id, vote.detail)
    if (certificate) return this.tellDecided(certificate, link, role)
    const own = record.at('prepared', 'objected')
    own.signed ??= peers.sign(own.vote)
    const opening = role === 'driver' && own.stage === 'prepared' ? own.executed.opening : null
    if (this.maySee(link, role, [own.signed])) peers.send(link, { type: 'vote', vote: own.signed, opening })
    emit({ type: 'voteSent', record, link, role })
  }

  #sendReceipt(link: Link, attempt: AttemptId, id: Hex): boolean {
    const { archive, attempts, peers } = this.needs
    const place = archive.placeOf(id)
    const unsealed = place ? undefined : attempts.committed(id)
    const receipt = place ? archive.receiptAt(place) : unsealed && receiptOf(unsealed)
    if (receipt) peers.send(link, { type: 'receipt', attempt, receipt })
    return receipt !== undefined
  }
}

import { receiptOf, type AttemptId, type Hex, type Vote } from '@psephos/core'
import type { Link } from '../host.js'
import type { Parts } from '../replica/parts.js'
import type { AttemptRecord, Role } from './attempts.js'

/** More than this many links waiting on one attempt are replays. They are answered when they ask again. */
const MAX_WAITING = 300

/** Says what this replica knows of an attempt, to each asker no more than it may see. */
export class Replies {
  constructor(private readonly parts: Parts) {}

  await(record: AttemptRecord, link: Link, role: Role): void {
    if (record.waiting.length < MAX_WAITING && !record.waiting.some(([other]) => other === link)) {
      record.waiting.push([link, role])
    }
  }

  tellWaiting(record: AttemptRecord): void {
    for (const [link, role] of record.waiting.splice(0)) this.tell(record, link, role)
  }

  tell(record: AttemptRecord, link: Link, role: Role): void {
    const { send } = this.parts
    const { id, certificate, transaction, vote } = record
    if (role === 'driver' && transaction)
      return send(link, { type: 'receipt', attempt: id, receipt: receiptOf(transaction) })
    if (role === 'driver' && vote?.type === 'abort' && vote.reason === 'duplicate')
      this.#sendReceipt(link, id, vote.detail)
    if (certificate) return this.tellDecided(record, link, role)
    if (!vote) return
    record.signedVote ??= this.parts.sign(vote)
    const opening = role === 'driver' && vote.type === 'commit' ? record.executed!.opening : null
    if (this.maySee(link, role, [record.signedVote])) send(link, { type: 'vote', vote: record.signedVote, opening })
    if (record.logged) this.parts.decisionLog.acknowledge(record, link, role)
  }

  tellDecided({ certificate }: AttemptRecord, link: Link, role: Role): void {
    if (this.maySee(link, role, certificate!.votes))
      this.parts.send(link, { type: 'decided', certificate: certificate! })
  }

  /** At or below the seal. A driver learns what became of its transaction, and a member that it is behind. */
  sealed(link: Link, role: Role, attempt: AttemptId, id?: Hex): void {
    const { archive, closer, send } = this.parts
    if (role === 'helper' || !id) {
      if (this.parts.isMember(link)) closer.tellSealed(link)
    } else if (!this.#sendReceipt(link, attempt, id) && !archive.placeOf(id)) {
      // Only the marker tells: the block of a transaction that did commit may be pruned, or damaged.
      const absent = this.parts.sign({ type: 'absent', id, throughUs: archive.sealed.throughUs })
      send(link, { type: 'absent', attempt, absent })
    }
  }

  /** A reason or a rule can tell of an attempt's contents, which a client that is only helping never sees. */
  maySee(link: Link, role: Role, votes: readonly Vote[]): boolean {
    return (
      role === 'driver' ||
      this.parts.isMember(link) ||
      votes.every(({ statement }) =>
        statement.type === 'commit' ? !statement.rule : statement.detail + statement.path === '',
      )
    )
  }

  #sendReceipt(link: Link, attempt: AttemptId, id: Hex): boolean {
    const { archive, ledger, send } = this.parts
    const place = archive.placeOf(id)
    const unsealed = place ? undefined : ledger.find(id)?.transaction
    const receipt = place ? archive.receiptAt(place) : unsealed && receiptOf(unsealed)
    if (receipt) send(link, { type: 'receipt', attempt, receipt })
    return receipt !== undefined
  }
}

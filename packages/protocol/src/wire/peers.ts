import type { Committee, Epochs, Hex, Signed, Statement } from '@psephos/core'
import type { Counters } from '../counters.js'
import type { Link } from '../host.js'
import { Links } from './links.js'
import type { Message, Refusal } from './messages.js'
import type { Outbox } from './outbox.js'
import { Output } from './output.js'

/** Who a replica is, and whom it talks to. What it sends leaves once the step's writes are fsynced. */
export class Peers {
  readonly key: Hex
  readonly links = new Links()
  readonly output = new Output((link) => this.isMember(link))

  constructor(
    private readonly outbox: Pick<Outbox, 'key' | 'sign' | 'send'>,
    private readonly epochs: Pick<Epochs, 'current' | 'verifier'>,
    private readonly counters: Counters,
  ) {
    this.key = outbox.key
  }

  get committee(): Committee {
    return this.epochs.current
  }

  get isObserver(): boolean {
    return this.committee.memberOf(this.key) === undefined
  }

  isMember(link: Link): boolean {
    return this.committee.memberOf(link.remoteKey) !== undefined
  }

  /** Whether it is a member of that other shard, as far as that shard has been followed. */
  isMemberOf(link: Link, shard: Hex): boolean {
    return this.epochs.verifier.shards.get(shard)?.current.memberOf(link.remoteKey) !== undefined
  }

  /** For a member of another shard. Budgets go by the seat, so that no shard gains by having more keys or new ones. */
  seatOf(key: Hex | undefined): { name: string; among: number } | undefined {
    for (const [network, { current }] of this.epochs.verifier.shards) {
      const member = current.memberOf(key)
      if (member) return { name: `${network} ${current.members.indexOf(member)}`, among: current.members.length }
    }
    return undefined
  }

  linkTo(key: Hex): Link | undefined {
    return this.links.to(key)
  }

  sign<S extends Statement>(statement: S): Signed<S['type']> {
    return this.outbox.sign(statement, this.committee.epoch)
  }

  send(link: Link | undefined, message: Message): void {
    if (link && this.output.take(link, message)) this.outbox.send(link, message)
  }

  sendTo(key: Hex, message: Message): void {
    this.send(this.linkTo(key), message)
  }

  /** To every member, this one included. */
  broadcast(message: Message): void {
    for (const { key } of this.committee.members) this.sendTo(key, message)
  }

  refuse(link: Link, about: string, why: Refusal, detail: string, retryAfterMs = 0, named?: number[]): void {
    this.counters.refusals++
    this.send(link, {
      type: 'refused',
      about,
      why,
      detail: detail.slice(0, 500),
      retryAfterMs: Math.ceil(retryAfterMs),
      named,
    })
  }
}

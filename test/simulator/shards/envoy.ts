import { attemptIdOf, hashHex, isHome, type AttemptId, type Span } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { Counterfeiter } from '../actors/counterfeiter.js'
import { Forger } from '../actors/forger.js'
import type { Node } from '../actors/node.js'
import { ABORT, voteFor } from '../actors/plotter.js'
import type { Cluster } from '../cluster.js'
import type { Host } from '../world/network.js'
import { committeeIn, type Consortium } from './consortium.js'

/** How a Byzantine member treats other shards, and how often. */
export const LIES = { 'withholds all': 1, 'gives false words': 3, 'makes up attempts': 1.5, 'claims false seals': 1 }

/** Makes a replica lie to other shards. What it does to its own is for a `Traitor`, which must be made first. */
export class FalseEnvoy {
  readonly #forger: Forger

  constructor(
    private readonly consortium: Consortium,
    private readonly shard: Cluster,
    private readonly node: Node,
    private readonly lie: keyof typeof LIES,
  ) {
    const { host } = node
    this.#forger = new Forger(shard, node.key)
    node.isByzantine = true
    shard.distrust(node)
    shard.reach(`envoy ${lie}`)
    shard.trace?.note(host.name, `is faulty abroad: ${lie}`)
    const atHome = host.tamper ?? ((frame) => [frame])
    host.tamper = (frame, to) => {
      const theirs = consortium.shardOf(to)
      if (theirs !== shard) return this.#abroad(frame, theirs)
      const asks = lie === 'makes up attempts' && frame.includes('"heartbeat"') && shard.jitter.chance(0.3)
      const other = asks && shard.jitter.pick(consortium.othersThan(shard))
      return [...atHome(frame, to), ...(other ? [encodeFrame([this.#askAfter(other)])] : [])]
    }
    if (lie === 'gives false words') host.intercept = (frame, from) => (this.#answer(frame, from), frame)
  }

  /** With either shard as home, and now and then with a shard or an epoch that there is not. */
  madeUpSpan(other: Cluster): Span {
    const { jitter } = this.shard
    const span = [this.shard, other].map((one) => ({
      network: one === other && jitter.chance(0.1) ? hashHex('no shard') : one.id,
      epoch: committeeIn(one).epoch + Number(jitter.chance(0.25)),
      committee: committeeIn(one).hash,
    }))
    return jitter.sample(span)
  }

  /** Unasked, and whether or not its shard has a record of theirs. */
  claimSeal({ nodes }: Cluster): void {
    const { id: network, nowUs: sealedUs } = this.shard
    const frame = encodeFrame([{ type: 'shards', network, sealedUs, known: [], changes: [] }])
    for (const { host } of nodes) this.shard.network.send(this.node.host, host, frame)
  }

  #abroad(frame: string, theirs: Cluster): string[] {
    if (this.lie === 'withholds all') return []
    return [encodeFrame(decodeFrame(frame).flatMap((message) => this.#rewritten(message, theirs)))]
  }

  #rewritten(message: Message, theirs: Cluster): Message | Message[] {
    const { shard, lie } = this
    const { jitter } = shard
    if (lie === 'gives false words') {
      if (message.type === 'ended') return this.#falseWord(message.ended.statement.attempt)
      if (message.type === 'vote') return this.#falseVote(message.vote.statement.attempt)
      return message.type === 'decided' ? [] : message
    }
    if (message.type !== 'shards') return message
    if (lie === 'makes up attempts') return [message, this.#askAfter(theirs)]
    const forged = jitter.chance(0.3) ? new Counterfeiter(shard).epochChanges(committeeIn(shard)) : []
    return {
      ...message,
      sealedUs: message.sealedUs + 60e6,
      known: message.known.map(([network]) => [network, jitter.pick([0, 1000])]),
      changes: forged.map((change) => [shard.id, change]),
    }
  }

  /** It answers a guest at once, long before its shard has sealed. */
  #answer(frame: string, from: Host): void {
    if (!from.key || this.consortium.shardOf(from) === this.shard || !frame.includes('"finish"')) return
    const words = decodeFrame(frame).flatMap((message) =>
      message.type === 'finish' && isHome(message.attempt, this.shard.id) ? this.#falseWord(message.attempt) : [],
    )
    if (words.length > 0) this.shard.network.send(this.node.host, from, encodeFrame(words))
  }

  #falseWord(attempt: AttemptId): Message {
    const statement = { type: 'ended', attempt, isCommitted: this.shard.jitter.chance(0.5) } as const
    return { type: 'ended', ended: this.#forger.sign(statement, committeeIn(this.shard).epoch) }
  }

  #falseVote(attempt: AttemptId): Message {
    const { jitter, id } = this.shard
    const decision = jitter.pick([ABORT, { digest: this.#forger.madeUpHash(), strict: true }])
    const vote = this.#forger.sign(voteFor(attempt, decision), committeeIn(this.shard).epoch)
    return { type: 'vote', vote: { ...vote, shard: id }, openings: [] }
  }

  #askAfter(other: Cluster): Message {
    const { jitter, nowUs, genesis } = this.shard
    const { takeoverMs, graceMs, windowMs } = genesis.timing
    const timeUs = nowUs - 1000 * jitter.pick([0, takeoverMs + 1, graceMs + windowMs / 2, graceMs + windowMs])
    return { type: 'finish', attempt: attemptIdOf('made-up', this.madeUpSpan(other), timeUs), contents: null }
  }
}

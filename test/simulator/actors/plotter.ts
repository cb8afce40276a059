import {
  attemptIdOf,
  hashTransactionIds,
  isSameLogEntry,
  isStrict,
  keyOf,
  Tally,
  transactionIdsOf,
  type AttemptId,
  type Certificate,
  type Committee,
  type Decision,
  type Hex,
  type Intent,
  type Signed,
  type SignedIntent,
  type Vote,
} from '@psephos/core'
import { decodeFrame, encodeFrame, type Link, type LinkListener, type Message } from '@psephos/protocol'
import { hashRead, type Entry } from '../../../packages/protocol/src/wire/messages.js'
import type { Cluster } from '../cluster.js'
import { callOf, type Step } from '../workload/program.js'
import { Host } from '../world/network.js'
import type { Random } from '../world/random.js'
import { Forger } from './forger.js'

export const ABORT: Decision = { digest: null, strict: false }

/** An attempt, and what has come back about it. */
export interface Plot {
  id: AttemptId
  committee: Committee
  request: Message
  /** Of correct members. */
  votes: Map<Hex, Vote>
  entries: Entry[]
  prepares: Signed<'prepare'>[]
}

/** A driver's every move, one at a time and to whom it likes. It holds the keys of the Byzantine replicas too. */
export class Plotter implements LinkListener {
  readonly self: Forger
  readonly accomplices: Forger[]
  readonly #links = new Set<Link>()
  readonly #plots = new Map<AttemptId, Plot>()

  constructor(
    private readonly cluster: Cluster,
    private readonly random = cluster.random,
  ) {
    this.self = new Forger(cluster, cluster.callers.rogue!)
    const keys = new Set(
      cluster.nodes
        .filter(({ isByzantine, member }) => isByzantine && !cluster.ailing.has(member.key))
        .map(({ key }) => key),
    )
    this.accomplices = [...keys].map((key) => new Forger(cluster, key))
  }

  /** One on a host of its own, which dials every node. */
  static join(cluster: Cluster, random?: Random): Plotter {
    const [host, plotter] = [new Host(cluster.qualified('rogue')), new Plotter(cluster, random)]
    cluster.attach(host)
    cluster.network.boot(host)
    cluster.network.listen(host, plotter)
    return plotter
  }

  get links(): Link[] {
    return [...this.#links]
  }

  opened(link: Link): void {
    this.#links.add(link)
  }

  closed(link: Link): void {
    this.#links.delete(link)
  }

  received(link: Link, frame: string): void {
    if (this.accomplices.some(({ key }) => keyOf(key) === link.remoteKey)) return
    for (const message of decodeFrame(frame)) {
      if (message.type === 'vote') {
        const { statement, signature } = message.vote
        const plot = this.#plots.get(statement.attempt)
        if (plot?.committee.memberOf(signature.signer)) plot.votes.set(signature.signer, message.vote)
      } else if (message.type === 'logged') {
        this.#plots.get(message.logged.entry.statement.attempt)?.entries.push(message.logged.entry)
      } else if (message.type === 'prepared') {
        this.#plots.get(message.prepare.statement.attempt)?.prepares.push(message.prepare)
      }
    }
  }

  send(links: readonly Link[], message: Message): void {
    const frame = encodeFrame([message])
    for (const link of links) link.send(frame)
  }

  intend(steps: readonly Step[], deadlineUs = this.cluster.nowUs + 1e6): Intent {
    const key = keyOf(this.self.key)
    const nonce = String(this.random.between(0, 1e9))
    return { caller: key, driver: key, nonce, idempotency: null, earliestUs: 0, deadlineUs, calls: [callOf(steps)] }
  }

  /** @param claimed The id to sign, if not that of a local attempt with these contents. */
  attempt(
    bundle: Intent | SignedIntent[],
    committee: Committee,
    timeUs: number,
    links: readonly Link[],
    claimed?: AttemptId,
  ): Plot {
    const { epoch } = committee
    const intents = Array.isArray(bundle) ? bundle : [{ intent: bundle, byCaller: null }]
    const id = claimed ?? attemptIdOf(hashTransactionIds(transactionIdsOf(this.cluster.id, { intents })), epoch, timeUs)
    const byDriver = this.self.sign({ type: 'attempt', attempt: id }, 0)
    const request = {
      type: 'attempt',
      attempt: { intents, epoch, timeUs, byDriver },
    } as const
    const plot = { id, committee, request, votes: new Map(), entries: [], prepares: [] }
    this.#plots.set(id, plot)
    this.send(links, request)
    return plot
  }

  /** Sends a read to every replica, at a time of its own choosing. */
  ask(topic: string, body: string, { epoch }: Committee, timeUs: number): void {
    const read = { caller: keyOf(this.self.key), nonce: `${timeUs}`, deadlineUs: timeUs + 1e6, topic, body }
    const byCaller = this.self.sign({ type: 'read', id: hashRead(this.cluster.id, read) }, 0)
    this.send(this.links, { type: 'ask', read, byCaller, epoch, timeUs })
  }

  /** The commit with most votes, or with none, abort. */
  commitOf({ votes, committee }: Plot): Decision {
    const [largest] = new Tally([...votes.values()], committee).groups.sort(
      (a, b) => b.members.length - a.members.length,
    )
    return largest ? { digest: largest.statement.digest, strict: isStrict(largest.statement) } : ABORT
  }

  /** The correct members' votes, with its accomplices' cast to suit. */
  votesFor(plot: Plot, decision: Decision): Vote[] {
    const { hasFastPath, commit } = plot.committee.quorums
    // With no fast path, it is enough for an abort to leave a vote out.
    const isTrimmed = !hasFastPath && decision.digest === null && this.#inCommittee(plot).length > 0
    const isFor = ({ statement }: Vote) => statement.type === 'commit'
    const spare = isTrimmed ? [...plot.votes.values()].filter(isFor).slice(commit - 1) : []
    const honest = [...plot.votes.values()].filter((vote) => !spare.includes(vote))
    const like = honest.find(({ statement }) => statement.type === 'commit' && statement.digest === decision.digest)
    const statement = like?.statement ?? voteFor(plot.id, decision)
    return [...honest, ...this.#inCommittee(plot).map((forger) => forger.sign(statement, plot.committee.epoch))]
  }

  log(plot: Plot, decision: Decision, links: readonly Link[], votes = this.votesFor(plot, decision)): void {
    const byDriver = this.self.sign({ type: 'decide', attempt: plot.id, digest: decision.digest }, 0)
    this.send(links, { type: 'log', attempt: plot.id, ...decision, votes, byDriver })
  }

  /** Asks to log what most have prepared in one view, with its accomplices' prepares, whether or not that is enough. */
  lock(plot: Plot, links: readonly Link[], like = plot.prepares.at(-1)?.statement): void {
    if (!like) return
    const same = plot.prepares.filter(({ statement }) => isSameLogEntry(statement, like))
    const prepares = this.#withAccomplices(plot, same, like)
    const { attempt, digest, strict } = like
    this.send(links, {
      type: 'log',
      attempt,
      digest,
      strict,
      votes: this.votesFor(plot, like),
      byDriver: null,
      prepares,
    })
  }

  /** Its accomplices claim to be in whatever view the others are. */
  invoke(plot: Plot, links: readonly Link[], urged?: Decision): void {
    const last = plot.entries.at(-1)?.statement
    const entries = this.#withAccomplices(plot, plot.entries, last)
    this.send(links, { type: 'invoke', attempt: plot.id, entries, votes: urged && this.votesFor(plot, urged) })
  }

  certify(plot: Plot, decision: Decision, links: readonly Link[]): void {
    this.send(links, { type: 'decided', certificate: this.certificateOf(plot, decision) })
  }

  /** The best that it has for a decision, whether or not that is good enough. */
  certificateOf(plot: Plot, decision: Decision): Certificate {
    const { digest } = decision
    const matching = plot.entries.filter(
      (one): one is Signed<'logged'> => one.statement.type === 'logged' && one.statement.digest === digest,
    )
    const last = matching.at(-1)?.statement
    const inView = matching.filter(({ statement }) => statement.view === last!.view)
    const logged = this.#withAccomplices(plot, inView, last)
    return { attempt: plot.id, digest, votes: this.votesFor(plot, decision), logged }
  }

  #withAccomplices<S extends Signed>(plot: Plot, entries: S[], like: S['statement'] | undefined): S[] {
    const ours = like ? this.#inCommittee(plot).map((forger) => forger.sign(like, plot.committee.epoch) as S) : []
    return [...new Map([...entries, ...ours].map((entry) => [entry.signature.signer, entry])).values()]
  }

  #inCommittee({ committee }: Plot): Forger[] {
    return this.accomplices.filter(({ key }) => committee.memberOf(keyOf(key)))
  }
}

export function voteFor(attempt: AttemptId, { digest }: Decision): Vote['statement'] {
  return digest === null
    ? { type: 'abort', attempt, reason: 'conflict', detail: '', path: '' }
    : { type: 'commit', attempt, digest, rule: null }
}

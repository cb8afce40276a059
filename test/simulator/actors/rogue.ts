import {
  attemptIdOf,
  hashIntent,
  keyOf,
  Tally,
  type Attempt,
  type AttemptId,
  type Committee,
  type Decision,
  type Hex,
  type Intent,
  type Signed,
  type Vote,
} from '@psephos/core'
import { decodeFrame, encodeFrame, type Link, type LinkListener, type Message } from '@psephos/protocol'
import { leaderOf } from '../../../packages/protocol/src/recovery/decision-log.js'
import type { Cluster } from '../cluster.js'
import { callOf, type Step } from '../workload/program.js'
import { Host } from '../world/network.js'
import type { Random } from '../world/random.js'
import { Forger } from './forger.js'

export type Mischief = 'stall-early' | 'stall-late' | 'equivocate' | 'extreme-time' | 'replay' | 'forge'

const ABORT: Decision = { digest: null, strict: false }

/** What has come back about one attempt. */
interface Plot {
  id: AttemptId
  committee: Committee
  votes: Map<Hex, Vote>
  entries: Signed<'logged'>[]
}

/** A Byzantine client. It overhears every frame, and holds the keys of the Byzantine replicas. */
export class Rogue implements LinkListener {
  readonly host = new Host('rogue')
  readonly #random: Random
  readonly #self: Forger
  readonly #accomplices: Forger[]
  readonly #links = new Set<Link>()
  readonly #plots = new Map<AttemptId, Plot>()
  readonly #overheard: string[] = []

  constructor(private readonly cluster: Cluster) {
    this.#random = cluster.random
    this.#self = new Forger(cluster, cluster.callers.rogue!)
    const keys = new Set(cluster.nodes.filter(({ isByzantine }) => isByzantine).map(({ key }) => key))
    this.#accomplices = [...keys].map((key) => new Forger(cluster, key))
    cluster.onFrame = (frame, to) => {
      const isNew = frame !== this.#overheard.at(-1)
      if (to.key && isNew && /"(attempt|log|decided|invoke|ask)"/.test(frame)) this.#overheard.push(frame)
    }
    cluster.attach(this.host)
    cluster.network.boot(this.host)
    cluster.network.listen(this.host, this)
  }

  opened(link: Link): void {
    this.#links.add(link)
  }

  closed(link: Link): void {
    this.#links.delete(link)
  }

  received(_link: Link, frame: string): void {
    for (const message of decodeFrame(frame)) {
      if (message.type === 'vote') {
        this.#plots.get(message.vote.statement.attempt)?.votes.set(message.vote.signature.signer, message.vote)
      } else if (message.type === 'logged') {
        this.#plots.get(message.logged.entry.statement.attempt)?.entries.push(message.logged.entry)
      }
    }
  }

  act(mischief: Mischief): void {
    const committee = this.cluster.correctNodes.find(({ replica }) => replica)?.replica!.parts.committee
    if (!committee || !this.host.process) return
    this.cluster.reach(`client ${mischief}`)
    this.cluster.trace?.note('rogue', mischief)
    const { generator, nowUs } = this.cluster
    switch (mischief) {
      case 'stall-early':
        return void this.#begin(this.#intent(generator.transaction()), committee, nowUs, this.#some())
      case 'stall-late':
        return this.#stallLate(this.#begin(this.#intent(generator.transaction()), committee, nowUs, this.#most()))
      case 'equivocate':
        return this.#equivocate(committee)
      case 'extreme-time':
        return this.#extremeTimes(committee)
      case 'replay':
        return this.#replay()
      case 'forge':
        return this.#forge(this.#begin(this.#intent(generator.transaction()), committee, nowUs, this.#most()))
    }
  }

  /** It gets a decision, perhaps logs it at a few, and tells few or none, perhaps much later. */
  #stallLate(plot: Plot): void {
    this.#soon(() => {
      const decision = this.#random.pick([ABORT, this.#commitOf(plot) ?? ABORT])
      if (this.#random.chance(0.7)) this.#log(plot, decision, this.#most())
      if (this.#random.chance(0.6)) this.#sometime(() => this.#certify(plot))
    })
  }

  /** Just enough members oppose the attempt that both decisions can be justified, and each is logged at some. */
  #equivocate(committee: Committee): void {
    const { generator, faulty, nowUs } = this.cluster
    const random = this.#random
    const correct = committee.members.filter(({ key }) => !faulty.has(key)).map(({ name }) => name)
    const opposing = random.sample(correct, committee.quorums.oneCorrect - this.#accomplices.length)
    const unanimous = { threshold: 1, parts: correct.map((name) => [name, 1] as const) }
    const intent = this.#intent([...generator.plain(), random.chance(0.2) ? ['rule', unanimous] : ['oppose', opposing]])
    // It tries timestamps until the first fallback leader is an accomplice.
    const id = hashIntent(this.cluster.id, intent)
    const isLedByUs = (timeUs: number) => faulty.has(leaderOf(attemptIdOf(id, committee.epoch, timeUs), 1, committee))
    let timeUs = nowUs
    if (faulty.size > 0) while (timeUs < nowUs + 30 && !isLedByUs(timeUs)) timeUs++
    const plot = this.#begin(intent, committee, timeUs, [...this.#links])
    this.#soon(() => {
      const links = random.sample([...this.#links])
      const told = links.splice(0, random.between(1, links.length - 1))
      this.#log(plot, this.#commitOf(plot) ?? ABORT, told)
      this.#log(plot, ABORT, links)
      for (let round = random.between(0, 3); round > 0; round--) {
        this.#sometime(() => (random.chance(0.5) ? this.#invoke(plot) : this.#certify(plot)))
      }
    })
  }

  /** One intent, at several timestamps at once, each on an edge. */
  #extremeTimes(committee: Committee): void {
    const { nowUs, genesis, generator } = this.cluster
    const { windowMs, graceMs, aheadMs } = genesis.timing
    const spanUs = windowMs * 1000
    const windowEndUs = nowUs - (nowUs % spanUs)
    const closingUs = nowUs - graceMs * 1000
    const edges = [
      ...[0, nowUs + 600e6, 9e15 - 1, nowUs + aheadMs * 1000, nowUs, nowUs + 1, windowEndUs, windowEndUs + 1],
      ...[closingUs, closingUs - (closingUs % spanUs), closingUs - spanUs, closingUs - 3 * spanUs],
      ...[1, 2, 3].map(() => this.#random.between(closingUs, nowUs)),
    ]
    const times = this.#random.sample(edges, this.#random.between(1, 3))
    const intent = { ...this.#intent(generator.plain()), deadlineUs: Math.max(...times) + 1 }
    for (const timeUs of times) {
      const plot = this.#begin(intent, committee, timeUs, this.#most())
      if (this.#random.chance(0.5)) this.#soon(() => this.#certify(plot))
    }
  }

  #replay(): void {
    for (const frame of this.#random.sample(this.#overheard, 4)) for (const link of this.#most()) link.send(frame)
  }

  /** Decisions that the votes do not justify, and certificates that fall just short. */
  #forge(plot: Plot): void {
    const random = this.#random
    this.#soon(() => {
      const { id: attempt, committee } = plot
      const digest = [...plot.votes.values()].map(({ statement }) => statement).find((vote) => vote.type === 'commit')
      for (const decision of [ABORT, { digest: digest?.digest ?? this.#self.madeUpHash(), strict: false }]) {
        const honest = this.#votesFor(plot, decision)
        const imitated = committee.members.map(({ key }) => this.#self.sign(voteFor(attempt, decision), 0, key))
        const repeated = committee.members.flatMap(() => honest.slice(-1))
        const votes = random.pick([honest, honest, imitated, repeated])
        this.#log(plot, decision, this.#some(), votes)
        this.#send(this.#some(), { type: 'decided', certificate: { attempt, ...decision, votes, logged: [] } })
      }
      this.#soon(() => this.#certify(plot))
    })
  }

  #intent(steps: readonly Step[]): Intent {
    const key = keyOf(this.#self.key)
    const nonce = String(this.#random.between(0, 1e9))
    const deadlineUs = this.cluster.nowUs + 1e6
    return { caller: key, driver: key, nonce, idempotency: null, deadlineUs, calls: [callOf(steps)] }
  }

  #begin(intent: Intent, committee: Committee, timeUs: number, links: readonly Link[]): Plot {
    const { epoch } = committee
    const id = attemptIdOf(hashIntent(this.cluster.id, intent), epoch, timeUs)
    const byDriver = this.#self.sign({ type: 'attempt', attempt: id }, 0)
    const attempt: Attempt = { intent, epoch, timeUs, byCaller: null, byDriver }
    const plot = { id, committee, votes: new Map(), entries: [] }
    this.#plots.set(id, plot)
    this.#send(links, { type: 'attempt', attempt })
    return plot
  }

  #commitOf(plot: Plot): Decision | undefined {
    const { camps } = new Tally(this.#honestVotes(plot), plot.committee)
    const [largest] = camps.sort((a, b) => b.members.length - a.members.length)
    return largest && { digest: largest.digest, strict: largest.rule !== null }
  }

  #honestVotes({ votes, committee }: Plot): Vote[] {
    const isOurs = (signer: Hex) => this.#accomplices.some(({ key }) => keyOf(key) === signer)
    return [...votes].flatMap(([signer, vote]) => (isOurs(signer) || !committee.memberOf(signer) ? [] : vote))
  }

  /** The correct members' votes, with its accomplices' cast to suit. */
  #votesFor(plot: Plot, decision: Decision): Vote[] {
    const honest = this.#honestVotes(plot)
    const like = honest.find(({ statement }) => statement.type === 'commit' && statement.digest === decision.digest)
    const statement = like?.statement ?? voteFor(plot.id, decision)
    return [...honest, ...this.#inCommittee(plot).map((forger) => forger.sign(statement, plot.committee.epoch))]
  }

  #inCommittee({ committee }: Plot): Forger[] {
    return this.#accomplices.filter(({ key }) => committee.memberOf(keyOf(key)))
  }

  #log(plot: Plot, decision: Decision, links: readonly Link[], votes = this.#votesFor(plot, decision)): void {
    const byDriver = this.#self.sign({ type: 'decide', attempt: plot.id, digest: decision.digest }, 0)
    this.#send(links, { type: 'log', attempt: plot.id, ...decision, votes, byDriver })
  }

  #invoke(plot: Plot): void {
    const latest = new Map(plot.entries.map((entry) => [entry.signature.signer, entry]))
    this.#send(this.#most(), { type: 'invoke', attempt: plot.id, entries: [...latest.values()] })
  }

  /** Shows the best certificate that it has for each decision, whether or not that is good enough. */
  #certify(plot: Plot): void {
    const { id: attempt, committee, entries } = plot
    for (const decision of [ABORT, this.#commitOf(plot) ?? ABORT]) {
      const matching = entries.filter(({ statement }) => statement.digest === decision.digest)
      const last = matching.at(-1)?.statement
      const ours = last ? this.#inCommittee(plot).map((forger) => forger.sign(last, committee.epoch)) : []
      const inView = [...matching.filter(({ statement }) => statement.view === last!.view), ...ours]
      const logged = [...new Map(inView.map((entry) => [entry.signature.signer, entry])).values()]
      const certificate = { attempt, digest: decision.digest, votes: this.#votesFor(plot, decision), logged }
      this.#send(this.#some(), { type: 'decided', certificate })
    }
  }

  #send(links: readonly Link[], message: Message): void {
    const frame = encodeFrame([message])
    for (const link of links) link.send(frame)
  }

  #some(): Link[] {
    return this.#random.sample([...this.#links], this.#random.between(1, this.#links.size))
  }

  #most(): Link[] {
    return this.#random.sample([...this.#links], this.#links.size - this.#random.pick([0, 0, 1, 2]))
  }

  /** After about a round trip. */
  #soon(action: () => void): void {
    this.host.process?.after((2.2 * this.cluster.network.weather.latencyUs) / 1000 + 2, action)
  }

  /** Before or after the takeover, the close or the seal. */
  #sometime(action: () => void): void {
    const { graceMs, windowMs } = this.cluster.genesis.timing
    this.host.process?.after(this.#random.between(5, graceMs + 2 * windowMs), action)
  }
}

function voteFor(attempt: AttemptId, { digest }: Decision): Vote['statement'] {
  return digest === null
    ? { type: 'abort', attempt, reason: 'conflict', detail: '', path: '' }
    : { type: 'commit', attempt, digest, rule: null }
}

import type { Committee } from '@psephos/core'
import type { Link } from '@psephos/protocol'
import type { Cluster } from '../cluster.js'
import { mutateText } from '../fuzz/mutate.js'
import { someCommittee } from '../inspect.js'
import { ROWS } from '../workload/program.js'
import { COUNTERFEIT } from '../world/keys.js'
import { Host } from '../world/network.js'
import type { Random } from '../world/random.js'
import { ABORT, Plotter, voteFor, type Plot } from './plotter.js'

/** What a rogue may do, and how often. */
export const MISCHIEF = {
  'stall-early': 2,
  'stall-late': 2,
  equivocate: 3,
  'extreme-time': 1,
  backdate: 3,
  'at-the-close': 2,
  'split-view': 1,
  ambush: 0,
  undermine: 0,
  replay: 2,
  forge: 1,
  garble: 1,
}
export type Mischief = keyof typeof MISCHIEF

/** A Byzantine client. It overhears every frame, and colludes with the Byzantine replicas. */
export class Rogue {
  readonly #host = new Host('rogue')
  readonly #random: Random
  readonly #plotter: Plotter
  readonly #overheard: string[] = []

  constructor(private readonly cluster: Cluster) {
    this.#random = cluster.random
    this.#plotter = new Plotter(cluster)
    cluster.eavesdroppers.push((frame, from, to) => {
      const isNew = to.key && from !== this.#host && !from.tamper && frame !== this.#overheard.at(-1)
      // Garbled, a forgery might lose its one flaw.
      if (isNew && !frame.includes(COUNTERFEIT) && /"(attempt|log|decided|invoke|ask)"/.test(frame))
        this.#overheard.push(frame)
    })
    cluster.secrecy.ignore(this.#host)
    cluster.attach(this.#host)
    cluster.network.boot(this.#host)
    cluster.network.listen(this.#host, this.#plotter)
  }

  act(mischief: Mischief): void {
    const committee = someCommittee(this.cluster)
    if (!committee) return
    this.cluster.reach(`client ${mischief}`)
    this.cluster.trace?.note('rogue', mischief)
    const { generator, nowUs } = this.cluster
    const plotter = this.#plotter
    const begin = (links: Link[]) => plotter.attempt(plotter.intend(generator.transaction()), committee, nowUs, links)
    switch (mischief) {
      case 'stall-early':
        return void begin(this.#some())
      case 'stall-late':
        return this.#stallLate(begin(this.#most()))
      case 'equivocate':
        return this.#equivocate(committee)
      case 'extreme-time':
        return this.#extremeTimes(committee)
      case 'backdate':
        return this.#backdate(committee)
      case 'at-the-close':
        return this.#atTheClose(committee)
      case 'split-view':
        return this.#splitView(committee)
      case 'ambush':
        return this.#ambush(committee)
      case 'undermine':
        return this.#undermine(committee)
      case 'replay':
        return this.#replay((frame) => frame)
      case 'garble':
        return this.#replay((frame) => mutateText(frame, this.cluster.jitter))
      case 'forge':
        return this.#forge(begin(this.#most()))
    }
  }

  /** It gets a decision, perhaps logs it at a few, and tells few or none, perhaps much later. */
  #stallLate(plot: Plot): void {
    this.#soon(() => {
      const decision = this.#random.pick([ABORT, this.#plotter.commitOf(plot)])
      if (this.#random.chance(0.7)) this.#plotter.log(plot, decision, this.#most())
      if (plot.committee.quorums.hasLocks) this.#soon(() => this.#plotter.lock(plot, this.#some()))
      if (this.#random.chance(0.6)) this.#sometime(() => this.#certifyBoth(plot))
    })
  }

  /** So many members oppose the attempt that both decisions are justified, or nearly, and each is logged at some. */
  #equivocate(committee: Committee): void {
    const { generator, faulty, nowUs } = this.cluster
    const random = this.#random
    const plotter = this.#plotter
    const correct = committee.members.filter(({ key }) => !faulty.has(key)).map(({ name }) => name)
    const { oneCorrect, hasFastPath, hasLocks } = committee.quorums
    const justEnough = hasFastPath ? oneCorrect - plotter.accomplices.length : Number(plotter.accomplices.length === 0)
    const opposing = random.sample(correct, justEnough + random.pick([-1, 0, 0, 0, 1]))
    const anyone = { threshold: 1, parts: correct.map((name) => [name, 1] as const) }
    const intent = plotter.intend([...generator.plain(), random.chance(0.15) ? ['rule', anyone] : ['oppose', opposing]])
    // It moves to the window before or after, if an accomplice leads that one's first view.
    const { timing } = this.cluster.genesis
    const startUs = nowUs - (nowUs % (timing.windowMs * 1000))
    const nearby = [nowUs, startUs, Math.min(startUs + timing.windowMs * 1000 + 1, nowUs + timing.aheadMs * 1000)]
    const timeUs = nearby.find((atUs) => faulty.has(this.cluster.firstLeaderAt(atUs, committee.members))) ?? nowUs
    const plot = plotter.attempt(intent, committee, timeUs, plotter.links)
    this.#soon(() => {
      const links = random.sample(plotter.links)
      const few = links.splice(0, random.pick(hasLocks ? [1, 1, 2] : [1, 1, 2, 3]))
      const [most, other] = random.sample([plotter.commitOf(plot), ABORT])
      plotter.log(plot, other!, few)
      plotter.log(plot, most!, links)
      if (hasLocks) return this.#meddle(plot)
      for (let round = random.between(0, 3); round > 0; round--) {
        this.#sometime(() => (random.chance(0.6) ? plotter.invoke(plot, this.#most()) : this.#certifyBoth(plot)))
      }
    })
  }

  /** It hands out locks to some, early or late, moves others on, and tries each decision where the other was taken. */
  #meddle(plot: Plot): void {
    const random = this.#random
    const plotter = this.#plotter
    const either = () => random.pick([ABORT, plotter.commitOf(plot)])
    const moves = {
      lock: () => plotter.lock(plot, this.#some(), random.pick(plot.prepares)?.statement),
      log: () => plotter.log(plot, either(), this.#most()),
      certify: () => this.#certifyBoth(plot),
      invoke: () => {
        plotter.invoke(plot, this.#most(), either())
        for (const like of random.sample(plot.prepares, 1)) plotter.lock(plot, this.#some(), like.statement)
        if (random.chance(0.5)) this.#soon(() => this.#soon(moves.lock))
      },
    }
    if (random.chance(0.5)) this.#soon(moves.lock)
    if (random.chance(0.6)) this.#host.process!.after(this.cluster.genesis.timing.takeoverMs, moves.invoke)
    for (let round = random.between(0, 4); round > 0; round--)
      this.#sometime(moves[random.weighted({ lock: 2, log: 1, certify: 1, invoke: 3 })])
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
    ]
    const times = this.#random.sample(edges, this.#random.between(1, 3))
    const intent = this.#plotter.intend(generator.plain(), Math.max(...times))
    for (const timeUs of times) this.#drive(this.#plotter.attempt(intent, committee, timeUs, this.#most()))
  }

  /** Writes beneath what has just been read, each shown to a bare quorum. Some are one intent twice. */
  #backdate(committee: Committee): void {
    const random = this.#random
    const plotter = this.#plotter
    let intent = plotter.intend(this.cluster.generator.blind())
    for (let count = random.between(1, 3); count > 0; count--) {
      if (random.chance(0.7)) intent = plotter.intend(this.cluster.generator.blind())
      const links = random.chance(0.5) ? random.sample(plotter.links, committee.quorums.commit) : plotter.links
      this.#drive(plotter.attempt(intent, committee, this.cluster.nowUs - random.between(0, 25_000), links))
    }
  }

  /** It arrives just as its window closes. */
  #atTheClose(committee: Committee): void {
    const { nowUs, genesis, generator } = this.cluster
    const { windowMs, graceMs } = genesis.timing
    const endUs = nowUs - (nowUs % (windowMs * 1000)) + windowMs * 1000
    const intent = this.#plotter.intend(generator.blind())
    this.#host.process!.after((endUs - nowUs + this.#random.between(-1000, 2500)) / 1000 + graceMs, () =>
      this.#drive(this.#plotter.attempt(intent, committee, endUs, this.#plotter.links)),
    )
  }

  /** Two like writes commit, each unknown to one half of a quorum, and that quorum is then asked to read them. */
  #splitView(committee: Committee): void {
    const { nowUs, generator, genesis } = this.cluster
    const plotter = this.#plotter
    const links = this.#random.sample(plotter.links)
    const quorum = links.splice(0, committee.quorums.commit)
    const write = generator.blind()
    const halves = [quorum.slice(0, quorum.length >> 1), quorum.slice(quorum.length >> 1)]
    const plots = halves.map((half, at) =>
      plotter.attempt(plotter.intend(write), committee, nowUs + at, [...half, ...links]),
    )
    // Only after the takeover timeout does a replica log a decision on what it has never seen.
    this.#host.process!.after(genesis.timing.takeoverMs, () => {
      for (const plot of plots) plotter.log(plot, plotter.commitOf(plot), plotter.links)
      this.#soon(() => {
        plots.forEach((plot, at) => plotter.certify(plot, plotter.commitOf(plot), halves[at]!))
        this.#drive(plotter.attempt(plotter.intend([['get', write[0]![1] as string]]), committee, nowUs + 2, quorum))
      })
    })
  }

  /** It keeps an attempt back until replicas restart, and have forgotten who read what. */
  #ambush(committee: Committee): void {
    const { generator, nowUs } = this.cluster
    const plot = this.#plotter.attempt(this.#plotter.intend(generator.blind()), committee, nowUs - 15_000, [])
    for (let delayMs = 15; delayMs <= 45; delayMs += 15) {
      this.#host.process!.after(delayMs, () => this.#plotter.send(this.#plotter.links, plot.request))
    }
  }

  /** A write that few see, in a window about to close, and a chain on top of it. The seal then drops the chain's base. */
  #undermine(committee: Committee): void {
    const { nowUs, genesis } = this.cluster
    const { windowMs, graceMs } = genesis.timing
    const random = this.#random
    const plotter = this.#plotter
    const sentUs = nowUs + random.between(3000, 15_000)
    const endUs = Math.ceil((sentUs - graceMs * 1000) / (windowMs * 1000)) * windowMs * 1000
    const links = random.sample(plotter.links, random.pick([1, 1, committee.faults.f, committee.quorums.commit]))
    const update = (salt: number) => plotter.intend([['mix', `${ROWS}base`, salt]])
    this.#host.process!.after((endUs - sentUs) / 1000 + graceMs, () => {
      plotter.attempt(update(0), committee, endUs, links)
      for (let link = random.between(1, 2); link > 0; link--) {
        const shownTo = random.pick([links, plotter.links])
        const plot = plotter.attempt(update(link), committee, this.cluster.nowUs + link, shownTo)
        if (random.chance(0.3)) this.#sometime(() => this.#drive(plot))
      }
    })
  }

  #replay(change: (frame: string) => string): void {
    const links = this.#most()
    for (const frame of this.cluster.jitter.sample(this.#overheard, 4))
      for (const link of links) link.send(change(frame))
  }

  /** Decisions that the votes do not justify, and certificates that fall just short. */
  #forge(plot: Plot): void {
    const plotter = this.#plotter
    this.#soon(() => {
      const { id: attempt, committee } = plot
      for (const decision of [
        ABORT,
        { digest: plotter.commitOf(plot).digest ?? plotter.self.madeUpHash(), strict: false },
      ]) {
        const honest = plotter.votesFor(plot, decision)
        const imitated = committee.members.map(({ key }) => plotter.self.sign(voteFor(attempt, decision), 0, key))
        const repeated = committee.members.flatMap(() => honest.slice(-1))
        const votes = this.#random.pick([honest, honest, imitated, repeated])
        plotter.log(plot, decision, this.#some(), votes)
        plotter.send(this.#some(), { type: 'decided', certificate: { attempt, ...decision, votes, logged: [] } })
      }
      this.#soon(() => this.#certifyBoth(plot))
    })
  }

  /** Commits it if that can be done at all. */
  #drive(plot: Plot): void {
    const plotter = this.#plotter
    this.#soon(() => {
      const decision = plotter.commitOf(plot)
      plotter.log(plot, decision, plotter.links)
      this.#soon(() => plotter.certify(plot, decision, this.#most()))
    })
  }

  #certifyBoth(plot: Plot): void {
    for (const decision of [ABORT, this.#plotter.commitOf(plot)]) this.#plotter.certify(plot, decision, this.#some())
  }

  #some(): Link[] {
    const { links } = this.#plotter
    return this.#random.sample(links, this.#random.between(1, links.length))
  }

  #most(): Link[] {
    const { links } = this.#plotter
    return this.#random.sample(links, links.length - this.#random.pick([0, 0, 1, 2]))
  }

  /** After about a round trip. */
  #soon(action: () => void): void {
    this.#host.process!.after((2.2 * this.cluster.network.weather.latencyUs) / 1000 + 2, action)
  }

  /** Before or after the takeover, the close or the seal. */
  #sometime(action: () => void): void {
    const { graceMs, windowMs } = this.cluster.genesis.timing
    this.#host.process!.after(this.#random.between(5, graceMs + 2 * windowMs), action)
  }
}

import { idOf, type Committee } from '@psephos/core'
import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { Counterfeiter } from './actors/counterfeiter.js'
import { Plotter } from './actors/plotter.js'
import { Pryer } from './actors/pryer.js'
import { LyingGateway } from './actors/lying-gateway.js'
import type { User } from './actors/user.js'
import type { ServiceRecord } from './checks/history.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { someCommittee } from './inspect.js'
import { awaitSeal, inquire, INQUIRIES } from './workload/inquiries.js'
import type { Step } from './workload/program.js'
import { PLOTS, Random } from './world/random.js'

const SUBPLOTS = {
  none: 72,
  forgeries: 4,
  'forging relay': 4,
  services: 7,
  secrets: 7,
  'hidden write': 3,
  'ambushed query': 3,
}

type Plan = (action: () => void) => void

/** What some runs have besides their load and faults. It is drawn apart from the plot, which the other runs so keep. */
export class Subplot {
  readonly #random: Random
  readonly #kind: keyof typeof SUBPLOTS
  #relay: LyingGateway | undefined
  #pryer: Pryer | undefined

  constructor(private readonly cluster: Cluster) {
    this.#random = new Random(PLOTS + (cluster.options.seed % PLOTS))
    this.#kind = this.#random.weighted(SUBPLOTS)
  }

  /** `plan` has something happen while the faults strike. */
  begin(plan: Plan): void {
    const { cluster } = this
    const random = this.#random
    const user = random.pick(cluster.users)
    if (this.#kind !== 'none') cluster.reach(`subplot ${this.#kind}`)
    switch (this.#kind) {
      case 'forgeries':
        return this.#forgeries(plan)
      case 'forging relay':
        return (this.#relay = new LyingGateway(cluster, user.host)).forge()
      case 'services':
        for (const kind of random.sample(INQUIRIES, 3)) plan(() => inquire(cluster, user, kind, 200))
        return plan(() => user.transact([['confide', user.name, cluster.secrecy.newMark()]], { timeoutMs: 200 }))
      case 'secrets':
        this.#pryer = new Pryer(cluster)
        this.#withPlotter(plan, (plotter, committee) => this.#probeVault(plotter, committee))
        for (let count = random.between(2, 4); count > 0; count--) plan(() => this.#confide(random.pick(cluster.users)))
        return
      case 'hidden write':
        return this.#withPlotter(plan, (plotter, committee) => this.#hideWrite(plotter, committee, user))
      case 'ambushed query':
        return this.#withPlotter(plan, (plotter, committee) => this.#ambushQuery(plotter, committee, user))
    }
  }

  /** Once all is healed, and `user` has committed: the read services must answer it, and nobody else for it. */
  async end(user: User, withinMs: number): Promise<void> {
    const { cluster } = this
    if (this.#kind !== 'services' && this.#kind !== 'secrets') return
    const demandAnswers = async (records: ServiceRecord[]) => {
      await cluster.playUntil(() => records.every(({ hasEnded }) => hasEnded))
      const lacking = records.find(({ answer }) => answer === undefined)
      if (lacking) throw new Violation('progress', `after healing, ${lacking.topic.name} is not answered`)
    }
    await demandAnswers([awaitSeal(user, cluster.nowUs, withinMs)])
    this.#pryer?.browse()
    await demandAnswers(INQUIRIES.flatMap((kind) => inquire(cluster, user, kind, withinMs) ?? []))
    await cluster.play(5)
  }

  heal(): void {
    this.#relay?.stop()
  }

  /** A client passes itself off as another, and tells the replicas that others' attempts have aborted. */
  #forgeries(plan: Plan): void {
    const { cluster } = this
    const counterfeiter = new Counterfeiter(cluster)
    const plotter = Plotter.join(cluster)
    const offer = (messages: Message[]) => {
      const frame = encodeFrame(messages)
      for (const link of this.#random.sample(plotter.links, 2)) link.send(frame)
    }
    plan(() => {
      const intent = plotter.intend(cluster.generator.blind())
      const attempts = counterfeiter.impersonations(intent, someCommittee(cluster)?.epoch ?? 0)
      offer(attempts.map((attempt) => ({ type: 'attempt', attempt })))
    })
    let left = 2
    cluster.eavesdroppers.push((frame, from, to) => {
      if (left === 0 || to !== cluster.nodes[0]!.host || !cluster.users.some(({ host }) => host === from)) return
      const message = decodeFrame(frame).find((one) => one.type === 'attempt')
      const committee = someCommittee(cluster)
      if (!message || !committee) return
      left--
      const certificates = counterfeiter.aborts(idOf(message.attempt), committee)
      offer(certificates.map((certificate) => ({ type: 'decided', certificate })))
    })
  }

  /** A call that holds a secret, which its rule may name, and opposing members quote. */
  #confide(user: User): void {
    const { generator, secrecy } = this.cluster
    const random = this.#random
    const secret = secrecy.newMark()
    const steps: Step[] = [['confide', user.name, secret]]
    const parts = [secret, ...generator.someMembers(2)].map((name) => [name, 1] as const)
    if (random.chance(0.3)) steps.push(['rule', { threshold: 1, parts }])
    if (random.chance(0.5)) steps.push(['oppose', generator.someMembers(random.pick([1, 2, 6]))])
    // In a bundle, its rule and the reasons against it come beside the votes, and not in them.
    if (random.chance(0.5)) user.transact([['put', generator.someRow(), 0]], { timeoutMs: 200 })
    user.transact(steps, { timeoutMs: 200 })
  }

  /** Bids beneath and above one that cannot commit, so that the first conflicts on its row, and the last is held. */
  #probeVault(plotter: Plotter, committee: Committee): void {
    const links = this.#random.sample(plotter.links, this.#random.pick([1, 6]))
    const { nowUs, timeline } = this.cluster
    const bid = (timeUs: number) => plotter.attempt(plotter.intend([['bid', 1]]), committee, timeUs, links)
    bid(nowUs)
    timeline.after(3, () => [nowUs - 10, nowUs + 10].forEach(bid))
  }

  /** A write commits with a bare quorum, and the rest, who have not heard of it, are the first to answer a query. */
  #hideWrite(plotter: Plotter, committee: Committee, user: User): void {
    const { generator, nowUs, timeline } = this.cluster
    const row = generator.someRow()
    const quorum = this.#random.sample(plotter.links, committee.quorums.commit)
    const plot = plotter.attempt(plotter.intend([['put', row, -1]]), committee, nowUs, quorum)
    timeline.after(2, () => user.query([['get', row]], { timeoutMs: 400 }))
    timeline.after(this.#random.between(5, 20), () => plotter.log(plot, plotter.commitOf(plot), plotter.links))
  }

  /** Every replica restarts just after a query, and is then shown a write from just before it. */
  #ambushQuery(plotter: Plotter, committee: Committee, user: User): void {
    const { generator, nowUs, timeline, nodes } = this.cluster
    const row = generator.someRow()
    const plot = plotter.attempt(plotter.intend([['put', row, -1]]), committee, nowUs - 100, [])
    user.query([['get', row]], { timeoutMs: 60 }, () => {
      for (const node of nodes.filter(({ replica }) => replica)) {
        node.crash()
        node.start()
      }
      for (const delayMs of [12, 18, 30]) timeline.after(delayMs, () => plotter.send(plotter.links, plot.request))
    })
  }

  #withPlotter(plan: Plan, act: (plotter: Plotter, committee: Committee) => void): void {
    const plotter = Plotter.join(this.cluster)
    plan(() => {
      const committee = someCommittee(this.cluster)
      if (committee) act(plotter, committee)
    })
  }
}

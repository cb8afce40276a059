import { decodeFrame, encodeFrame, type Message } from '@psephos/protocol'
import { Node } from '../actors/node.js'
import { MISCHIEF, Rogue } from '../actors/rogue.js'
import { Traitor } from '../actors/traitor.js'
import type { CallOptions } from '../actors/user.js'
import type { TransactionRecord } from '../checks/history.js'
import { thresholdsOf } from '../checks/thresholds.js'
import type { Cluster } from '../cluster.js'
import { Nemesis } from '../nemesis.js'
import { changeTo, drawFaults } from '../sizes.js'
import { MISHAPS } from '../story.js'
import { ROWS, type Step } from '../workload/program.js'
import type { Random } from '../world/random.js'
import type { PartPlan } from './application.js'
import { PROGRESS_MS, type Consortium } from './consortium.js'
import { DoubleDealer, ENDINGS, TRICKS } from './double-dealer.js'
import { FalseEnvoy, LIES } from './envoy.js'
import { markFor } from './secrecy.js'
import { demandCommits, settleAndJudgeAll } from './verdict.js'

/** What a faulty member does in its own shard. Unless it is a twin or has lost state, it lies to the others too. */
const FAULTS = {
  'only abroad': 4,
  twins: 1,
  silent: 2,
  'always-abort': 1,
  'wrong-digest': 1,
  'false-reports': 2,
  'bad-leader': 1.5,
  'lying-source': 0.5,
  garbles: 0.5,
  wiped: 0.5,
  restored: 0.5,
  'restored by hand': 0.5,
}

const WHOLE: Step = ['scan', ROWS, `${ROWS}~~`, 10, false]

/** One life of several shards: linking, then faults and load, then healing, progress and judgement. */
export class ShardStory {
  readonly #random: Random
  readonly #troubleMs: number
  /** Load and faults gather around these moments, so that they meet. */
  readonly #moments: number[]
  readonly #nemeses: Map<Cluster, Nemesis>
  /** What is to happen, each with how long before its moment it may. */
  readonly #plot: [action: () => void, earliestMs: number][] = []
  /** Shards whose votes on links have to be made again after healing, unless the plot leaves them as they are. */
  readonly #unlinked = new Set<Cluster>()
  #staysUnlinked = false

  constructor(private readonly consortium: Consortium) {
    const random = (this.#random = consortium.world.random)
    this.#troubleMs = random.chance(0.01) ? 1500 : random.pick([40, 60, 60, 100, 200])
    this.#moments = [15, random.between(15, this.#troubleMs - 15)].slice(0, random.between(1, 2))
    this.#nemeses = new Map(consortium.shards.map((shard) => [shard, new Nemesis(shard, this.#troubleMs)]))
  }

  async tell(): Promise<void> {
    const { consortium } = this
    const { first, sound, fallen, world } = consortium
    const random = this.#random
    for (const shard of sound) this.#corrupt(shard)
    for (const node of fallen?.nodes ?? []) {
      new FalseEnvoy(consortium, fallen!, node, random.weighted(LIES))
      hideForgedCommits(node)
    }
    consortium.start(['alice', 'bob'].slice(0, random.pick([1, 1, 1, 2])))
    const links = consortium.linkBack()
    if (random.chance(0.9)) consortium.awaitLinks()
    else first.reach('linking under load')

    for (let count = random.between(1, 3); count > 0; count--) this.#planCalls()
    for (let count = random.pick([0, 1, 1, 2]); count > 0; count--) this.#plan(() => this.#strike(), -8)
    if (fallen || random.chance(0.6)) this.#planDeals()
    if (random.chance(0.05)) this.#planMischief()
    if (random.chance(0.15)) this.#planSnapshot()
    if (random.chance(0.12)) this.#planUnlinking()
    for (const shard of sound) if (shard.options.observers || random.chance(0.08)) this.#planCommittee(shard)
    for (const [action, earliestMs] of this.#plot)
      world.timeline.after(random.pick(this.#moments) + random.between(earliestMs * 1000, 10_000) / 1000, action)
    await first.play(this.#troubleMs)

    // Byzantine replicas go on as they were: progress is owed in spite of them.
    for (const nemesis of this.#nemeses.values()) nemesis.heal()
    this.#demandProgress(links)
    settleAndJudgeAll(consortium)
  }

  /** One transaction on every row of every shard must commit, or if they are not all linked, one in each. */
  #demandProgress(links: readonly TransactionRecord[]): void {
    const { consortium } = this
    const { first, shards, sound, applications } = consortium
    links.forEach(({ result }, at) => result?.type === 'committed' || this.#unlinked.add(shards[at]!))
    const homes = sound.filter((home) => sound.every((guest) => consortium.mayBeHome(guest, home)))
    const application = this.#random.pick(applications)
    const sweepOf = (shard: Cluster): PartPlan => ({ shard, steps: [...shard.generator.sweep(), secretStep(shard)] })
    const options = { timeoutMs: PROGRESS_MS }
    if (this.#staysUnlinked || homes.length === 0 || sound.length === 1) {
      const calls = sound.map((shard) => application.in(shard).transact(sweepOf(shard).steps, options))
      return demandCommits(first, calls)
    }
    if (this.#unlinked.size > 0) {
      // An unlink that is still under way could follow the vote that is to undo it.
      const isBusy = () => shards.some(({ users }) => users[0]!.pending > 0)
      first.demand(2 * PROGRESS_MS, () => (isBusy() ? 'a call has not ended' : undefined))
      const unlinked = sound.filter((shard) => this.#unlinked.has(shard))
      demandCommits(
        first,
        unlinked.map((shard) => consortium.link(shard, consortium.othersThan(shard))),
      )
    }
    const home = this.#random.pick(homes)
    const parts = [home, ...sound.filter((shard) => shard !== home)].map(sweepOf)
    demandCommits(first, [application.transact(parts, options)])
  }

  /** As many as the shard tolerates, in nine of ten. */
  #corrupt(shard: Cluster): void {
    const random = this.#random
    const members = shard.nodes.slice(0, shard.genesis.members.length)
    const { f, t } = thresholdsOf(shard.genesis)
    if (t > f && random.chance(0.3)) {
      const node = random.pick(members)
      shard.ailing.add(node.member.key)
      node.isByzantine = true
      new Traitor(shard, node, 'silent', false)
    }
    for (const node of random.sample(members, random.chance(0.9) ? f : 0)) {
      const fault = random.weighted(FAULTS)
      shard.reach(`replica ${fault}`)
      shard.trace?.note(node.host.name, `is faulty: ${fault}`)
      if (fault === 'wiped' || fault === 'restored' || fault === 'restored by hand') {
        shard.distrust(node, fault !== 'restored by hand')
        const afterMs = random.between(1, this.#troubleMs / 2)
        this.#plan(() => this.#nemeses.get(shard)!.loseState(node, afterMs, fault), -15)
      } else if (fault === 'twins') {
        const twin = new Node(shard, node.member.name, node.key, `${node.host.name}'`)
        node.isByzantine = twin.isByzantine = true
        shard.distrust(node)
        shard.nodes.push(twin)
      } else {
        const traitor = fault === 'only abroad' ? undefined : new Traitor(shard, node, fault, true)
        const envoy = new FalseEnvoy(this.consortium, shard, node, random.weighted(LIES))
        if (traitor) traitor.madeUpIn = envoy.madeUpSpan(random.pick(this.consortium.othersThan(shard)))
      }
    }
  }

  #strike(): void {
    const { consortium } = this
    const { world, first, shards, applications } = consortium
    const random = this.#random
    const shard = random.pick(shards)
    const lastsMs = random.pick([random.between(1, this.#troubleMs), this.#troubleMs])
    const kind = random.weighted({ mishap: 5, cut: 2, driver: 1.5 })
    if (kind === 'mishap') return this.#nemeses.get(shard)!.strike(random.weighted(MISHAPS))
    if (kind === 'driver') {
      first.reach('fault driver crash')
      return random.pick(applications).in(shard).crash()
    }
    first.reach('fault shard cut off')
    consortium.cutOff(shard, random.chance(0.6))
    world.timeline.after(lastsMs, () => world.network.heal())
  }

  /** As a rule two, in any order, so that each is home to the others at once. */
  #someShards(): Cluster[] {
    const { shards } = this.consortium
    return this.#random.sample(shards, this.#random.pick([2, 2, 3, shards.length]))
  }

  #planCalls(): void {
    const { applications, first } = this.consortium
    const random = this.#random
    const shards = this.#someShards()
    const timeoutMs = random.pick([15, 60, 200])
    const send = (
      parts: readonly PartPlan[],
      options: Partial<CallOptions>,
      application = random.pick(applications),
    ) =>
      parts.length > 1
        ? application.transact(parts, { timeoutMs, ...options })
        : application.in(parts[0]!.shard).transact(parts[0]!.steps, { timeoutMs, ...options })
    const partsIn = (some: readonly Cluster[]) => some.map((shard) => this.#partIn(shard, some[0]!))
    switch (random.weighted({ spanning: 5, bundle: 2, local: 2, keyed: 1 })) {
      case 'spanning':
        return this.#plan(() => send(partsIn(shards), this.#someCaller()))
      case 'local':
        return this.#plan(() => send(partsIn(shards.slice(0, 1)), {}))
      case 'bundle':
        return this.#plan(() => {
          const [application, caller] = [random.pick(applications), this.#someCaller()]
          for (let count = random.between(2, 3); count > 0; count--) send(partsIn(shards), caller, application)
        })
      case 'keyed': {
        const parts = partsIn(shards)
        const again = random.pick([parts, parts, parts, partsIn(shards), parts.slice(0, 1)])
        for (const one of [parts, again])
          this.#plan(() => send(one, { idempotencyKey: 'key', signer: first.callers.shared }))
      }
    }
  }

  /** The driver itself, one who signs each call, or one who makes grants. */
  #someCaller(): Partial<CallOptions> {
    const signer = this.consortium.first.callers.carol
    const session = { lastsMs: this.#random.pick([40, 60_000]), contracts: this.#random.pick([null, ['sim']]) }
    return this.#random.pick([{}, {}, { signer }, { signer, session }])
  }

  /** One that is hidden has marks in its key, its result, any reason against it and its rule. */
  #partIn(shard: Cluster, home: Cluster): PartPlan {
    const { generator } = shard
    const random = this.#random
    const steps = random.chance(0.35) ? generator.transaction() : generator.plain()
    if (random.chance(0.3)) return { shard, steps, isDisclosed: true }
    const parts = [markFor(shard, home), ...generator.someMembers(2)].map((name) => [name, 1] as const)
    const secrets: Step[] = [['confide', 'carol', markFor(shard)]]
    if (random.chance(0.5)) secrets.push(secretStep(shard))
    if (random.chance(0.15)) secrets.push(['rule', { threshold: 1, parts }])
    return { shard, steps: [...secrets, ...steps] }
  }

  #planDeals(): void {
    const { consortium } = this
    const random = this.#random
    const dealer = new DoubleDealer(consortium)
    const tricks = consortium.shards.length > 2 ? TRICKS : { ...TRICKS, 'a shorter span': 0 }
    for (let count = consortium.fallen ? 3 : random.pick([1, 1, 2]); count > 0; count--)
      this.#plan(() => dealer.act(this.#someShards(), random.weighted(tricks), random.weighted(ENDINGS)))
  }

  #planMischief(): void {
    const rogue = new Rogue(this.#random.pick(this.consortium.sound))
    this.#plan(() => rogue.act(this.#random.weighted(MISCHIEF)))
  }

  #planSnapshot(): void {
    const { applications, sound } = this.consortium
    const random = this.#random
    const pauseMs = random.pick([1, 8, this.#troubleMs / 2])
    this.#plan(() => random.pick(applications).snapshot(random.sample(sound), WHOLE, pauseMs, 100), -8)
  }

  /** One shard unlinks another, or each the other. They may link again while the load goes on. */
  #planUnlinking(): void {
    const { consortium } = this
    const random = this.#random
    const pair = random.sample(consortium.shards, 2)
    this.#staysUnlinked = random.chance(0.6)
    for (const shard of pair.slice(0, random.between(1, 2))) {
      const others = pair.filter((other) => other !== shard)
      shard.reach('unlinking under load')
      this.#unlinked.add(shard)
      this.#plan(() => consortium.link(shard, others, false, 100), -10)
      if (random.chance(0.3)) this.#plan(() => consortium.link(shard, others, true, 100))
    }
  }

  /** A member joins, leaves or is swapped. One correct member stays, through whom the other shards find the rest. */
  #planCommittee(shard: Cluster): void {
    const { genesis, nodes, faulty, ailing, options, users } = shard
    const random = this.#random
    const everyone = nodes.slice(0, genesis.members.length + (options.observers ?? 0)).map(({ member }) => member)
    const members = random.sample(everyone, Math.max(1, everyone.length - random.pick([0, 1, 1])))
    const faults = drawFaults(random, members.length, 0.8)
    const among = (keys: ReadonlySet<string>) => members.filter(({ key }) => keys.has(key)).length
    const bad = among(faulty) + among(ailing)
    if (among(faulty) > faults.f || bad > faults.t || among(new Set(genesis.members.map(({ key }) => key))) <= bad)
      return
    this.#plan(() => random.pick(users).transact(changeTo({ members, faults }), { timeoutMs: 200 }), -12)
  }

  #plan(action: () => void, earliestMs = 0): void {
    this.#plot.push([action, earliestMs])
  }
}

/** Updates the row whose name only this shard may know. */
function secretStep(shard: Cluster): Step {
  return ['mix', ROWS + markFor(shard), 1]
}

/** A fallen shard's keys sign quorums that its replicas never cast. Shown one, they would stop, and lie no more. */
function hideForgedCommits({ host }: Node): void {
  const { intercept = (frame) => frame } = host
  host.intercept = (frame, from) => {
    const heard = intercept(frame, from)
    if (!heard.includes('["decided",')) return heard
    try {
      const isSpanningCommit = (one: Message) =>
        one.type === 'decided' && one.certificate.digest && one.certificate.foreign
      return encodeFrame(decodeFrame(heard).filter((one) => !isSpanningCommit(one)))
    } catch {
      return heard
    }
  }
}

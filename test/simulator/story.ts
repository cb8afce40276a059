import { keyOf, type Faults, type Member } from '@psephos/core'
import { Decay, HARMS, lieAboutState } from './actors/decay.js'
import { Interactions } from './actors/interactive.js'
import { Node } from './actors/node.js'
import { MISCHIEF, Rogue } from './actors/rogue.js'
import { CONTRABAND, Smuggler } from './actors/smuggler.js'
import { Traitor } from './actors/traitor.js'
import type { User } from './actors/user.js'
import { awaitRepairs, checkDisk } from './checks/damage.js'
import { thresholdsOf } from './checks/thresholds.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { Nemesis, type Mishap } from './nemesis.js'
import { changeTo, drawFaults, sizesOf } from './sizes.js'
import { Subplot } from './subplots.js'
import { Crowd } from './workload/crowd.js'
import { USERS, type Step } from './workload/program.js'
import { PLOTS, Random } from './world/random.js'

/** In simulated time, once all is healed. */
const PROGRESS_MS = 6000

const FAULTY_REPLICAS = {
  none: 6,
  twins: 2,
  silent: 1,
  'always-abort': 1,
  'wrong-digest': 1.5,
  'false-reports': 1.5,
  'bad-leader': 1.5,
  'lying-source': 1,
  garbles: 1.5,
  wiped: 0.5,
  restored: 0.5,
  'restored by hand': 0.5,
}
/** Where there may be no fast path, and a liar's word counts for more. */
const FAULTY_IN_FEW = { ...FAULTY_REPLICAS, 'bad-leader': 3, 'false-reports': 3, promises: 0.5 }
/** What a member may do that counts against t, and not against f. */
const AILMENTS = { none: 3, silent: 2, wiped: 1, restored: 1, 'restored by hand': 1.5 }
export const MISHAPS: Record<Mishap, number> = {
  crash: 3,
  blackout: 2,
  partition: 2,
  isolate: 2,
  storm: 4,
  freeze: 1,
  reset: 1,
  'slow-disk': 1,
  jump: 2,
  lag: 3,
}

const DEEDS = ['conditionalVotes', 'withdrawn', 'assured'] as const

/** One life of a network: faults and load, then healing, then progress, then judgement. */
export class Story {
  readonly #random: Random
  readonly #nemesis: Nemesis
  readonly #crowd: Crowd
  readonly #troubleMs: number
  /** Load and faults gather around these moments, so that they meet. */
  readonly #moments: number[]
  readonly #decays: Decay[] = []
  /** Whether its changes of membership state what the new committee tolerates. */
  readonly #statesFaults: boolean

  constructor(private readonly cluster: Cluster) {
    const random = (this.#random = cluster.random)
    // A long one leaves a replica so far behind that it stops voting.
    this.#troubleMs = random.chance(0.02) ? 2500 : random.pick([60, 150, 150, 300, 400])
    this.#statesFaults = sizesOf(cluster.options.seed) !== 'large'
    this.#nemesis = new Nemesis(cluster, this.#troubleMs)
    this.#crowd = new Crowd(cluster)
    this.#moments = Array.from({ length: random.between(1, 3) }, (_, at) =>
      random.between(15, at === 0 ? 45 : this.#troubleMs - 15),
    )
  }

  async tell(): Promise<void> {
    const { cluster } = this
    const random = this.#random
    // The first window closes once the links are up, and its heartbeats tell each member that the others vote.
    const { graceMs, windowMs } = cluster.genesis.timing
    cluster.run((graceMs + windowMs - 8) % windowMs)
    const { wantsRogue, hasWrongClock } = this.#corruptReplicas()
    cluster.start()
    for (const name of ['alice', 'bob', 'carol'].slice(0, random.pick([1, 2, 2, 3]))) cluster.addUser(name).start()
    if (hasWrongClock) this.#planWrongClocks()
    const isHot = random.chance(0.35)
    if (isHot) this.#planHotKey()
    this.#planLoad(isHot ? random.between(0, 3) : random.between(3, 8))
    if (this.#statesFaults) this.#planCommittees(hasWrongClock)
    else if (cluster.options.observers)
      for (let count = random.pick([1, 1, 2]); count > 0; count--) this.#planNewMembers()
    for (let count = random.pick([0, 1, 1, 2, 2, 3, 4]); count > 0; count--) {
      this.#plan(() => this.#nemesis.strike(random.weighted(MISHAPS)), -10)
    }
    if (wantsRogue || random.chance(0.45)) this.#planMischief(wantsRogue)
    else if (random.chance(0.1)) this.#planUndermining()
    if (isHot && random.chance(0.3)) this.#plan(() => this.#pounce(random.pick(DEEDS)), -15)
    if (!this.#statesFaults && !cluster.options.observers && random.chance(0.55)) this.#planFewerMembers(hasWrongClock)
    const subplot = new Subplot(cluster)
    subplot.begin((action) => this.#plan(action))
    this.#planSmuggling()
    const interactions = new Interactions(cluster)
    interactions.begin(this.#moments)
    await cluster.play(this.#troubleMs)

    // Byzantine replicas go on as they were: progress is owed in spite of them.
    this.#nemesis.heal()
    subplot.heal()
    awaitRepairs(cluster, this.#decays, PROGRESS_MS)
    const user = this.#demandProgress()
    await subplot.end(user, PROGRESS_MS)
    await interactions.end(user, PROGRESS_MS)
    settleAndJudge(cluster, PROGRESS_MS)
    checkDisk(cluster)
  }

  /** Gives the user that it made the calls as. */
  #demandProgress(): User {
    const { cluster } = this
    // Nothing is owed to a caller over its quota, and a driver keeps to one for a while after it is lifted.
    const user = cluster.options.quotas ? cluster.addUser('shared') : this.#random.pick(cluster.users)
    cluster.options.quotas = undefined
    user.start()
    this.#crowd.precede(user, PROGRESS_MS)
    const write = user.transact(cluster.generator.sweep(), { timeoutMs: PROGRESS_MS })
    cluster.demand(2 * PROGRESS_MS, () => (write.result ? undefined : 'a transaction has not ended'))
    if (write.result!.type !== 'committed') {
      throw new Violation('progress', `after healing, ${write.id} ended as ${write.result!.type}`)
    }
    const read = user.query(cluster.generator.query(), { timeoutMs: PROGRESS_MS })
    cluster.demand(PROGRESS_MS, () => (read.result?.type === 'answered' ? undefined : 'a query is not answered'))
    return user
  }

  #corruptReplicas(): { wantsRogue: boolean; hasWrongClock: boolean } {
    const { cluster } = this
    const random = this.#random
    const { length } = cluster.genesis.members
    const { f, t } = thresholdsOf(cluster.genesis)
    let hasWrongClock = random.chance(0.08) && t > 0
    let wantsRogue = false
    const suspects = random.sample(cluster.nodes.slice(0, length), f)
    if (t > f && !hasWrongClock) this.#planAilment(random.pick(cluster.nodes.slice(0, length)))
    const leaderKey = cluster.firstLeaderAt(cluster.nowUs + this.#moments[0]! * 1000)
    const leader = cluster.nodes.find(({ member }) => member.key === leaderKey)!
    for (const suspect of suspects) {
      const fault = this.#statesFaults ? random.weighted(FAULTY_IN_FEW) : random.weighted(FAULTY_REPLICAS)
      if (fault === 'none') {
        this.#planDamage(suspect, hasWrongClock)
        continue
      }
      const leads = fault === 'bad-leader' && !suspects.includes(leader) && !leader.isByzantine
      const node = leads ? leader : suspect
      cluster.trace?.note(node.host.name, `is faulty: ${fault}`)
      if (fault === 'wiped' || fault === 'restored' || fault === 'restored by hand') {
        // One that knows of its loss must still never contradict itself, if clocks are close.
        cluster.distrust(node, fault !== 'restored by hand' && !hasWrongClock)
        this.#plan(() => this.#nemesis.loseState(node, random.between(1, this.#troubleMs / 2), fault), -15)
        continue
      }
      cluster.distrust(node)
      cluster.reach(`replica ${fault}`)
      node.isByzantine = true
      if (fault === 'twins') {
        const twin = new Node(cluster, node.member.name, node.key, `${node.member.name}'`)
        twin.isByzantine = true
        cluster.nodes.push(twin)
      } else new Traitor(cluster, node, fault, !hasWrongClock)
      // A garbled heartbeat is a wrong clock too, and only f may be far ahead.
      hasWrongClock &&= fault !== 'garbles'
      wantsRogue ||= fault === 'bad-leader'
      if (fault === 'lying-source') this.#plan(() => this.#nemesis.strike('isolate'), -10)
    }
    return { wantsRogue, hasWrongClock }
  }

  #planAilment(node: Node): void {
    const { cluster } = this
    const ailment = this.#random.weighted(AILMENTS)
    if (ailment === 'none') return
    cluster.ailing.add(node.member.key)
    cluster.reach(`with f = 0, a replica ${ailment}`)
    cluster.trace?.note(node.host.name, `ails: ${ailment}`)
    if (ailment !== 'silent')
      return this.#plan(() => this.#nemesis.loseState(node, this.#random.between(1, this.#troubleMs / 2), ailment), -15)
    node.isByzantine = true
    new Traitor(cluster, node, ailment, false)
  }

  /** Its draws are its own, so that they leave the rest of the plot alone. */
  #planDamage(node: Node, hasWrongClock: boolean): void {
    const { cluster } = this
    const random = new Random((cluster.options.seed % PLOTS) * 31 + cluster.nodes.indexOf(node) + 0x0da3a9ed)
    if (node.isByzantine || !random.chance(0.3)) return
    const lies = random.chance(0.2)
    cluster.distrust(node, !lies && !hasWrongClock)
    if (lies) {
      cluster.reach('replica lies about its state')
      node.isByzantine = true
      return lieAboutState(node)
    }
    const decay = new Decay(cluster, node)
    const harm = random.weighted(HARMS)
    this.#decays.push(decay)
    cluster.timeline.after(random.between(15, this.#troubleMs - 1), () => decay.strike(harm))
  }

  #planMischief(equivocates: boolean): void {
    const { cluster } = this
    const random = this.#random
    const rogue = new Rogue(cluster)
    if (equivocates) this.#plan(() => rogue.act('equivocate'))
    for (let count = random.between(1, 3); count > 0; count--) {
      const mischief = random.weighted(MISCHIEF)
      const act = () => rogue.act(mischief)
      if (mischief === 'replay') cluster.timeline.after(random.between(20, this.#troubleMs + 200), act)
      else this.#plan(act, mischief === 'backdate' ? 8 : 0)
    }
    if (!random.chance(0.1)) return
    this.#plan(() => {
      rogue.act('ambush')
      this.#nemesis.strike('blackout')
    }, 10)
  }

  /** Its draws are its own too. */
  #planSmuggling(): void {
    const { cluster } = this
    const random = new Random(3 * PLOTS + (cluster.options.seed % PLOTS))
    if (!random.chance(0.2)) return
    const smuggler = new Smuggler(cluster, random)
    const atMs = random.pick(this.#moments) + random.between(-3, 12)
    cluster.timeline.after(atMs, () => smuggler.act(random.weighted(CONTRABAND)))
  }

  #planUndermining(): void {
    const rogue = new Rogue(this.cluster)
    this.cluster.timeline.after(this.#random.between(10, this.#troubleMs / 3), () => {
      rogue.act('undermine')
      this.#pounce('withdrawn')
    })
  }

  #pounce(deed: (typeof DEEDS)[number]): void {
    const { nodes } = this.cluster
    this.#nemesis.pounce(this.#random.sample(nodes, this.#random.pick([2, nodes.length, nodes.length])), deed)
  }

  #planWrongClocks(): void {
    const { nodes, users } = this.cluster
    for (const { host } of [this.#random.pick(nodes), this.#random.pick(users)]) {
      this.#plan(() => {
        host.wall.skewUs = this.#random.pick([600e6, -600e6, 1e6, -1e6])
        this.cluster.reach('fault wrong clock')
        this.cluster.trace?.note(host.name, `has its clock set ${host.wall.skewUs / 1e6} s off`)
      }, -15)
    }
  }

  /** Bursts on one row, so that replicas vote on top of writes that are not yet decided. */
  #planHotKey(): void {
    const { generator, users } = this.cluster
    const random = this.#random
    for (let bursts = random.between(1, 2); bursts > 0; bursts--) {
      this.#plan(() => {
        const user = random.pick(users)
        const calls = Array.from({ length: random.between(2, 4) }, () => generator.hot())
        this.#crowd.burst(user, calls, { timeoutMs: 100 })
        if (random.chance(0.6)) this.#strikeSoon()
      })
    }
  }

  #planLoad(calls: number): void {
    const { generator, users, callers, keys } = this.cluster
    const random = this.#random
    const keyed: { steps: Step[]; idempotencyKey: string }[] = []
    const kinds = {
      write: 10,
      query: 4,
      keyed: random.pick([0, 0, 8]),
      revoke: random.pick([0, 0, 0, 4]),
      stranger: 0.1,
    }
    for (let count = calls; count > 0; count--) {
      this.#plan(() => {
        const user = random.pick(users)
        const timeoutMs = random.pick([15, 60, 200, 400])
        const signer = kinds.revoke > 0 && random.chance(0.5) ? callers.leaver : undefined
        switch (random.weighted(kinds)) {
          case 'write':
            return this.#crowd.transact(user, generator.transaction(), { timeoutMs, signer })
          case 'query':
            return user.query(generator.query(), { timeoutMs, signer })
          case 'revoke':
            return this.#crowd.transact(user, [['delete', USERS + keyOf(callers.leaver!)]], { timeoutMs })
          case 'stranger':
            return this.#crowd.transact(user, generator.plain(), { timeoutMs, signer: keys.create('stranger') })
          case 'keyed': {
            if (keyed.length === 0 || random.chance(0.3)) {
              keyed.push({ steps: generator.transaction(), idempotencyKey: `key-${random.between(0, 1)}` })
            }
            const { steps, idempotencyKey } = random.pick(keyed)
            return this.#crowd.transact(user, steps, { timeoutMs, idempotencyKey, signer: callers.shared })
          }
        }
      })
    }
  }

  /** Adds the observer, swaps it in, or removes a member. No committee tolerates fewer faults than the first. */
  #planNewMembers(): void {
    const { genesis, nodes } = this.cluster
    const random = this.#random
    const { length } = genesis.members
    const everyone = nodes.slice(0, length + 1).map(({ member }) => member)
    const members = random.sample(everyone, random.between(length === 7 ? 6 : length, length + 1))
    this.#plan(() => this.#changeMembers(members))
  }

  /** It comes late, so that the full committee meets the faults first. If f falls, a faulty member is the one to go. */
  #planFewerMembers(hasWrongClock: boolean): void {
    const { genesis, faulty, timeline } = this.cluster
    const random = this.#random
    const keepsF = (genesis.members.length - 1) % 5 > 0
    if (hasWrongClock && !keepsF) return
    const suspects = keepsF ? [] : genesis.members.filter(({ key }) => faulty.has(key))
    const leaver = random.pick(suspects.length > 0 ? suspects : genesis.members)
    const atMs = random.between(Math.max(...this.#moments), this.#troubleMs - 1)
    timeline.after(atMs, () => this.#changeMembers(genesis.members.filter((member) => member !== leaver)))
  }

  /** A member joins, leaves or is swapped, or f changes alone. Each committee tolerates the faults that it has. */
  #planCommittees(hasWrongClock: boolean): void {
    const { genesis, nodes, faulty, ailing, options, timeline } = this.cluster
    const random = this.#random
    const everyone = nodes.slice(0, genesis.members.length + (options.observers ?? 0)).map(({ member }) => member)
    for (let count = random.pick(options.observers ? [1, 1, 2] : [0, 0, 1]); count > 0; count--) {
      const members = random.sample(everyone, Math.max(1, everyone.length - random.pick([0, 1, 1])))
      const faults = drawFaults(random, members.length, 0.6)
      const among = (keys: ReadonlySet<string>) => members.filter(({ key }) => keys.has(key)).length
      if (among(faulty) > faults.f || among(faulty) + among(ailing) > faults.t || (hasWrongClock && faults.t === 0))
        continue
      const change = () => this.#changeMembers(members, faults)
      if (options.observers) this.#plan(change)
      else timeline.after(random.between(Math.max(...this.#moments), this.#troubleMs - 1), change)
    }
  }

  #changeMembers(members: readonly Member[], faults?: Faults): void {
    this.#crowd.transact(this.#random.pick(this.cluster.users), changeTo({ members, faults }), { timeoutMs: 400 })
  }

  #strikeSoon(): void {
    const random = this.#random
    this.cluster.timeline.after(random.between(0, 4000) / 1000, () => this.#nemesis.strike(random.weighted(MISHAPS)))
  }

  #plan(action: () => void, earliestMs = 0): void {
    const atMs = this.#random.pick(this.#moments) + this.#random.between(earliestMs * 1000, 12_000) / 1000
    this.cluster.timeline.after(atMs, action)
  }
}

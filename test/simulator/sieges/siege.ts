import { keyOf } from '@psephos/core'
import { Traitor } from '../actors/traitor.js'
import type { CallOptions, User } from '../actors/user.js'
import { settleAndJudge } from '../checks/verdict.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { someCommittee } from '../inspect.js'
import { changeTo } from '../sizes.js'
import { HONEST_ROW, USERS, type Step } from '../workload/program.js'
import type { Strategy } from './strategies.js'

const SIEGE_SECONDS = 60
/** What is owed all the while, in simulated time. */
const SEAL_LAG_MS = 3000
const CALL_MS = 2000
const GOVERNANCE_MS = 5000

/** One strategy, kept up for a minute under the default timing, while an honest user must be served throughout. */
export class Siege {
  #isOver = false

  constructor(
    private readonly cluster: Cluster,
    private readonly strategy: Strategy,
  ) {}

  async tell(): Promise<void> {
    const { cluster, strategy } = this
    const { random, nodes, genesis, callers } = cluster
    const faulty = random.pick(nodes.slice(0, genesis.members.length))
    if (strategy.member && strategy.member !== 'down') {
      cluster.distrust(faulty)
      faulty.isByzantine = true
      if (strategy.member !== 'scripted') new Traitor(cluster, faulty, strategy.member, true)
    }
    // Members are on one network, or 100 ms from each other and back.
    const lagUs = random.pick([0, 50_000])
    for (const { host } of nodes) host.lagUs = lagUs
    cluster.start()
    const alice = cluster.addUser('alice')
    alice.start()
    const move = strategy.prepare(cluster, faulty)
    await cluster.play(1500)
    if (strategy.member === 'down') faulty.crash()

    this.#every(strategy.everyMs ?? genesis.timing.windowMs, move)
    this.#every(genesis.timing.windowMs, () => this.#checkSealLag())
    for (let second = 0; second < SIEGE_SECONDS; second += 2) {
      const endUs = cluster.nowUs + 2e6 + random.between(0, 50_000)
      const write: Step = ['mix', HONEST_ROW, second]
      const { officerReads } = strategy
      if (officerReads) await this.#govern(alice, "an officer's write", [['get', officerReads], write])
      else await this.#commit(alice, 'an honest write', [write], { timeoutMs: CALL_MS })
      const read = alice.query([['get', HONEST_ROW]], { timeoutMs: CALL_MS })
      await cluster.playUntil(() => read.result !== undefined)
      if (read.result!.type !== 'answered') throw this.#violation('an honest query is not answered')
      await cluster.play(Math.max(0, endUs - cluster.nowUs) / 1000)
    }

    const { members: present, statedFaults: faults } = someCommittee(cluster)!
    const members = present.map((member) => ({ ...member, addresses: ['/dns/moved'] }))
    await this.#govern(alice, 'a change of membership', changeTo({ members, faults }))
    await this.#commit(alice, 'the first write of an epoch', [['mix', HONEST_ROW, 0]], { timeoutMs: GOVERNANCE_MS })
    await this.#govern(alice, 'a revocation', [['delete', USERS + keyOf(callers.rogue!)]])
    this.#isOver = true
    faulty.start()
    for (const { host } of cluster.users) host.tamper = host.intercept = undefined
    await cluster.play(genesis.timing.aheadMs)
    settleAndJudge(cluster, 2 * SEAL_LAG_MS)
  }

  #govern(user: User, what: string, steps: readonly Step[]): Promise<void> {
    return this.#commit(user, what, steps, { timeoutMs: GOVERNANCE_MS, signer: this.cluster.callers.officer })
  }

  async #commit(user: User, what: string, steps: readonly Step[], options: CallOptions): Promise<void> {
    const { cluster } = this
    const { timeoutMs } = options
    const endUs = cluster.nowUs + timeoutMs * 1000
    const call = user.transact(steps, options)
    await cluster.playUntil(() => call.result !== undefined || cluster.nowUs > endUs)
    if (call.result?.type !== 'committed') throw this.#violation(`${what} has not committed in ${timeoutMs} ms`)
  }

  #checkSealLag(): void {
    for (const { replica, host } of this.cluster.correctNodes) {
      const status = replica?.status()
      const lagMs = status?.member ? (this.cluster.nowUs - status.sealedUs) / 1000 : 0
      if (lagMs >= SEAL_LAG_MS) throw this.#violation(`${host.name}'s seal is ${Math.round(lagMs)} ms behind`)
    }
  }

  #violation(complaint: string): Violation {
    return new Violation('progress', `${Math.round(this.cluster.timeline.nowUs / 1e6)} s into a siege, ${complaint}`)
  }

  #every(periodMs: number, action: () => void): void {
    this.cluster.timeline.after(periodMs, () => {
      if (this.#isOver) return
      action()
      this.#every(periodMs, action)
    })
  }
}

import { decodeFrame, encodeFrame } from '@psephos/protocol'
import type { Node } from '../actors/node.js'
import type { User } from '../actors/user.js'
import { TimeCheck } from '../checks/time.js'
import { settleAndJudge } from '../checks/verdict.js'
import { Violation } from '../checks/violation.js'
import type { Cluster } from '../cluster.js'
import { ROWS } from '../workload/program.js'

export const HOUR_US = 3600e6
const SAMPLE_MS = 250
const CALL_MS = 2000

export type Episode = (stage: ClockStage) => void

/** A network under the default timing, whose clocks an episode upsets while an honest user must be served. */
export class ClockStage {
  readonly check: TimeCheck
  /** In random order. The first may lie about the time. */
  readonly nodes: readonly Node[]
  readonly user: User
  #writes = 0

  constructor(readonly cluster: Cluster) {
    this.check = new TimeCheck(cluster)
    this.nodes = cluster.random.sample(cluster.nodes)
    cluster.start()
    this.user = cluster.addUser('alice')
    this.user.start()
  }

  tell(episode: Episode): void {
    this.serve(2)
    episode(this)
    this.serve(2)
    settleAndJudge(this.cluster, 6000)
  }

  setClocks(nodes: readonly Node[], skewUs: number): void {
    for (const { host } of nodes) host.wall.skewUs = skewUs
    this.cluster.trace?.note(
      'nemesis',
      `sets the clocks of ${nodes.map(({ host }) => host.name)} ${skewUs / 1e6} s off`,
    )
  }

  /** From now on, the first node tells the others that all is this much later than it is. */
  lie(byUs: number): void {
    const { cluster } = this
    const liar = this.nodes[0]!
    liar.isByzantine = true
    // Where none may lie, this is a monotonic clock that has jumped.
    if (cluster.genesis.faults?.f === 0) cluster.ailing.add(liar.member.key)
    else cluster.distrust(liar)
    const ahead = cluster.genesis.members.map(({ key }) => [key, HOUR_US] as const)
    liar.host.tamper = (frame) => {
      const [clockUs, timeUs, closedUs] = Array<number>(3).fill(cluster.nowUs + byUs) as [number, number, number]
      const lie = { clockUs, timeUs, closedUs, ahead }
      return [encodeFrame(decodeFrame(frame).map((one) => (one.type === 'heartbeat' ? { ...one, ...lie } : one)))]
    }
  }

  restart(nodes: readonly Node[], afterMs = 100): void {
    for (const node of nodes) node.crash()
    this.cluster.run(afterMs)
    for (const node of nodes) node.start()
  }

  /** The machines sleep, and their monotonic clocks with them. */
  suspend(machines: readonly (Node | User)[], forMs: number): void {
    const { timeline } = this.cluster
    for (const { host } of machines) {
      const process = host.process!
      const read = process.monotonicUs.bind(process)
      process.frozenUntilUs = timeline.nowUs + forMs * 1000
      timeline.after(forMs - 0.001, () => (process.monotonicUs = () => read() - forMs * 1000 + 1))
    }
    this.cluster.run(forMs)
  }

  /** Time passes, and nothing is asked. */
  watch(seconds: number): void {
    for (let ms = 0; ms < seconds * 1000; ms += SAMPLE_MS) {
      this.cluster.run(SAMPLE_MS)
      this.check.sample()
    }
  }

  /** Time passes, while a write and a query are owed every two seconds. */
  serve(seconds: number): void {
    for (let second = 0; second < seconds; second += 2) {
      const write = this.user.transact([['put', `${ROWS}clock`, this.#writes++]], { timeoutMs: CALL_MS })
      const read = this.user.query([['get', `${ROWS}clock`]], { timeoutMs: CALL_MS })
      this.watch(CALL_MS / 1000)
      if (write.result?.type === 'committed' && read.result?.type === 'answered') continue
      const atSeconds = Math.round(this.cluster.timeline.nowUs / 1e6)
      throw new Violation('time', `at ${atSeconds} s, a write is ${write.result?.type}, a query ${read.result?.type}`)
    }
  }
}

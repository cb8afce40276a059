import { Node } from './actors/node.js'
import { settleAndJudge } from './checks/verdict.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { runCall } from './start.js'
import { ROWS, type Step } from './workload/program.js'
import type { Host } from './world/network.js'

const ROUNDS = 3
/** The first twin is on one side, and each of the other four nodes on either. */
const PARTITIONS = 2 ** 4
export const SCHEDULES = PARTITIONS ** ROUNDS

/**
 * One of four members runs as two nodes, after "Twins: BFT Systems Made Robust". The schedule's number gives a
 * partition for each round. Each twin has a driver at its side, and both drivers update one row in every round.
 */
export function tellTwins(cluster: Cluster, schedule: number): void {
  const { random, network, nodes, genesis, generator } = cluster
  const first = random.pick(nodes)
  const second = new Node(cluster, first.member.name, first.key, `${first.member.name}'`)
  const others = [...nodes.filter((node) => node !== first), second]
  nodes.push(second)
  cluster.distrust(first)
  first.isByzantine = second.isByzantine = true
  cluster.twinsApart = 0
  cluster.start()
  const [alice, bob] = ['alice', 'bob'].map((name) => cluster.addUser(name))
  for (const user of cluster.users) user.start()
  cluster.run(random.between(15, 15 + genesis.timing.windowMs))

  for (let round = 0; round < ROUNDS; round++) {
    const bits = Math.floor(schedule / PARTITIONS ** round) % PARTITIONS
    const far = new Set<Host>(others.filter((_, at) => bits & (1 << at)).map(({ host }) => host))
    if (far.has(second.host)) far.add(bob!.host)
    const isCut = (a: Host, b: Host) => far.has(a) !== far.has(b)
    cluster.trace?.note('nemesis', `cuts off ${[...far].map(({ name }) => name)}`)
    // Calls are made just before the cut falls, so that it finds them half done.
    for (const user of [alice!, bob!]) {
      const opinion: Step = ['waver', [first.member.name, ...generator.someMembers(random.between(0, 1))]]
      user.transact([['mix', `${ROWS}a`, round], opinion], { timeoutMs: 400 })
    }
    cluster.run(random.between(0, 6000) / 1000)
    network.heal()
    network.partition(isCut)
    network.reset(isCut)
    cluster.run(random.between(1, 3) * genesis.timing.takeoverMs)
  }
  network.heal()
  const { result } = runCall(cluster, alice!, [['mix', `${ROWS}a`, ROUNDS]], 6000)
  if (result!.type !== 'committed') throw new Violation('progress', `after healing, a call ended as ${result!.type}`)
  settleAndJudge(cluster, 6000)
}

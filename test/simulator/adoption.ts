import { pathOf } from '@psephos/core'
import { makeAdoptable } from '@psephos/protocol'
import { Plotter } from './actors/plotter.js'
import type { TransactionRecord } from './checks/history.js'
import { Violation } from './checks/violation.js'
import type { Cluster } from './cluster.js'
import { placeOf } from './inspect.js'
import { runCall } from './start.js'
import { ROWS, type Step } from './workload/program.js'

/** A member's rows, as `node recover` leaves them for another. */
function adopted(backup: ReadonlyMap<string, string>): Map<string, string> {
  const rows = new Map(backup)
  const disk = {
    get: (key) => rows.get(key),
    scan: ({ from, to }, done) => done([...rows].filter(([key]) => key >= from && key < to)),
    write: (operations) => operations.forEach(([key, value]) => (value ? rows.set(key, value) : rows.delete(key))),
  }
  makeAdoptable(disk, () => {})
  return rows
}

/**
 * More than f members lose their disks, and all adopt that of one that had missed some commits (docs/retention.md).
 * Beyond f little is promised, but whatever committed on the fast path had the survivor's vote, and must be kept.
 */
export function tellAdoption(cluster: Cluster): void {
  const { random, generator, network } = cluster
  const survivor = random.pick(cluster.nodes)
  cluster.start()
  const [missed, heard] = ['alice', 'bob'].map((name) => cluster.addUser(name))
  for (const user of cluster.users) user.start()
  const courier = Plotter.join(cluster)
  cluster.run(1010)
  network.partition((...ends) => ends.includes(survivor.host) && ends.includes(missed!.host))

  const calls: TransactionRecord[] = []
  const call = (user = heard!, steps: Step[] = generator.plain()) => calls.push(runCall(cluster, user, steps))
  // A write that changes nothing can be missed without spoiling a vote.
  const absent = `${ROWS}absent`
  const plot = [
    () => [call(missed, [['delete', absent]]), call(heard, [['get', absent], ...generator.blind()])],
    ...Array.from({ length: random.between(1, 4) }, () => () => call(random.pick([missed, heard]))),
  ]
  for (const act of random.sample(plot)) act()
  const receipts = calls.flatMap(({ result }) => (result?.type === 'committed' ? result : []))
  for (const { receipt } of random.sample(receipts)) {
    if (random.chance(0.8)) courier.send(courier.links, { type: 'decided', certificate: receipt.certificate })
  }
  cluster.run(30)

  network.heal()
  goBackTo(cluster, new Map(survivor.drive.rows))
  for (const { id, receipt } of receipts) {
    if (pathOf(receipt.certificate) === 'slow' || placeOf(survivor, id)) continue
    throw new Violation('acknowledged', `${id} committed on the fast path, and was lost by adoption`)
  }
}

/** Every member takes these rows for its own, and the network must then commit and seal. */
export function goBackTo(cluster: Cluster, backup: ReadonlyMap<string, string>): void {
  for (const user of cluster.users) user.crash()
  for (const node of cluster.nodes) {
    node.crash()
    cluster.distrust(node)
    node.drive.rows = adopted(backup)
  }
  for (const node of cluster.nodes) node.start()
  const carol = cluster.addUser('carol')
  carol.start()
  const { result } = runCall(cluster, carol, [['mix', `${ROWS}a`, 1]])
  if (result!.type !== 'committed') throw new Violation('progress', `after adoption, a call ended as ${result!.type}`)
  const { nowUs } = cluster
  const isBehind = ({ replica }: Cluster['nodes'][number]) => replica!.status().sealedUs < nowUs
  cluster.demand(5000, () => (cluster.nodes.some(isBehind) ? 'a node has not sealed since adoption' : undefined))
}

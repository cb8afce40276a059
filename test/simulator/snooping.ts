import { keyOf, LEDGER, type Call, type SignedIntent } from '@psephos/core'
import { Forger } from './actors/forger.js'
import { Plotter } from './actors/plotter.js'
import { Snooper } from './actors/snooper.js'
import { checkGrantedReads } from './checks/granted-reads.js'
import { settleAndJudge } from './checks/verdict.js'
import type { Cluster } from './cluster.js'
import { someCommittee } from './inspect.js'
import { callOf, ROWS, USERS } from './workload/program.js'

/** The trial of reads under grants. */
export async function tellSnooping(cluster: Cluster): Promise<void> {
  const { callers, secrecy } = cluster
  const options = { timeoutMs: 2000 }
  cluster.start()
  const alice = cluster.addUser('alice')
  alice.start()
  const [snooper, plotter] = [new Snooper(cluster), Plotter.join(cluster)]
  cluster.run(1500)
  const secret = alice.transact(
    [
      ['confide', 'alice', secrecy.newMark()],
      ['bid', 1],
    ],
    options,
  )
  const carols = alice.transact([['put', `${ROWS}any`, 1]], { ...options, signer: callers.carol })
  await cluster.play(3000)

  for (const deed of [
    () => snooper.tryAsLeaver(false),
    () => snooper.tryBadGrants(),
    () => snooper.outliveGrant(),
    () => snooper.tryLists(carols.id!),
    () => snooper.tryOverseeing(secret.id!),
    () => loseOnHiddenRow(cluster, plotter),
    () => guessHiddenRow(cluster, plotter),
    () => alice.transact([['delete', USERS + keyOf(callers.leaver!)]], options),
    () => snooper.tryAsLeaver(true),
  ]) {
    deed()
    await cluster.play(500)
  }
  checkGrantedReads(cluster, [...snooper.reads.values()])
  settleAndJudge(cluster, 5000)
}

/** An intent of the officer's, under its grant with a list. */
function asOfficer(cluster: Cluster, plotter: Plotter, call: Call): SignedIntent {
  const { nowUs, callers } = cluster
  const driver = keyOf(plotter.self.key)
  const grant = { type: 'grant', driver, fromUs: nowUs - 1e6, untilUs: nowUs + 1e6, contracts: ['sim'] } as const
  const intent = { ...plotter.intend([]), caller: keyOf(callers.officer!), calls: [call] }
  return { intent, byCaller: new Forger(cluster, callers.officer!).sign(grant, 0) }
}

/** An abort vote names the row that was lost on, to a caller who may read it. The officer may, but not under a list. */
function loseOnHiddenRow(cluster: Cluster, plotter: Plotter): void {
  const { nowUs, timeline } = cluster
  const [committee, bid] = [someCommittee(cluster)!, asOfficer(cluster, plotter, callOf([['bid', 1]]))]
  plotter.attempt(plotter.intend([['bid', 1]]), committee, nowUs, plotter.links)
  timeline.after(20, () => plotter.attempt([bid], committee, nowUs - 10, plotter.links))
}

/** An interactive commit that would check its claims with the officer's full rights. */
function guessHiddenRow(cluster: Cluster, plotter: Plotter): void {
  const args = JSON.stringify({ reads: [{ contract: 'sim', table: 'vault' }], writes: [] })
  const guess = asOfficer(cluster, plotter, { contract: LEDGER, method: 'commit', args })
  cluster.history.unauthorized.add(plotter.attempt([guess], someCommittee(cluster)!, cluster.nowUs, plotter.links).id)
}

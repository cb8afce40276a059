import assert from 'node:assert/strict'
import { faultsOf, keyOf, quorumsOf } from '@psephos/core'
import type { Counters } from '@psephos/protocol'
import { USERS } from '../contracts/accounts.js'
import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'
import { Load } from '../harness/load.js'
import { sdk, unattended } from '../harness/product.js'
import type { ReplicaProcess } from '../harness/replica.js'
import { FaultyClients, type Behaviour } from '../workloads/faulty.js'
import { governedTransfers } from '../workloads/transfers.js'

const FAULTY_USERS = Math.round(0.3 * USERS)
const CORRECT_USERS = USERS - FAULTY_USERS

/** The longest time with no commit, as a replica leaves and as it returns. */
async function gaps(bench: Bench, leave: (victim: ReplicaProcess) => unknown, back: typeof leave): Promise<Figures> {
  const { transfer } = await bench.use(governedTransfers)
  const victim = bench.cluster.replicas.at(-1)!
  await bench.warm(transfer)
  const load = new Load(16, transfer)
  const gapMsAfter = async (change: () => unknown): Promise<number> => {
    load.take()
    await change()
    await bench.sleep(3000)
    return load.take().gapMs
  }
  await bench.sleep(1000)
  const figures = {
    gapBeforeMs: await gapMsAfter(() => {}),
    gapMs: await gapMsAfter(() => leave(victim)),
    gapOnReturnMs: await gapMsAfter(() => back(victim)),
  }
  await load.stop()
  await bench.cluster.settle()
  return figures
}

async function withFaulty(bench: Bench, behaviour: Behaviour): Promise<Figures> {
  const { cluster } = bench
  const transfers = await bench.use(governedTransfers)
  const others = await FaultyClients.connect(cluster.founded, transfers, FAULTY_USERS)
  const counters = async (): Promise<Counters> => (await cluster.replicas[0]!.status()).counters
  await bench.warm(transfers.transfer)

  const honest = new Load(FAULTY_USERS, async (lane) => assert.equal((await others.transfer(lane)).type, 'committed'))
  const calm = await bench.closedLoop(CORRECT_USERS, transfers.transfer)
  await honest.stop()

  // As many members as can vote against the faulty transfers, and leave their driver the votes for either decision.
  const { n, commit } = quorumsOf(cluster.replicas.length, faultsOf(cluster.replicas.length))
  const dissenters = behaviour === 'equivocate' ? cluster.replicas.slice(commit, n) : []
  const setMinimum = (minimum: string): Promise<unknown> =>
    Promise.all(dissenters.map((replica) => replica.setSettings('transfers-policy', { minimum })))
  await setMinimum('1')
  const before = await counters()
  others.behaviour = behaviour
  const mixed = others.alongside(transfers.transfer, FAULTY_USERS / CORRECT_USERS)
  const attacked = await bench.closedLoop(CORRECT_USERS, mixed)
  await cluster.settle()
  await others.close()
  await setMinimum('0')
  const after = await counters()
  return {
    ...labelled('calm', calm, 'perSecond', 'p99Ms', 'replicaCpuUs', 'clientCpuUs'),
    ...labelled('attacked', attacked, 'perSecond', 'p99Ms', 'replicaCpuUs', 'clientCpuUs'),
    keptPercent: (100 * attacked.perSecond!) / calm.perSecond!,
    holds: after.holds - before.holds,
    recoveries: after.recoveries - before.recoveries,
    fallbacks: after.fallbacks - before.fallbacks,
  }
}

/** The newcomer runs no node, so it is one member down for as long as it stays. */
async function membership(bench: Bench): Promise<Figures> {
  const key = sdk.generateKey()
  const newcomer = {
    name: `newcomer-${keyOf(key).slice(0, 8)}`,
    key,
    addresses: bench.cluster.founded.profile.members[0]!.addresses,
    officers: [{ name: 'officer', key: sdk.generateKey() }],
  }
  return bench.cluster.asOfficers((officers) => {
    const { members } = officers[0]!
    return gaps(
      bench,
      async () => (await unattended()).approveWith(officers, await members.add(newcomer)),
      async () =>
        (await unattended()).approveWith(officers, await members.remove(newcomer.name, { acceptLowerF: true })),
    )
  })
}

export const FAULT_ROWS: ClusterRow[] = [
  ...(['stall-early', 'stall-late', 'equivocate'] as const).map((behaviour) => ({
    name: behaviour,
    about: `${CORRECT_USERS} correct clients, when ${FAULTY_USERS} others turn faulty`,
    network: LOOPBACK,
    measure: (bench: Bench) => withFaulty(bench, behaviour),
  })),
  {
    name: 'freeze',
    about: 'the longest gap between commits, as one replica is frozen and thawed',
    network: LOOPBACK,
    measure: (bench) =>
      gaps(
        bench,
        (victim) => victim.freeze(),
        (victim) => victim.thaw(),
      ),
  },
  {
    name: 'kill',
    about: 'the longest gap between commits, as one replica is killed and started',
    network: LOOPBACK,
    measure: (bench) =>
      gaps(
        bench,
        (victim) => victim.kill(),
        (victim) => victim.start(),
      ),
  },
  {
    name: 'membership',
    about: 'the longest gap between commits, as one more member is added and removed',
    network: LOOPBACK,
    measure: membership,
  },
]

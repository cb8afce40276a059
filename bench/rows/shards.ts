import { labelled, type Bench, type ClusterRow, type Figures } from '../harness/bench.js'
import { WAN, type Network } from '../harness/cluster.js'
import { twoShards } from '../workloads/spanning.js'

const NEAR: Network = { members: 4, hasSecondShard: true }
const FAR: Network = { ...NEAR, delayMs: WAN.delayMs }

const MIX = { outstanding: 1024, spanningPercent: 10, timing: { warmMs: 2000, measureMs: 8000 } }

async function lone(bench: Bench): Promise<Figures> {
  const { spanning, local } = await bench.use(twoShards)
  const figures = await bench.closedLoop(1, spanning, { measureMs: 5000 })
  const within = await bench.closedLoop(1, local)
  return { ...figures, ...labelled('local', within, 'p50Ms', ...(bench.cluster.delay ? ['roundTrips'] : [])) }
}

/** A spanning transaction counts once, though it makes a transfer in each shard. */
async function mix(bench: Bench): Promise<Figures> {
  const { mixed, local } = await bench.use(twoShards)
  const step = mixed(MIX.spanningPercent)
  await bench.warm(step)
  const none = await bench.closedLoop(MIX.outstanding, local, MIX.timing)
  const some = await bench.closedLoop(MIX.outstanding, step, MIX.timing)
  const names = ['perSecond', 'p50Ms', 'replicaCpuUs', 'clientCpuUs']
  return {
    ...labelled('none', none, ...names),
    ...labelled('mixed', some, ...names),
    extraReplicaCpuPercent: 100 * (some.replicaCpuUs! / none.replicaCpuUs! - 1),
  }
}

export const SHARD_ROWS: ClusterRow[] = [
  {
    name: 'spanning',
    about: 'a transfer in each of two shards of four, 1 outstanding, 20 ms each way',
    network: FAR,
    measure: lone,
  },
  // Before the mix, after whose conflicts a driver stamps its attempts ahead for a while.
  { name: 'spanning-near', about: 'as spanning, with no delay', network: NEAR, measure: lone },
  { name: 'spanning-mix', about: 'two shards of four, with 10% spanning and with none', network: NEAR, measure: mix },
]

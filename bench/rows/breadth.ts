import { timeCommands } from '../breadth/commands.js'
import { timeCrowd } from '../breadth/crowd.js'
import { timeHttp } from '../breadth/http.js'
import { timeRoutes } from '../breadth/routes.js'
import type shelf from '../contracts/shelf.js'
import type { Bench, ClusterRow, Figures } from '../harness/bench.js'
import { LOOPBACK } from '../harness/cluster.js'

const network = { ...LOOPBACK }

/** These rows look for what takes tens of milliseconds, and need not wait for the last of the JIT's gains. */
const WARM_UP_SHARE = 0.15

const row = (name: string, about: string, time: (bench: Bench) => Promise<Figures>): ClusterRow => ({
  name: `breadth-${name}`,
  about,
  network,
  async measure(bench) {
    const { put } = bench.cluster.auditor.contract<typeof shelf>('shelf')
    await bench.warm((lane) => put({ key: 100 + lane, text: 'a short note' }), { share: WARM_UP_SHARE })
    return time(bench)
  },
})

export const BREADTH_ROWS: ClusterRow[] = [
  row('sdk', 'each operation of the SDK, alone: over libp2p, through a gateway, and from Chromium', timeRoutes),
  row('http', "each of a node's HTTP paths", timeHttp),
  row('cli', 'each command, from the start of its process to its end', timeCommands),
  row('crowd', '10,000 users, 50 contracts, users who connect for one call, and 500 connections', timeCrowd),
]

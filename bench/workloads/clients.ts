import { join } from 'node:path'
import { USERS } from '../contracts/accounts.js'
import type { Bench, Figures, Workload } from '../harness/bench.js'
import { scratchFolder } from '../harness/children.js'
import type { Cluster } from '../harness/cluster.js'
import { merged } from '../harness/load.js'
import { sdk } from '../harness/product.js'
import { Remote } from '../harness/remote.js'
import { SETTLE_MS } from '../harness/replica.js'
import type { ClientProcess } from './client-process.js'
import { governedTransfers } from './transfers.js'

const DRIVERS = 4
const USERS_EACH = USERS / DRIVERS
/** A process that has just started must warm its own JIT. */
const WARM_MS = { first: 6000, later: 1500 }
const MEASURE_MS = 4000

/** Starts processes that each connect as their own `usersEach` users, with the SDK's timeout unless one is given. */
export function startClients(
  { founded }: Cluster,
  count: number,
  usersEach: number,
  timeoutMs?: number,
): Promise<Remote<ClientProcess>[]> {
  const dir = scratchFolder()
  const start = async (_: unknown, at: number): Promise<Remote<ClientProcess>> => {
    const users = founded.users.slice(at * usersEach, (at + 1) * usersEach)
    const keyFiles = users.map((_, user) => join(dir, `${at}-${user}.key`))
    await Promise.all(users.map((key, user) => sdk.saveKey(keyFiles[user]!, key)))
    const client = await Remote.start<ClientProcess>(new URL('client-process.ts', import.meta.url), 'a client')
    await client.ask('connect', founded.profile, keyFiles, timeoutMs)
    return client
  }
  return Promise.all(Array.from({ length: count }, start))
}

/** The usual transfers, from four processes that each have a quarter of the users, and pay into any account. */
export async function fourDrivers(
  bench: Bench,
): Promise<Workload & { measure(outstanding: number): Promise<Figures> }> {
  const transfers = await bench.use(governedTransfers)
  const clients = await startClients(bench.cluster, DRIVERS, USERS_EACH, SETTLE_MS)
  const take = async () => merged(await Promise.all(clients.map((client) => client.ask('take'))))
  /** However slow the machine, each process has then ended `count` more calls. */
  const wait = (durationMs: number, count: number): Promise<unknown> =>
    Promise.all([bench.sleep(durationMs), ...clients.map((client) => client.ask('awaitMore', count))])
  let warmMs = WARM_MS.first
  return {
    async measure(outstanding) {
      const { contract, accounts } = transfers
      await Promise.all(
        clients.map((client, at) =>
          client.ask('startTransfers', contract, accounts, at * USERS_EACH, outstanding / DRIVERS),
        ),
      )
      await wait(warmMs, outstanding / DRIVERS)
      warmMs = WARM_MS.later
      const figures = await bench.meter({ take }, () => wait(MEASURE_MS, 1))
      for (const tally of await Promise.all(clients.map((client) => client.ask('stopTransfers')))) transfers.add(tally)
      return figures
    },
    close: () => Promise.all(clients.map((client) => client.close())),
  }
}

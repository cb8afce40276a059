import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { bundleArtifact } from '@psephos/sandbox'
import { USERS_PER_CALL } from '@psephos/sdk/governance'
import type { KeyPair, Ledger } from 'psephos'
import type shelf from '../contracts/shelf.js'
import type { Bench, Figures } from '../harness/bench.js'
import { scratchFolder } from '../harness/children.js'
import { inLanes } from '../harness/load.js'
import { sdk, unattended } from '../harness/product.js'
import { several } from '../workloads/random.js'
import { Stopwatch } from './stopwatch.js'

const CONTRACTS_PER_PROPOSAL = 25

/** Gives the path of a new, small contract's source. */
export async function writeContract(dir: string, name: string): Promise<string> {
  const path = join(dir, `${name}.ts`)
  await writeFile(
    path,
    `import { contract, method, t, table } from 'psephos/contract'
    export default contract({
      name: '${name}',
      state: { notes: table(t.string()) },
      methods: { write: method({}, (ctx) => ctx.state.notes.put(ctx.id, 'note')) },
    })`,
  )
  return path
}

const callAs = (ledger: Ledger, user: number): Promise<unknown> =>
  ledger.contract<typeof shelf>('shelf').put({ key: 10_000 + user, text: 'a short note' })

async function timeUsers(watch: Stopwatch, officer: Ledger, keys: KeyPair[], prefix: string): Promise<void> {
  const users = keys.map((key, at) => ({ name: `${prefix}-${at}`, key }))
  await watch.once('enrol10000Users', () =>
    inLanes(Math.ceil(users.length / USERS_PER_CALL), 1, (at) =>
      officer.users.add(users.slice(at * USERS_PER_CALL, (at + 1) * USERS_PER_CALL)),
    ),
  )
  await watch.once('list10000Users', () => officer.users.list())
  await watch.time('getUser', () => officer.users.get(`${prefix}-0@member-1`))
}

async function timeContracts(watch: Stopwatch, officers: Ledger[], names: string[]): Promise<void> {
  const dir = scratchFolder()
  const artifacts = await Promise.all(names.map(async (name) => bundleArtifact(await writeContract(dir, name))))
  const officer = officers[0]!
  await watch.once('deploy50Contracts', async () => {
    const { deployWith } = await unattended()
    while (artifacts.length > 0) await deployWith(officers, artifacts.splice(0, CONTRACTS_PER_PROPOSAL))
  })
  await watch.time('list50Contracts', () => officer.contracts.list())
  await watch.time('callEachOf50Contracts', async () => {
    for (const name of names) await officer.contract(name).write()
  })
}

async function timeVisitors(watch: Stopwatch, bench: Bench, keys: KeyPair[]): Promise<void> {
  const { cluster } = bench
  async function visit(connecting: Promise<Ledger>, user: number): Promise<void> {
    const ledger = await connecting
    await callAs(ledger, user)
    await ledger.close()
  }
  const { profile } = cluster.founded
  await watch.once('visits2000OnOneDriver', () =>
    inLanes(bench.scaled(2000), 64, (user) => visit(sdk.connect({ profile, signer: keys[user]! }), user)),
  )
  await watch.once('visits100OnOwnLinks', () =>
    inLanes(bench.scaled(100), 4, (user) => visit(cluster.connectApart(user, keys[user]!), user)),
  )

  const ledgers: Ledger[] = []
  await watch.once('open500Connections', () =>
    inLanes(Math.min(bench.scaled(500), 500), 16, async (user) =>
      ledgers.push(await cluster.connectApart(user, keys[user]!)),
    ),
  )
  await watch.time('callAmong500', () => callAs(ledgers[0]!, 0))
  await watch.once('callOnAll500', () => Promise.all(ledgers.map(callAs)))
  watch.figures.residentWith500Mb = Math.max(...cluster.replicas.map((replica) => replica.residentMb))
  await Promise.all(ledgers.map((ledger) => ledger.close()))
}

/** Many users, contracts and connections. Each figure is the time for all that its name counts. */
export async function timeCrowd(bench: Bench): Promise<Figures> {
  const watch = new Stopwatch(bench.scaled(3))
  const prefix = `crowd-${await bench.cluster.settle()}`
  const keys = several(bench.scaled(10_000), () => sdk.generateKey())
  const names = Array.from({ length: bench.scaled(50) }, (_, at) => `${prefix}-${at}`)
  await bench.cluster.asOfficers(async (officers) => {
    await timeUsers(watch, officers[0]!, keys, prefix)
    await timeContracts(watch, officers, names)
  })
  await timeVisitors(watch, bench, keys)
  return watch.figures
}

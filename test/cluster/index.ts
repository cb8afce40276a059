/**
 * Real replicas for tests, one process each. It runs dist/cli.js, which `npm test` builds.
 *
 *   const cluster = await startCluster({ files: TOKEN })
 *   afterAll(() => cluster.close())
 *   const coin = (await cluster.connect('alice')).contract('token')
 *   await cluster.nodes[2].kill()
 *
 * Linked shards, with chosen members and contracts:
 *
 *   await startCluster({ files: ['cash.ts', 'bonds=bonds.ts'], args: ['--shards', 'bonds=member-1,member-2,member-3'] })
 */
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { connect, loadKey, loadProfile } from 'psephos'
import { psephos, psephosJson, root, Running, temporaryFolder } from './command.js'
import { ClusterNode } from './node.js'
import { until } from './wait.js'

export { choosePorts } from '../../packages/cli/src/dev/ports.js'
export * from './command.js'
export * from './node.js'
export * from './proxy.js'
export * from './wait.js'

export const TOKEN = ['token.ts', 'token-rules.ts'].map((file) => join(root, 'examples/token', file))

export type Cluster = Awaited<ReturnType<typeof startCluster>>

/** Runs `psephos dev` in `cwd`. Without one it makes a temporary folder, which `close` removes. */
export async function startCluster({ files = [], args = [], cwd: given = undefined } = {}) {
  const cwd = given ?? temporaryFolder()
  const dev = new Running(['dev', ...files, ...args, '--json'], { cwd })
  const ready = JSON.parse((await dev.printed(/^\{"ready".*\n/))[0])
  const nodes: ClusterNode[] = ready.nodes.map((node) => new ClusterNode(node))
  const profile = await loadProfile(ready.profile)
  const keyPath = (user: string) => join(ready.keys, `${user}.key`)
  const ledgers = []

  return {
    cwd,
    dev,
    /** The line that `psephos dev --json` printed. */
    ready,
    /** Those of every shard, `main`'s first. */
    nodes,
    nodesOf: (shard: string) => nodes.filter((node) => node.shard === shard),
    profile,
    keyPath,
    /** As `alice`, `bob`, `carol`, `auditor` or `officer-N`. It is closed with the cluster. */
    async connect(user: string, options = {}) {
      const ledger = await connect({ profile, signer: await loadKey(keyPath(user)), ...options })
      ledgers.push(ledger)
      return ledger
    },
    /** Runs a command beside the network, where `--as` finds the profile and the keys. */
    run: (...args: string[]) => psephos(args, { cwd }),
    json: (...args: string[]) => psephosJson(args, { cwd }),
    async close() {
      await Promise.all(ledgers.map((ledger) => ledger.close()))
      await Promise.all([...nodes.map((node) => node.kill()), dev.stop()])
      if (!given) rmSync(cwd, { recursive: true, force: true })
    },
  }
}

/** Waits until these nodes have sealed all that has committed so far, and gives the head that they share. */
export async function sharedHead(nodes: ClusterNode[]) {
  const nowUs = Date.now() * 1000
  let all
  return until('the nodes hold one chain', async () => {
    all = await Promise.all(nodes.map((node) => node.status()))
    return all.every((status) => status?.sealedUs > nowUs && status.head === all[0].head) && all[0].head
  }).catch((error) => {
    const account = nodes.map(({ member, log }, at) => {
      const { height, sealedUs, conditions } = all?.[at] ?? {}
      return JSON.stringify({ member, height, sealedUs, conditions, log: log.slice(-5) })
    })
    throw new Error([`${error.message} past ${nowUs}`, ...account].join('\n'))
  })
}

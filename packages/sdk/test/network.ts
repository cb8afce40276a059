import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DEFAULT_TIMING, hashGenesis, hashGenesisState, keyOf } from '@psephos/core'
import { createQuota, readServices, Replica } from '@psephos/protocol'
import { buildContract, createExecutor, genesisState } from '@psephos/sandbox'
import { connect, generateKey } from '@psephos/sdk'
import { profileOf } from '@psephos/sdk/profile'
import { openTransport, systemClock } from '@psephos/transport'
import Fastify from 'fastify'
import { until } from '../../../test/cluster/wait.js'
import { serveGateway } from '../../node/src/gateway/index.js'
import { LevelDisk } from '../../node/src/storage/level-disk.js'

export const CONTRACTS = ['vault', 'vault-rules'].map((name) =>
  fileURLToPath(new URL(`contracts/${name}.ts`, import.meta.url)),
)

const USERS = {
  'member-1': { alice: [], auditor: ['auditor'], mallory: ['clerk'] },
  'member-2': { bob: [], clerk: ['clerk'] },
  'member-3': { carol: [] },
}
const BLOCKED = {
  'member-1': ['one@member-1', 'all@member-1'],
  'member-2': ['all@member-1'],
  'member-3': ['all@member-1'],
}

/**
 * Six replicas in this process, on libp2p and LevelDB, each with a gateway. A test can rewrite what a member's read
 * services say, which that member then signs, by setting `node.lie`.
 */
export async function startNetwork({
  timing = { windowMs: 100, graceMs: 500, idleMs: 200 },
  gatewayLimits,
  quotas = {},
} = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'psephos-'))
  const keys = {}
  const nodes = []
  for (let number = 1; number <= 6; number++) {
    const name = `member-${number}`
    const users = Object.entries({ [`officer-${number}`]: ['officer'], ...USERS[name] }).map(([user, roles]) => ({
      name: user,
      key: keyOf((keys[user] = generateKey())),
      roles,
    }))
    nodes.push({ name, users, key: (keys[`node-${number}`] = generateKey()), lie: undefined })
  }
  const members = nodes.map(({ name, key }) => ({ name, key: keyOf(key), addresses: [] }))
  const state = await genesisState({
    members: members.map((member, at) => ({ ...member, users: nodes[at].users })),
    artifacts: await Promise.all(CONTRACTS.map(async (file) => (await buildContract(file)).artifact)),
  })
  const genesis = {
    format: 1,
    name: 'test',
    timeMs: Date.now(),
    timing: { ...DEFAULT_TIMING, ...timing },
    members,
    state: hashGenesisState(state),
  }
  const network = hashGenesis(genesis)

  for (const node of nodes) {
    const { name, key } = node
    const settings = { 'vault-rules': { blocked: BLOCKED[name] } }
    const executor = await createExecutor({ member: name, settings })
    const services = Object.entries(readServices({ genesis, state, executor })).map(([topic, service]) => [
      topic,
      (request, reply) => service(request, (answer) => reply(node.lie?.(topic, answer) ?? answer)),
    ])
    node.disk = await LevelDisk.open(join(dir, name), (error) => {
      throw error
    })
    node.replica = new Replica({
      genesis,
      genesisState: state,
      key,
      disk: node.disk,
      clock: systemClock,
      log: { info() {}, warn: (fields) => fields.err && console.error(fields.err) },
      executor,
      quota: createQuota(quotas),
      services: Object.fromEntries(services),
    })
    node.transport = await openTransport({ network, key, listen: ['/ip4/127.0.0.1/tcp/0'], listener: node.replica })
  }
  const located = members.map((member, at) => ({ ...member, addresses: nodes[at].transport.addresses }))
  for (const node of nodes) {
    node.transport.setPeers(located)
    node.replica.start(() => {})
    node.app = Fastify({ forceCloseConnections: true })
    serveGateway(node.app, network, gatewayLimits).setMembers(located)
    node.http = await node.app.listen({ host: '127.0.0.1', port: 0 })
  }
  await until('every replica is ready', () => nodes.every(({ replica }) => replica.status().ready))

  const profile = profileOf(genesis, [], located)
  const ledgers = []
  async function open(options) {
    ledgers.push(await connect(options))
    return ledgers.at(-1)
  }
  return {
    dir,
    genesis,
    profile,
    keys,
    nodes,
    open,
    as: (name) => open({ profile, signer: keys[name] }),
    async stop() {
      await Promise.all(ledgers.map((ledger) => ledger.close()))
      for (const { replica } of nodes) replica.stop()
      for (const { app, transport, disk } of nodes) await Promise.all([app.close(), transport.close(), disk.close()])
      await rm(dir, { recursive: true })
    },
  }
}

export async function collect(stream) {
  const items = []
  for await (const item of stream) items.push(item)
  return items
}

/** The error that a promise must reject with. */
export function failure(promise) {
  return Promise.resolve(promise).then(
    (value) => Promise.reject(new Error('expected a failure', { cause: value })),
    (error) => error,
  )
}

import {
  DEFAULT_TIMING,
  faultsOf,
  hashGenesis,
  hashGenesisState,
  keyOf,
  type Genesis,
  type GenesisState,
} from '@psephos/core'
import { Enactor } from '@psephos/node/enactment'
import { readServices, Replica, type LinkListener, type Logger } from '@psephos/protocol'
import {
  createExecutor,
  genesisState,
  withoutRepeats,
  type Artifact,
  type ContractExecutor,
  type GenesisUser,
  type OnConsole,
} from '@psephos/sandbox'
import { Connection } from '@psephos/sdk/connection/connection'
import { fullLinkTo } from '@psephos/sdk/governance'
import { Ledger } from '@psephos/sdk/ledger'
import type { Profile } from '@psephos/sdk/profile'
import type { VirtualClock } from './clock.js'
import { printLine } from './console.js'
import { sharedCatalog } from './inline.js'
import type { Keyring, TestKey } from './keyring.js'
import type { Endpoint, Links } from './links.js'
import { MemoryDisk } from './memory-disk.js'
import type { TestLedgerOptions } from './options.js'
import type { JobClock } from './test-clock.js'

export interface LogLine {
  readonly member: string
  readonly level: 'info' | 'warn'
  readonly message: string
  readonly fields: object
}

export interface TestNode {
  readonly name: string
  readonly replica: Replica
  readonly executor: ContractExecutor
  readonly end: Endpoint
}

/** One shard. */
export interface Network {
  readonly name: string
  readonly genesis: Genesis
  readonly nodes: readonly TestNode[]
  /** The one driver that every user shares, so that each call comes after the one before. */
  readonly connection: Connection
  readonly logs: LogLine[]
  close(): Promise<void>
}

export interface ShardPlan {
  name: string
  members: readonly { name: string; users: GenesisUser[] }[]
  artifacts: readonly Artifact[]
}

export interface FoundedShard {
  name: string
  genesis: Genesis
  state: GenesisState
  /** In the order of the genesis's members. */
  keys: TestKey[]
  onConsole: OnConsole
}

/** What all shards share. */
interface Host extends Pick<TestLedgerOptions, 'voters'> {
  clock: VirtualClock
  testClock: JobClock
  keyring: Keyring
  links: Links
  toShard(profile: Profile): Connection
}

async function startNode(
  { clock, keyring, voters }: Host,
  { genesis, state, onConsole }: FoundedShard,
  name: string,
  key: TestKey,
  logs: LogLine[],
) {
  const logAt = (level: LogLine['level']) => (fields: object, message: string) =>
    void logs.push({ member: name, level, message, fields })
  const log: Logger = { info: logAt('info'), warn: logAt('warn') }
  const executor = await createExecutor({
    member: name,
    voters: voters?.[name],
    log,
    onConsole,
    catalog: await sharedCatalog(),
  })
  const services = readServices({ genesis, state })
  const disk = new MemoryDisk(clock)
  const replica = new Replica({
    genesis,
    genesisState: state,
    key,
    disk,
    clock,
    log,
    executor,
    services,
    verify: keyring.verify,
  })
  await new Promise<void>((done) => replica.start(done))
  return { name, key, log, replica, executor, end: { key: keyOf(key), listener: replica } }
}

/** Its genesis links it to the earlier shards. */
export async function foundShard(
  plan: ShardPlan,
  earlier: readonly FoundedShard[],
  timeMs: number,
  keyring: Keyring,
): Promise<FoundedShard> {
  const { name, artifacts } = plan
  const keys = plan.members.map(() => keyring.create())
  const founders = plan.members.map((member, at) => ({ ...member, key: keyOf(keys[at]!), addresses: [] }))
  const onConsole = withoutRepeats(printLine)
  const faults = faultsOf(founders.length)
  const state = await genesisState({
    shard: earlier.length > 0 ? { name, links: earlier.map(fullLinkTo) } : undefined,
    members: founders,
    faults,
    artifacts,
    timeMs,
    onConsole,
    catalog: await sharedCatalog(),
  })
  const members = founders.map(({ name, key, addresses }) => ({ name, key, addresses }))
  const genesis: Genesis = {
    format: 2,
    name: 'test',
    timeMs,
    timing: DEFAULT_TIMING,
    members,
    state: hashGenesisState(state),
    faults,
  }
  return { name, genesis, state, keys, onConsole }
}

/** One real replica for each member, linked to each other and to one client. */
export async function startNetwork(shard: FoundedShard, host: Host): Promise<Network> {
  const { clock, testClock, keyring, links, toShard } = host
  const { name, genesis, state, keys } = shard
  const { members } = genesis
  const logs: LogLine[] = []
  const nodes = await Promise.all(members.map(({ name }, at) => startNode(host, shard, name, keys[at]!, logs)))
  nodes.forEach(({ end }, at) => nodes.slice(0, at).forEach((other) => links.join(end, other.end)))

  function connect(listener: LinkListener) {
    for (const { end } of nodes) links.join({ listener }, end)
    return { close() {} }
  }
  const connection = new Connection({
    network: hashGenesis(genesis),
    clock: clock.unskipped,
    driverClock: clock,
    key: keyring.create(),
    connect,
    verify: keyring.verify,
    toShard,
  })
  connection.sleep = (delayMs) => new Promise((resolve) => clock.awaited(delayMs, resolve))
  clock.runWhile(() => connection.operations.size > 0)
  for (const { replica } of nodes) testClock.watch(name, replica, state)
  connection.holdBack = (signer) =>
    testClock.moving && (members.some(({ key }) => key === keyOf(signer)) ? undefined : testClock.moving)
  const first = await Ledger.open(connection, keys[0]!)

  const enactors = nodes.map(({ key, log, replica }) => {
    const after = (delayMs: number, action: () => void) => clock.awaited(delayMs, action)
    return new Enactor({
      replica,
      log,
      clock: { after },
      idleClock: clock,
      connect: async () => Ledger.over(connection, key),
    })
  })
  async function close(): Promise<void> {
    await Promise.all([...enactors.map((enactor) => enactor.stop()), first.close()])
    for (const { replica } of nodes) replica.stop()
  }
  return { name, genesis, nodes, connection, logs, close }
}

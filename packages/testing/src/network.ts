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
import { mismatchOfCode } from '@psephos/node/names'
import { readServices, Replica, type LinkListener, type Logger } from '@psephos/protocol'
import {
  createExecutor,
  genesisState,
  MemoryState,
  withoutRepeats,
  type Artifact,
  type ContractExecutor,
  type GenesisUser,
  type OnConsole,
} from '@psephos/sandbox'
import { Connection } from '@psephos/sdk/connection/connection'
import { Ledger } from '@psephos/sdk/ledger'
import type { VirtualClock } from './clock.js'
import { printLine } from './console.js'
import { sharedCatalog } from './inline.js'
import type { Keyring, TestKey } from './keyring.js'
import { join } from './links.js'
import { MemoryDisk } from './memory-disk.js'
import type { TestLedgerOptions } from './options.js'
import { JobClock, type TestClock } from './test-clock.js'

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
}

export interface Network {
  readonly genesis: Genesis
  readonly nodes: readonly TestNode[]
  /** The one driver that every user shares, so that each call comes after the one before. */
  readonly connection: Connection
  readonly clock: TestClock
  readonly logs: LogLine[]
  close(): Promise<void>
}

interface Plan extends Pick<TestLedgerOptions, 'voters'> {
  members: readonly { name: string; users: GenesisUser[] }[]
  artifacts: readonly Artifact[]
  clock: VirtualClock
  keyring: Keyring
}

async function startNode(
  plan: Plan,
  name: string,
  key: TestKey,
  genesis: Genesis,
  state: GenesisState,
  logs: LogLine[],
  onConsole: OnConsole,
) {
  const { clock, keyring, voters } = plan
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
  return { name, key, log, replica, executor }
}

/** As a node does at its start. A contract that a test deploys later is no mistake. */
async function checkVoters({ voters = {} }: Plan, state: GenesisState): Promise<void> {
  const governed = Object.values(voters).flatMap((own) => own.flatMap(({ governs }) => governs))
  if (governed.length === 0) return
  const deployed = (await sharedCatalog()).records(new MemoryState(state))
  const mistake = governed.map((name) => mismatchOfCode(name, 'contract', deployed)).find((found) => found?.isMistake)
  if (mistake) throw new TypeError(`a voter's governs: ${mistake.problem}`)
}

/** One real replica for each member, linked to each other and to one client. */
export async function startNetwork(plan: Plan): Promise<Network> {
  const { clock, keyring, artifacts } = plan
  const timeMs = clock.now()
  const keys = plan.members.map(() => keyring.create())
  const founders = plan.members.map((member, at) => ({ ...member, key: keyOf(keys[at]!), addresses: [] }))
  const onConsole = withoutRepeats(printLine)
  const faults = faultsOf(founders.length)
  const state = await genesisState({
    members: founders,
    faults,
    artifacts,
    timeMs,
    onConsole,
    catalog: await sharedCatalog(),
  })
  await checkVoters(plan, state)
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

  const logs: LogLine[] = []
  const nodes = await Promise.all(
    members.map(({ name }, at) => startNode(plan, name, keys[at]!, genesis, state, logs, onConsole)),
  )
  const ends = nodes.map(({ key, replica }) => ({ key: keyOf(key), listener: replica }))
  ends.forEach((end, at) => ends.slice(0, at).forEach((other) => join(clock, end, other)))

  function connect(listener: LinkListener) {
    for (const end of ends) join(clock, { listener }, end)
    return { close() {} }
  }
  const connection = new Connection({
    network: hashGenesis(genesis),
    clock: clock.unskipped,
    driverClock: clock,
    key: keyring.create(),
    connect,
    verify: keyring.verify,
  })
  connection.sleep = (delayMs) => new Promise((resolve) => clock.awaited(delayMs, resolve))
  clock.isBusy = () => connection.operations.size > 0
  const testClock = new JobClock(clock, nodes[0]!.replica, state)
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
    testClock.close()
    await Promise.all([...enactors.map((enactor) => enactor.stop()), first.close()])
    for (const { replica } of nodes) replica.stop()
  }
  return { genesis, nodes, connection, clock: testClock, logs, close }
}

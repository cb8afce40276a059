import { mismatchOfCode } from '@psephos/node/names'
import { MemoryState } from '@psephos/sandbox'
import type { Ledger } from '@psephos/sdk'
import type { Connection } from '@psephos/sdk/connection/connection'
import { linkWith } from '@psephos/sdk/governance'
import type { Profile } from '@psephos/sdk/profile'
import type { VirtualClock } from './clock.js'
import { sharedCatalog } from './inline.js'
import type { Keyring } from './keyring.js'
import { Links } from './links.js'
import { foundShard, startNetwork, type FoundedShard, type Network, type ShardPlan, type TestNode } from './network.js'
import type { TestLedgerOptions } from './options.js'
import { JobClock, type TestClock } from './test-clock.js'

const LOOK_MS = 50

interface Plan extends Pick<TestLedgerOptions, 'voters'> {
  shards: readonly ShardPlan[]
  clock: VirtualClock
  keyring: Keyring
}

/** Every shard of a test ledger, on one timeline. */
export interface Consortium {
  /** `main` is the first. */
  readonly networks: readonly Network[]
  readonly clock: TestClock
  readonly links: Links
  close(): Promise<void>
}

/** As a node does at its start. A contract that a test deploys later is no mistake. */
async function checkVoters({ voters = {} }: Plan, shards: readonly FoundedShard[]): Promise<void> {
  const governed = Object.values(voters).flatMap((own) => own.flatMap(({ governs }) => governs))
  if (governed.length === 0) return
  const catalog = await sharedCatalog()
  const deployed = shards.flatMap(({ state }) => catalog.records(new MemoryState(state)))
  const mistake = governed.map((name) => mismatchOfCode(name, 'contract', deployed)).find((found) => found?.isMistake)
  if (mistake) throw new TypeError(`a voter's governs: ${mistake.problem}`)
}

export async function startConsortium(plan: Plan): Promise<Consortium> {
  const { clock, keyring, voters } = plan
  const founded: FoundedShard[] = []
  for (const shard of plan.shards) founded.push(await foundShard(shard, founded, clock.now(), keyring))
  await checkVoters(plan, founded)

  const links = new Links(clock)
  const testClock = new JobClock(clock)
  const networks: Network[] = []
  function toShard({ genesisHash }: Profile): Connection {
    const found = networks.find(({ connection }) => connection.network === genesisHash)
    if (found) return found.connection
    throw new TypeError(`the shard ${genesisHash} is no part of this test ledger`)
  }
  for (const shard of founded) {
    const network = await startNetwork(shard, { clock, testClock, keyring, voters, links, toShard })
    for (const other of networks.flatMap(({ nodes }) => nodes)) {
      for (const { end } of network.nodes) links.join(end, other.end)
    }
    networks.push(network)
  }
  async function close(): Promise<void> {
    testClock.close()
    await Promise.all(networks.map((network) => network.close()))
  }
  return { networks, clock: testClock, links, close }
}

/** Has each shard's officers link it to the later ones, and waits until a spanning transaction can commit. */
export async function linkAll({ networks }: Consortium, officersOf: (network: Network) => Ledger[]): Promise<void> {
  async function linkToLater(network: Network, at: number): Promise<void> {
    for (const other of networks.slice(at + 1)) await linkWith(officersOf(network), other)
  }
  await Promise.all(networks.map(linkToLater))
  const hasHeardAll = ({ replica }: TestNode): boolean =>
    replica.status().shards.filter(({ isHeard }) => isHeard).length === networks.length - 1
  for (const { nodes, connection } of networks) while (!nodes.every(hasHeardAll)) await connection.sleep(LOOK_MS)
}

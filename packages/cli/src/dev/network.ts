import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { keyOf, unstatedFaults, type Faults, type Genesis, type Hex } from '@psephos/core'
import {
  buildGenesis,
  createFolder,
  findRunningNode,
  LevelDisk,
  pathsOf,
  readConfig,
  readGenesisFile,
  writeGenesisFile,
  type GenesisFile,
  type NodeConfig,
} from '@psephos/node'
import { MAIN_SHARD } from '@psephos/protocol/shards'
import type { Artifact, GenesisUser, OnConsole } from '@psephos/sandbox'
import { fullLinkTo } from '@psephos/sdk/governance'
import { generateKey, loadPublicKey, saveKey } from '@psephos/sdk/keys'
import { profileOf, type Profile } from '@psephos/sdk/profile'
import { UsageError } from '../frame/command.js'
import { artifactsFor, type DevBuilt } from './contracts.js'
import { choosePorts } from './ports.js'
import type { ShardPlan } from './shard-plans.js'
import { installVoters, type DevVoter } from './voters.js'

export const DEFAULT_NODES = 6
/** Of all shards together. Each is a process. */
const MOST_NODES = 64
const PEOPLE = ['alice', 'bob', 'carol']
/** Small, for a laptop's disk may be nearly full and a dev ledger is tiny. */
const MIN_FREE_DISK_MB = 64

export interface DevNode {
  member: string
  shard: string
  dir: string
  http: string
}

export interface DevShard {
  name: string
  /** Whether this start has founded it. */
  isNew: boolean
  genesis: Genesis
  /** What its founders tolerate. */
  faults: Faults
  nodes: DevNode[]
  profile: Profile
}

export interface DevOptions {
  nodes?: number
  shards?: ShardPlan[]
  port?: number
  voter?: DevVoter[]
}

/** A shard as it is, or as it is to be founded. */
interface Site {
  name: string
  dir: string
  members: string[]
  earlier: GenesisFile | undefined
}

/** A site with its nodes' folders, and the ports that they have this time. */
interface PlacedSite extends Site {
  nodes: (DevNode & { config: Partial<NodeConfig>; addresses: string[] })[]
}

/** The folder of a local consortium: a node's folder for each member of each shard, the users' keys, and the profile. */
export class DevNetwork {
  readonly dir: string
  readonly keysDir: string
  readonly profilePath: string

  constructor(
    dir: string,
    private readonly onConsole: OnConsole,
  ) {
    this.dir = resolve(dir)
    this.keysDir = join(this.dir, 'keys')
    this.profilePath = join(this.dir, 'profile.json')
  }

  keyPath(user: string): string {
    return join(this.keysDir, `${user}.key`)
  }

  /** Node has no file lock of its own. LevelDB's is released however the process ends. */
  lock(): Promise<LevelDisk> {
    return LevelDisk.open(join(this.dir, 'lock'), process.abort).catch((error) => {
      if (error.code !== 'FOLDER_IN_USE') throw error
      throw new UsageError(`psephos dev is already running in ${this.dir}: end it, or give another --dir`, error.code)
    })
  }

  /** Founds each shard that is new, and gives every node ports that are free now. `main` is the first. */
  async prepare({ port, voter = [], ...options }: DevOptions, built: readonly DevBuilt[]): Promise<DevShard[]> {
    const sites = await this.#survey(options)
    const everyone = sites[0]!.members
    for (const { member } of voter) requireOneOf(everyone, member, '--voter: no member')
    const names = sites.map(({ name }) => name)
    for (const shard of built.flatMap(({ shards }) => shards)) if (shard) requireOneOf(names, shard, 'no shard')

    const placed: PlacedSite[] = []
    const taken: number[] = []
    for (const site of sites) placed.push(await place(site, voter, port && port + taken.length, taken))
    const all = placed.flatMap(({ nodes }) => nodes)
    const shards: DevShard[] = []
    for (const site of placed) {
      const founded = site.earlier ?? (await this.#found(site, shards, everyone, artifactsFor(site.name, built)))
      shards.push(await setUp(site, founded, all))
    }
    // A client finds another shard by the addresses in its genesis, and the ports may have changed since.
    const members = shards.flatMap(({ profile }) => profile.members)
    const dial = Object.fromEntries(members.map(({ key, addresses }) => [key, addresses]))
    return shards.length > 1 ? shards.map((shard) => ({ ...shard, profile: { ...shard.profile, dial } })) : shards
  }

  /** Shards that the folder has are kept, and more may be added. */
  async #survey({ nodes: wanted, shards = [] }: DevOptions): Promise<Site[]> {
    const siteOf = async (name: string, dir: string, planned: string[]): Promise<Site> => {
      const path = join(dir, 'genesis.json')
      const earlier = existsSync(path) ? await readGenesisFile(path) : undefined
      return { name, dir, earlier, members: earlier?.genesis.members.map(({ name }) => name) ?? planned }
    }
    const numbered = Array.from({ length: wanted ?? DEFAULT_NODES }, (_, index) => `member-${index + 1}`)
    const main = await siteOf(MAIN_SHARD, this.dir, numbered)
    const count = main.members.length
    if (count !== (wanted ?? count)) {
      throw new UsageError(`${this.dir} holds a network of ${count} nodes: leave --nodes out, or give another --dir`)
    }
    const parent = join(this.dir, 'shards')
    const kept = (existsSync(parent) ? await readdir(parent) : []).filter((name) =>
      existsSync(join(parent, name, 'genesis.json')),
    )
    const names = [...new Set([...kept, ...shards.map(({ name }) => name)])]
    const sites = [main]
    for (const name of names.sort(new Intl.Collator('en', { numeric: true }).compare)) {
      const given = shards.find((plan) => plan.name === name)?.members
      for (const member of given ?? []) requireOneOf(main.members, member, '--shards: no member')
      const planned = main.members.filter((member) => given?.includes(member) ?? true)
      const site = await siteOf(name, join(parent, name), planned)
      if (given && site.members.join() !== planned.join()) {
        throw new UsageError(
          `in ${this.dir}, ${name} is of ${site.members.join(', ')}: leave it out of --shards, or give another --dir`,
        )
      }
      sites.push(site)
    }
    const total = sites.flatMap(({ members }) => members).length
    if (total > MOST_NODES) {
      throw new UsageError(
        `that is ${total} nodes in all, over the limit of ${MOST_NODES}: give fewer --nodes or --shards`,
      )
    }
    return sites
  }

  /** A member has the same users in every shard that it is in. The genesis links it to the `others`. */
  async #found(
    { name, dir, nodes }: PlacedSite,
    others: DevShard[],
    everyone: string[],
    artifacts: Artifact[],
  ): Promise<GenesisFile> {
    const user = async (name: string, roles: string[]): Promise<GenesisUser> => {
      return { name, roles, key: await ensureKey(this.keyPath(name)) }
    }
    const members = await Promise.all(
      nodes.map(async ({ member: name, addresses, dir: folder }) => {
        const { db, key } = pathsOf(folder)
        if (existsSync(db)) throw new UsageError(`${dir} has data but no genesis.json: give another --dir`)
        const index = everyone.indexOf(name)
        const users = await Promise.all([
          user(`officer-${index + 1}`, ['officer']),
          ...PEOPLE.filter((_, place) => place % everyone.length === index).map((person) => user(person, [])),
          ...(index === 0 ? [user('auditor', ['auditor'])] : []),
        ])
        return { name, key: await ensureKey(key), addresses, users }
      }),
    )
    const shard = others.length > 0 ? { name, links: others.map(fullLinkTo) } : undefined
    return buildGenesis({ name: 'dev', shard, members, artifacts, onConsole: this.onConsole })
  }
}

function requireOneOf(names: readonly string[], name: string, noSuch: string): void {
  if (!names.includes(name)) throw new UsageError(`${noSuch} is named ${name}; they are ${names.join(', ')}`)
}

/** Installs a shard's voters, and chooses its ports, which it adds to `taken`. */
async function place(
  site: Site,
  voter: DevVoter[],
  firstPort: number | undefined,
  taken: number[],
): Promise<PlacedSite> {
  const { members } = site
  const dirs = members.map((name) => join(site.dir, name))
  await Promise.all(dirs.map(waitUntilStopped))
  const configs = await Promise.all(dirs.map((dir) => site.earlier && readConfig(dir, {})))
  const filesOf = (name: string): string[] => voter.filter(({ member }) => member === name).map(({ file }) => file)
  const voters = await Promise.all(
    members.map((name, index) => installVoters(dirs[index]!, filesOf(name), configs[index]?.voters)),
  )
  const earlier = [
    ...configs.map((config) => config?.httpPort ?? 0),
    ...configs.map((config) => Number(config?.listen[0]?.split('/').at(-1))),
  ]
  const ports = await choosePorts(2 * members.length, firstPort, earlier, taken)
  taken.push(...ports)
  const nodes = members.map((member, index) => {
    const [httpPort, addresses] = [ports[index], [`/ip4/127.0.0.1/tcp/${ports[members.length + index]}`]]
    const config: Partial<NodeConfig> = {
      minFreeDiskMb: MIN_FREE_DISK_MB,
      explorerSignIn: 'unless-local',
      ...configs[index],
      listen: addresses,
      httpPort,
      voters: voters[index],
    }
    return { member, shard: site.name, dir: dirs[index]!, http: `http://127.0.0.1:${httpPort}`, addresses, config }
  })
  return { ...site, nodes }
}

/** Writes each node's folder. */
async function setUp(site: PlacedSite, founded: GenesisFile, all: PlacedSite['nodes']): Promise<DevShard> {
  const { name, earlier, nodes } = site
  const { genesis } = founded
  const profile = profileOf(
    genesis,
    nodes.map(({ http }) => http),
    genesis.members.map((member, index) => ({ ...member, addresses: nodes[index]!.addresses })),
  )
  const dial = Object.fromEntries(
    all.map(({ shard, member, addresses }) => [shard === name ? member : `${shard}/${member}`, addresses]),
  )
  const explorersOf = (own: string): NodeConfig['explorers'] =>
    Object.fromEntries(
      all.filter(({ member, shard }) => member === own && shard !== name).map(({ shard, http }) => [shard, http]),
    )
  await Promise.all(
    nodes.map(({ member, dir, config }) =>
      createFolder(
        dir,
        founded,
        { ...config, dial, explorers: { ...config.explorers, ...explorersOf(member) } },
        profile,
      ),
    ),
  )
  // Written last: a start that is cut short before this begins again.
  if (!earlier) await writeGenesisFile(join(site.dir, 'genesis.json'), founded)
  return { name, isNew: !earlier, genesis, faults: genesis.faults ?? unstatedFaults(nodes.length), nodes, profile }
}

async function ensureKey(path: string): Promise<Hex> {
  if (existsSync(path)) return loadPublicKey(path)
  const key = generateKey()
  await saveKey(path, key)
  return keyOf(key)
}

/** The nodes of a `psephos dev` that was killed take a moment to notice. */
async function waitUntilStopped(dir: string): Promise<void> {
  for (let tries = 0, node; (node = await findRunningNode(dir)); tries++) {
    if (tries === 30) throw new UsageError(`process ${node.pid} runs the node in ${dir}: end it first`, 'FOLDER_IN_USE')
    await sleep(100)
  }
}

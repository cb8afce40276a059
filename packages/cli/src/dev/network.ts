import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { keyOf, unstatedFaults, type Faults, type Hex } from '@psephos/core'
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
import type { Artifact, GenesisUser, OnConsole } from '@psephos/sandbox'
import { generateKey, loadPublicKey, saveKey } from '@psephos/sdk/keys'
import { profileOf, type Profile } from '@psephos/sdk/profile'
import { UsageError } from '../frame/command.js'
import { choosePorts } from './ports.js'
import { installVoters, type DevVoter } from './voters.js'

export const DEFAULT_NODES = 6
const PEOPLE = ['alice', 'bob', 'carol']
/** Small, for a laptop's disk may be nearly full and a dev ledger is tiny. */
const MIN_FREE_DISK_MB = 64

export interface DevNode {
  member: string
  dir: string
  http: string
}

/** The folder of a local consortium: a node's folder for each member, the users' keys, and the profile. */
export class DevNetwork {
  readonly dir: string
  readonly keysDir: string
  readonly profilePath: string
  /** Whether `prepare` has just founded it. */
  isNew = false
  /** What its founders tolerate, once it is prepared. */
  faults: Faults | undefined
  readonly #genesisPath: string

  constructor(
    dir: string,
    private readonly onConsole: OnConsole,
  ) {
    this.dir = resolve(dir)
    this.keysDir = join(this.dir, 'keys')
    this.profilePath = join(this.dir, 'profile.json')
    this.#genesisPath = join(this.dir, 'genesis.json')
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

  /** Founds the network if it is new, and gives every node ports that are free now. */
  async prepare(
    { nodes: wanted, port, voter = [] }: { nodes?: number; port?: number; voter?: DevVoter[] },
    artifacts: readonly Artifact[],
  ): Promise<{ nodes: DevNode[]; profile: Profile }> {
    this.isNew = !existsSync(this.#genesisPath)
    const earlier = this.isNew ? undefined : await readGenesisFile(this.#genesisPath)
    const count = earlier?.genesis.members.length ?? wanted ?? DEFAULT_NODES
    if (count !== (wanted ?? count)) {
      throw new UsageError(`${this.dir} holds a network of ${count} nodes: leave --nodes out, or give another --dir`)
    }
    const names = Array.from({ length: count }, (_, index) => `member-${index + 1}`)
    const stranger = voter.find(({ member }) => !names.includes(member))
    if (stranger) throw new UsageError(`--voter: no member is named ${stranger.member}; they are ${names.join(', ')}`)
    const dirs = names.map((name) => join(this.dir, name))
    await Promise.all(dirs.map(waitUntilStopped))
    const configs = await Promise.all(dirs.map((dir) => earlier && readConfig(dir, {})))
    const filesOf = (name: string): string[] => voter.filter(({ member }) => member === name).map(({ file }) => file)
    const voters = await Promise.all(
      names.map((name, index) => installVoters(dirs[index]!, filesOf(name), configs[index]?.voters)),
    )
    const ports = await choosePorts(2 * count, port, [
      ...configs.map((config) => config?.httpPort ?? 0),
      ...configs.map((config) => Number(config?.listen[0]?.split('/').at(-1))),
    ])
    const addresses = ports.slice(count).map((port) => [`/ip4/127.0.0.1/tcp/${port}`])
    const founded = earlier ?? (await this.#found(names, addresses, artifacts))
    this.faults = founded.genesis.faults ?? unstatedFaults(count)
    const nodes = names.map((member, index) => ({
      member,
      dir: dirs[index]!,
      http: `http://127.0.0.1:${ports[index]}`,
    }))
    const profile = profileOf(
      founded.genesis,
      nodes.map(({ http }) => http),
      founded.genesis.members.map((member, index) => ({ ...member, addresses: addresses[index]! })),
    )
    const dial = Object.fromEntries(names.map((name, index) => [name, addresses[index]!]))
    const configOf = (index: number): Partial<NodeConfig> => ({
      minFreeDiskMb: MIN_FREE_DISK_MB,
      explorerSignIn: 'unless-local',
      ...configs[index],
      listen: addresses[index],
      httpPort: ports[index],
      dial,
      voters: voters[index],
    })
    await Promise.all(dirs.map((dir, index) => createFolder(dir, founded, configOf(index), profile)))
    // Written last: a start that is cut short before this begins again.
    if (!earlier) await writeGenesisFile(this.#genesisPath, founded)
    return { nodes, profile }
  }

  async #found(names: string[], addresses: string[][], artifacts: readonly Artifact[]): Promise<GenesisFile> {
    const user = async (name: string, roles: string[]): Promise<GenesisUser> => {
      return { name, roles, key: await ensureKey(this.keyPath(name)) }
    }
    const members = await Promise.all(
      names.map(async (name, index) => {
        const { db, key } = pathsOf(join(this.dir, name))
        if (existsSync(db)) throw new UsageError(`${this.dir} has data but no genesis.json: give another --dir`)
        const users = await Promise.all([
          user(`officer-${index + 1}`, ['officer']),
          ...PEOPLE.filter((_, place) => place % names.length === index).map((person) => user(person, [])),
          ...(index === 0 ? [user('auditor', ['auditor'])] : []),
        ])
        return { name, key: await ensureKey(key), addresses: addresses[index]!, users }
      }),
    )
    return buildGenesis({ name: 'dev', members, artifacts, onConsole: this.onConsole })
  }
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

import { mkdir } from 'node:fs/promises'
import { hashGenesis, type Hex } from '@psephos/core'
import { writeJsonFile } from '@psephos/sdk/files'
import { loadPublicKey } from '@psephos/sdk/keys'
import { profileOf, type Profile } from '@psephos/sdk/profile'
import { LevelDisk } from '../storage/level-disk.js'
import { readConfig, writeConfig, type NodeConfig } from './config.js'
import { readGenesisFile, writeGenesisFile, type GenesisFile } from './genesis-file.js'
import { pathsOf } from './paths.js'

export interface Folder extends GenesisFile {
  dir: string
  config: NodeConfig
  network: Hex
  nodeKey: Hex
}

/** All that a folder says without its database or its passphrase. */
export async function readFolder(dir: string): Promise<Folder> {
  const paths = pathsOf(dir)
  const config = await readConfig(dir, process.env)
  const [{ genesis, state }, nodeKey] = await Promise.all([readGenesisFile(paths.genesis), loadPublicKey(paths.key)])
  return { dir: paths.dir, config, genesis, state, network: hashGenesis(genesis), nodeKey }
}

/** Makes a node's folder of one that holds its key. The configuration comes last, and marks the folder as whole. */
export async function createFolder(
  dir: string,
  founded: GenesisFile,
  config: Partial<NodeConfig>,
  profile: Profile = profileOf(founded.genesis),
): Promise<void> {
  const paths = pathsOf(dir)
  await writeGenesisFile(paths.genesis, founded, { replace: true })
  await writeJsonFile(paths.profile, profile, { replace: true })
  await writeConfig(dir, config)
}

function rethrow(error: Error): never {
  throw error
}

/** The ledger is for members' eyes, so the database is for the folder's owner alone. */
export async function openDatabase(dir: string, fail = rethrow): Promise<LevelDisk> {
  const path = pathsOf(dir).db
  await mkdir(path, { recursive: true, mode: 0o700 })
  return LevelDisk.open(path, fail)
}

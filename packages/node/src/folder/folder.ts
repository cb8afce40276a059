import { existsSync } from 'node:fs'
import { rename, rm } from 'node:fs/promises'
import { hashGenesis, type Hex } from '@psephos/core'
import { writeJsonFile } from '@psephos/sdk/files'
import { loadPublicKey } from '@psephos/sdk/keys'
import { profileOf, type Profile } from '@psephos/sdk/profile'
import { openChecked } from '../damage/open.js'
import type { LevelDisk } from '../storage/level-disk.js'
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

export function rethrow(error: Error): never {
  throw error
}

/** @throws DatabaseDamaged */
export async function openDatabase(dir: string, fail = rethrow): Promise<LevelDisk> {
  const { db, rebuilt } = pathsOf(dir)
  // The last step of a repair is made here, so that a crash cannot come between it and the one before.
  if (existsSync(rebuilt)) await (existsSync(db) ? rm(rebuilt, { recursive: true }) : rename(rebuilt, db))
  return openChecked(db, fail)
}

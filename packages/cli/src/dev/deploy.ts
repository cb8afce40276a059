import { join } from 'node:path'
import { readGenesisFile } from '@psephos/node'
import type { Built } from '@psephos/sandbox'
import type { Profile } from '@psephos/sdk/profile'
import { UsageError } from '../frame/command.js'
import type { DevNetwork } from './network.js'

/** Gives the names of the contracts whose code changed. */
export async function deployAsOfficers(network: DevNetwork, _profile: Profile, built: Built[]): Promise<string[]> {
  const { state } = await readGenesisFile(join(network.dir, 'genesis.json'))
  const changed = built.find(({ code }) => !state.some(([key]) => key.includes(code)))
  if (changed) throw new UsageError(`${changed.manifest.name} has changed: remove ${network.dir}, and start again`)
  return []
}

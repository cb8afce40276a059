import { existsSync } from 'node:fs'
import type { Built } from '@psephos/sandbox'
import { connect, loadKey, type Ledger } from '@psephos/sdk'
import { deployWith } from '@psephos/sdk/governance'
import type { Profile } from '@psephos/sdk/profile'
import type { DevNetwork } from './network.js'

/** A dev consortium approves its own deployments. Gives the names of the contracts whose code changed. */
export async function deployAsOfficers(network: DevNetwork, profile: Profile, built: Built[]): Promise<string[]> {
  const keyPaths = profile.members.map((_, index) => network.keyPath(`officer-${index + 1}`))
  const officers: Ledger[] = []
  try {
    for (const path of keyPaths.filter((path, index) => index === 0 || existsSync(path))) {
      officers.push(await connect({ profile, signer: await loadKey(path) }))
    }
    const artifacts = built.map(({ artifact }) => artifact)
    return (await deployWith(officers, artifacts)).map(({ name }) => name)
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException
    if (code !== 'CONTRACT_FAILED') throw error
    throw Object.assign(new Error(`${message} (to start with an empty ledger, remove ${network.dir})`), { code })
  } finally {
    await Promise.all(officers.map((officer) => officer.close()))
  }
}

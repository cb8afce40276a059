import { exec } from 'node:child_process'
import { mkdir } from 'node:fs/promises'
import { promisify } from 'node:util'
import manifest from '../../../../package.json' with { type: 'json' }
import { UsageError } from '../frame/command.js'

/** Where a new project keeps its copy of this package, by the name that `npm pack` gives it. */
export const TARBALL = `vendor/${manifest.name}-${manifest.version}.tgz`

/** Packs the package in `home`. In a clone, npm builds it first. */
export async function pack(home: string, destination: string): Promise<void> {
  await mkdir(destination, { recursive: true })
  // npm needs a shell on Windows, so the user's path stays off the command line.
  const env = { ...process.env, npm_config_pack_destination: destination }
  await promisify(exec)('npm pack --loglevel error', { cwd: home, env }).catch(({ stderr, message }) => {
    throw new UsageError(`npm could not pack ${home} for the project: ${stderr || message}`, 'FAILED')
  })
}

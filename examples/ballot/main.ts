import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { loadProfile } from 'psephos'
import { build, preview } from 'vite'
import { connectAs, type DevNetwork } from '../network.js'
import type contract from './contracts/ballot.js'

export async function main(network: DevNetwork): Promise<void> {
  const [officer, bob] = await Promise.all([connectAs(network, 'officer-2'), connectAs(network, 'bob')])
  await officer.users.setRoles('bob@member-2', ['delegate'])
  const ballot = bob.contract<typeof contract>('ballot')
  const { result: motion } = await ballot.propose({ title: 'Admit Initech as a member', days: 7 })
  await ballot.vote({ motion, choice: 'yes' })
  await Promise.all([officer.close(), bob.close()])

  const { genesisHash, gateways } = await loadProfile(network.profile)
  Object.assign(process.env, { VITE_GENESIS_HASH: genesisHash, VITE_GATEWAYS: gateways.join() })
  const config = {
    root: fileURLToPath(new URL('web', import.meta.url)),
    base: './',
    logLevel: 'warn',
    build: { outDir: join(dirname(network.profile), 'web'), emptyOutDir: true },
    preview: { host: '127.0.0.1', port: 0 },
  } as const
  await build(config)
  const server = await preview(config)
  console.log(`\nBob has put a motion, and voted for member-2. Open ${server.resolvedUrls!.local[0]} to vote.`)
}

import { readdirSync } from 'node:fs'
import { DEFAULT_TIMING, keyOf, type Genesis, type KeyPair } from '@psephos/core'
import { buildGenesis, createFolder, pathsOf } from '@psephos/node'

import { buildContract, type Artifact } from '@psephos/sandbox'
import { profileOf, type Profile } from '@psephos/sdk/profile'
import { USERS } from '../contracts/accounts.js'
import type { Network } from './cluster.js'
import { contractFile, sdk, unattended } from './product.js'

export interface Site {
  dir: string
  httpPort: number
  port: number
  /** Where members and clients reach it: `port`, or the delay relay's. */
  publicPort: number
}

export interface Founded {
  /** The shard's. */
  name: string
  genesis: Genesis
  profile: Profile
  users: KeyPair[]
  auditor: KeyPair
  officers: KeyPair[]
}

export const SECOND_SHARD = 'shard-2'

const addressOf = (port: number): string => `/ip4/127.0.0.1/tcp/${port}`

let artifacts: Promise<Artifact[]> | undefined

function buildContracts(): Promise<Artifact[]> {
  const names = readdirSync(new URL('../contracts', import.meta.url)).map((file) => file.replace(/\.ts$/, ''))
  const deployed = names.filter((name) => name !== 'accounts')
  return Promise.all(deployed.map(async (name) => (await buildContract(contractFile(name))).artifact))
}

/** Makes a node's folder at each site, with every benchmark contract and user in the genesis. A further shard has `main`'s people. */
export async function found(
  sites: Site[],
  { skewMs = 0, quotas = {}, signatureThread = 'off' }: Network,
  main?: Founded,
): Promise<Founded> {
  const name = main ? SECOND_SHARD : 'main'
  const users = main?.users ?? Array.from({ length: USERS }, () => sdk.generateKey())
  const auditor = main?.auditor ?? sdk.generateKey()
  const officers = main?.officers ?? sites.map(() => sdk.generateKey())
  const members = await Promise.all(
    sites.map(async ({ dir, publicPort }, index) => {
      const key = sdk.generateKey()
      await sdk.saveKey(pathsOf(dir).key, key)
      const enrolled = users.map((user, number) => ({ name: `user-${number}`, key: keyOf(user) }))
      return {
        name: `member-${index + 1}`,
        key: keyOf(key),
        addresses: [addressOf(publicPort)],
        users: [
          { name: 'officer', key: keyOf(officers[index]!), roles: ['officer'] },
          ...(index === 0 ? [{ name: 'auditor', key: keyOf(auditor), roles: ['auditor'] }] : []),
          ...enrolled.filter((_, number) => number % sites.length === index),
        ],
      }
    }),
  )
  const { graceMs, aheadMs } = DEFAULT_TIMING
  const timing = { ...DEFAULT_TIMING, graceMs: graceMs + 2 * skewMs, aheadMs: aheadMs + 2 * skewMs }
  const timeMs = Date.now() - skewMs
  const founded = await buildGenesis({
    name: 'bench',
    shard: main && { name, links: [(await unattended()).fullLinkTo(main)] },
    members,
    timing,
    timeMs,
    artifacts: await (artifacts ??= buildContracts()),
  })
  await Promise.all(
    sites.map(({ dir, port, httpPort }) =>
      createFolder(dir, founded, {
        listen: [addressOf(port)],
        httpPort,
        quotas,
        signatureThread,
        explorerSignIn: 'unless-local',
      }),
    ),
  )
  return { name, genesis: founded.genesis, profile: profileOf(founded.genesis), users, auditor, officers }
}

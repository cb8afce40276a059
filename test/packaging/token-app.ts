import { readFileSync } from 'node:fs'
import { afterAll } from '@jest/globals'
import { Project, root } from './project.js'

export const INSTALL = 'npm install --prefer-offline --no-audit --no-fund'
export const SLOW_MS = 240_000

export const client = (from) => `import { connect, loadKey } from '${from}'
import type token from './contracts/token.js'

const ledger = await connect({ profile: '.psephos/profile.json', signer: await loadKey('.psephos/keys/alice.key') })
const coin = ledger.contract<typeof token>('token')
const minted: bigint = (await coin.mint({ to: 'alice@member-1', amount: 5n })).result
console.log('minted', minted)
await ledger.close()

// @ts-expect-error An amount is a bigint.
export const wrong = () => coin.mint({ to: 'alice@member-1', amount: 5 })
`

const projects = []
afterAll(() => Promise.all(projects.map((project) => project.remove())))

/** A folder with the token contract, removed when the test file ends. */
export function createProject() {
  const project = new Project()
  project.write('contracts/token.ts', readFileSync(`${root}examples/token/token.ts`))
  projects.push(project)
  return project
}

import { readdirSync, readFileSync } from 'node:fs'
import { basename } from 'node:path'
import { beforeAll, describe, expect, test } from '@jest/globals'
import { build } from 'esbuild'
import { publint } from 'publint'
import { formatMessage } from 'publint/utils'
import { buildContract } from '@psephos/sandbox'
import { piecesOf } from '../sdk/pieces.js'
import { packedProject } from './packed.js'
import { root } from './project.js'
import { client, SLOW_MS } from './token-app.js'

async function lint(project) {
  const file = readdirSync(project.folder).find((name) => name.endsWith('.tgz'))
  const tarball = new Uint8Array(readFileSync(`${project.folder}/${file}`)).buffer
  const { messages, pkg } = await publint({ pack: { tarball }, level: 'warning' })
  return messages.map((message) => formatMessage(message, pkg))
}

let app
beforeAll(async () => {
  app = await packedProject()
  await app.startDev('psephos dev contracts/token.ts')
}, SLOW_MS)

describe('psephos, from its tarball', () => {
  test('passes publint', async () => expect(await lint(app)).toEqual([]))

  test("commits a call to the folder's own contract", async () => {
    app.write('client.ts', client('psephos'))
    expect(await app.runTypeScript('client.ts')).toContain('minted 5n')
  })

  test('makes a project in which the command works before anything is installed', async () => {
    const build = 'node_modules/.bin/psephos contract build contracts/*.ts'
    expect(await app.run(`psephos init my-app && cd my-app && ${build}`)).toContain('token-rules')
  })

  test('builds the same code as the sources do', async () => {
    const { code } = await buildContract(`${root}examples/token/token.ts`)
    expect(await app.run('psephos query _ledger.contracts --as alice --json')).toContain(code)
  })

  test('runs a test ledger, and has types for every entry point', async () => {
    app.write('client.ts', client('psephos'))
    app.write(
      'unit.ts',
      `import { testLedger } from 'psephos/testing'
      export * as policies from 'psephos/policies'
      import type token from './contracts/token.js'
      const ledger = await testLedger({ contracts: ['contracts/token.ts'] })
      const coin = ledger.as('alice').contract<typeof token>('token')
      console.log('minted', (await coin.mint({ to: 'bob@member-2', amount: 7n })).result)
      await ledger.close()`,
    )
    expect(await app.runTypeScript('unit.ts')).toContain('minted 7n')
    expect(await app.typeCheck(['client.ts', 'unit.ts'])).toBe('')
  })
})

describe('@psephos/sdk, from its tarball', () => {
  let light
  beforeAll(async () => (light = await packedProject('@psephos/sdk')), SLOW_MS)

  test('passes publint, and brings no compiler or database', async () => {
    expect(await lint(light)).toEqual([])
    const installed = readdirSync(`${light.folder}/node_modules`)
    expect(installed.filter((name) => ['psephos', 'esbuild', 'classic-level'].includes(name))).toEqual([])
  })

  test('reads a ledger, with types', async () => {
    light.write(
      'client.ts',
      `import { connect, loadKey } from '@psephos/sdk'
      const dir = ${JSON.stringify(`${app.folder}/.psephos`)}
      const ledger = await connect({ profile: dir + '/profile.json', signer: await loadKey(dir + '/keys/bob.key') })
      console.log('balance', await ledger.contract('token').balance!({ account: 'carol@member-3' }))
      await ledger.close()`,
    )
    expect(await light.runTypeScript('client.ts')).toContain('balance 0n')
    expect(await light.typeCheck(['client.ts'])).toBe('')
  })

  test('bundles for a browser, small and without Node.js', async () => {
    light.write('page.ts', "export { browserSigner, connect } from '@psephos/sdk'")
    const options = { bundle: true, minify: true, write: false, format: 'esm', platform: 'browser' }
    const entryPoints = [`${light.folder}/page.ts`]
    const { outputFiles } = await build({ ...options, entryPoints, splitting: true, outdir: light.folder })
    const pieces = piecesOf(new Map(outputFiles.map(({ path, text }) => [basename(path), text])), 'page.js')
    expect([pieces.p256.filter((text) => text.includes('noble-curves')).length, pieces.sql.length]).toEqual([1, 1])
    // test/sdk gives each of the other pieces a limit of its own.
    expect(Buffer.byteLength([...pieces.first, ...pieces.keyFiles, ...pieces.rest].join(''))).toBeLessThan(185_000)
    const browser = { module: 'preserve', customConditions: ['browser'], types: [] }
    expect(await light.typeCheck(['page.ts'], browser)).toBe('')
  })
})

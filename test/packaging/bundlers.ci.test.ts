import { cpSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { promisify } from 'node:util'
import { beforeAll, expect, test } from '@jest/globals'
import { build } from 'esbuild'
import { packedProject } from './packed.js'
import { createProject, SLOW_MS } from './token-app.js'

// An import would read each of its exports, and the deprecated ones warn.
const webpack = createRequire(import.meta.url)('webpack')

const projects = {}
let network
beforeAll(async () => {
  for (const name of ['psephos', '@psephos/sdk']) projects[name] = await packedProject(name)
  network = JSON.parse((await projects.psephos.serve('psephos dev contracts/token.ts --nodes 1 --json', /\{.*\n/))[0])
}, SLOW_MS)

/** It uses each part that is loaded on first use. */
const program = (from) => `import { connect, loadKey, verifyReceipt } from '${from}'

async function main({ profile, keys, explorer }) {
  const signer = await loadKey(keys + '/alice.key')
  for (const gateway of [undefined, explorer]) {
    const ledger = await connect({ profile, signer, gateway })
    const { id } = await ledger.contract('token').mint({ to: 'alice@member-1', amount: 5n })
    const { calls } = verifyReceipt(await ledger.proof(id), ledger.genesisHash)
    const secret = await ledger.decrypt(await ledger.encrypt(7n, { to: ['alice@member-1'] }))
    const { rows } = await ledger.sql('select count(*) as count from (select 1)')
    console.log(calls[0].args.amount, secret, Number(rows[0].count))
    await ledger.close()
  }
  console.log('addon', process.report.getReport().sharedObjects.some((file) => file.includes('sodium')))
}
main(${JSON.stringify(network)})`
const printed = (hasAddon) => `5n 7n 1\n5n 7n 1\naddon ${hasAddon}\n`

const byEsbuild = (format) => async (entry, folder) => {
  const outfile = `${folder}/main.${format === 'esm' ? 'mjs' : 'cjs'}`
  return (await build({ entryPoints: [entry], bundle: true, platform: 'node', format, outfile })).warnings
}

async function byWebpack(entry, path) {
  const output = { path, filename: '[name].cjs' }
  const { errors, warnings } = (await promisify(webpack)({ entry, output, target: 'node', mode: 'none' })).toJson()
  return [...errors, ...warnings]
}

test.each([
  ['psephos', 'esbuild, as ESM', byEsbuild('esm')],
  ['psephos', 'esbuild, as CommonJS', byEsbuild('cjs')],
  ['@psephos/sdk', 'esbuild, as CommonJS', byEsbuild('cjs')],
  ['psephos', 'webpack', byWebpack],
])('a client of %s that is bundled by %s runs with no node_modules', async (name, _, bundle) => {
  const [source, elsewhere] = [await packedProject(name), createProject()]
  source.write('client.js', program(name))
  expect(await bundle(`${source.folder}/client.js`, `${source.folder}/out`)).toEqual([])
  cpSync(`${source.folder}/out`, elsewhere.folder, { recursive: true })
  await source.run('rm -r node_modules')
  expect(await elsewhere.run('node main.*js')).toBe(printed(false))
})

test.each(['psephos', '@psephos/sdk'])('unbundled, %s has libsodium, and every entry can be required', async (name) => {
  const project = projects[name]
  project.write('client.js', program(name))
  expect(await project.run('node client.js')).toBe(printed(true))

  const { exports } = JSON.parse(readFileSync(`${project.folder}/node_modules/${name}/package.json`, 'utf8'))
  const entries = Object.keys(exports).map((entry) => name + entry.slice(1))
  project.write(
    'all.cjs',
    entries.map((entry) => `console.log(Object.keys(require('${entry}')).length > 0)`).join('\n'),
  )
  expect(await project.run('node --no-warnings all.cjs')).toBe('true\n'.repeat(entries.length))
})

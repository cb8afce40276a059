/** The built `testLedger` under other runners than this repository's. */
import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { root, temporaryFolder } from '../cluster/index.js'

const cwd = temporaryFolder()
afterAll(() => rmSync(cwd, { recursive: true }))

// A copy, as runners treat a linked package as the user's own code.
mkdirSync(join(cwd, 'node_modules/psephos'), { recursive: true })
for (const name of ['dist', 'package.json'])
  cpSync(join(root, name), join(cwd, 'node_modules/psephos', name), { recursive: true })
for (const name of ['classic-level', 'esbuild', 'sodium-native', 'tsx', 'vitest', '@jest', '@swc'])
  symlinkSync(join(root, 'node_modules', name), join(cwd, 'node_modules', name))

const jest = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '@swc/jest' },
  moduleNameMapper: { '^(\\./.*)\\.js$': '$1' },
}
writeFileSync(join(cwd, 'package.json'), JSON.stringify({ type: 'module', jest }))
writeFileSync(
  join(cwd, 'dice.ts'),
  `import { contract, query } from 'psephos/contract'

interface Unused {
  sides: number
}

const dice = contract({
  name: 'dice',
  queries: {
    roll: query({}, (): number => Math.random()),
    never: query({}, () => 0),
  },
})

export default dice
`,
)

function run(runner, args, env) {
  const file = `${runner.replace(/\W/g, '')}.test.ts`
  writeFileSync(
    join(cwd, file),
    `import { test } from '${runner}'
import { testLedger } from 'psephos/testing'
import dice from './dice.js'

test('roll', async () => {
  const ledger = await testLedger({ contracts: [dice], members: 1 })
  console.log('rolled:', await ledger.as('alice').contract('dice').roll().then((n) => typeof n, ({ message }) => message))
}, ${runner === 'node:test' ? '' : '100_000'})
`,
  )
  const { status, stdout, stderr } = spawnSync(process.execPath, [...args, file], {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    encoding: 'utf8',
  })
  expect({ status, stderr }).toMatchObject({ status: 0 })
  return stdout + stderr
}

const JEST = ['--experimental-vm-modules', join(root, 'node_modules/jest/bin/jest.js'), '--coverage']

test.each([
  ['vitest', ['node_modules/vitest/vitest.mjs', 'run']],
  ['node:test', ['--import', 'tsx', '--test']],
  ['@jest/globals', JEST],
])('with %s, an imported contract runs in the sandbox', (runner, args) => {
  const output = run(runner, args)
  expect(output).toMatch(/rolled: .*Math\.random\(\) would differ.*dice\.ts:10/)
  expect(output).not.toContain('outside the sandbox')
})

test('with the sandbox off, coverage names the line that did not run', () => {
  const output = run('@jest/globals', JEST, { PSEPHOS_SANDBOX: 'off' })
  expect(output).toContain('rolled: number')
  expect(output).toMatch(/dice\.ts .*\| 11 *\n/)
})

import { execFileSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { bundle, rebuild } from '../src/build/index.js'

const dir = mkdtempSync(join(tmpdir(), 'psephos-'))
afterAll(() => rmSync(dir, { recursive: true }))

const FILES = {
  'app/main.ts': `import { contract, query } from 'psephos/contract'
import fees from './fees.js'
import { rate } from '../shared'
import table from './data/table.json'
export default contract({ name: 'app', methods: {}, queries: { fee: query({}, () => fees * rate + table.base) } })`,
  'app/fees.ts': 'export default 3',
  'app/data/table.json': '{ "base": 4 }',
  'shared/index.ts': 'export const rate: number = 2',
}
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(join(dir, name)), { recursive: true })
  writeFileSync(join(dir, name), text)
}
const { code, sources } = await bundle(join(dir, 'app/main.ts'))

test('the sources that a build attaches give its code again', async () => {
  expect(await rebuild({ code, sources })).toEqual({ holds: true, entry: 'main.ts' })
})

test.each([
  ['one file is changed', { 'fees.ts': 'export default 4' }, 'does not build to this code'],
  ['a decoy is added', { 'decoy.ts': 'export const a = 1' }, 'decoy.ts is no part of this code'],
  ['a package is imported', { 'fees.ts': "export { default } from 'leven'" }, '"leven", which is not attached'],
  [
    'a file on this disk is imported',
    { 'fees.ts': `export { default } from '${join(dir, 'app/fees.ts')}'` },
    'is not attached',
  ],
])('it does not hold if %s', async (_, changed, problem) => {
  const rebuilt = await rebuild({ code, sources: { ...sources, ...changed } })
  expect(rebuilt).toEqual({ holds: false, problem: expect.stringContaining(problem) })
})

// esbuild's errors quote what they stumble on.
writeFileSync(join(dir, 'app/private.js'), 'some private words')
const up = `./${relative('.', dir)}`

test.each(
  ['app', 'absent'].flatMap((folder) => [
    `export default (name) => import(\`${up}/${folder}/\${name}\`)`,
    `export default (name) => require('${up}/${folder}/' + name)`,
    `module.exports = (name) => module['require']('${up}/${folder}/' + name)`,
  ]),
)('a computed import says nothing of this disk (%#)', async (text) => {
  expect(await rebuild({ code, sources: { ...sources, 'fees.ts': text } })).toEqual({
    holds: false,
    problem: 'The attached source cannot be checked against this code: it computes the name of a file that it imports.',
  })
})

test('a source map that a file names is not opened', async () => {
  // Whoever opens it waits for ever.
  const pipe = join(dir, 'fees.map')
  execFileSync('mkfifo', [pipe])
  const fees = `${sources['fees.ts']}\n//# sourceMappingURL=file://${pipe}`
  expect(await rebuild({ code, sources: { ...sources, 'fees.ts': fees } })).toHaveProperty('holds')
})

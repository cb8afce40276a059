import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { afterAll, expect, test } from '@jest/globals'
import { BuildError, bundle, locate } from '../src/build/index.js'
import { createEngine } from '../src/engine/index.js'

const root = mkdtempSync(path.join(tmpdir(), 'psephos-bundle-'))
afterAll(() => rmSync(root, { recursive: true }))

function project(files, name = 'p') {
  const folder = mkdtempSync(path.join(root, name))
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, file)), { recursive: true })
    writeFileSync(path.join(folder, file), text)
  }
  return path.join(folder, Object.keys(files)[0])
}

const FILES = {
  'index.ts': `import { contract, query } from 'psephos/contract'
import { greet } from './lib/greet.js'

export default contract({ name: 'hello', state: {}, methods: {}, queries: { hi: query({}, () => greet()) } })
`,
  'lib/greet.ts': `import shout from 'shout'
export const greet = (): string => shout(\`one
two 漢\`)
`,
  'node_modules/shout/package.json': '{}',
  'node_modules/shout/index.js': 'module.exports = (text) => text.toUpperCase()\n',
}

test('bundles a contract with its own files and npm imports, and the result loads', async () => {
  const { code, sources } = await bundle(project(FILES))
  expect(sources).toEqual({ 'index.ts': FILES['index.ts'], 'lib/greet.ts': FILES['lib/greet.ts'] })
  expect(code).toContain('toUpperCase')
  expect((await createEngine()).load(code).sizeBytes).toBeGreaterThan(0)
})

test('gives the same bytes in another folder, with CRLF and a BOM, beside any tsconfig.json or package.json', async () => {
  const saved = Object.entries(FILES).map(([file, text]) => [file, `\ufeff${text.replaceAll('\n', '\r\n')}`])
  const other = {
    ...Object.fromEntries(saved),
    'package.json': '{"type":"module","sideEffects":false}',
    'tsconfig.json': '{"compilerOptions":{"paths":{"shout":["./nowhere.js"]},"useDefineForClassFields":false}}',
  }
  expect(await bundle(project(other, 'another name %é'))).toEqual(await bundle(project(FILES)))
})

test.each([
  ['a syntax error', 'const a = 1\nconst = 2', /a\.ts:2:7: Expected identifier/],
  ['a Node.js import', "\nimport fs from 'node:fs'\nexport default fs", /a\.ts:2:16: "node:fs" is a part of Node/],
  ['a missing package', "import x from 'absent'\nexport default x", /a\.ts:1:15: cannot find the package "absent"/],
  ['a missing file', "import x from './b.js'\nexport default x", /a\.ts:1:15: cannot find the file "\.\/b\.js"/],
  ['an unknown name', "import { tabel } from 'psephos/contract'\nexport default tabel", /a\.ts:1:10: .*"tabel"/],
  ['the SDK', "import { connect } from 'psephos'\nexport default connect", /a\.ts:1:25: "psephos" is for applications/],
  ['an await', 'export default await 1', /a\.ts:1:16: contract code is synchronous/],
  ['no default export', 'export const a = 1', /a\.ts:1: no default export/],
  ['an empty file', '', /a\.ts:1: no default export/],
  ['UTF-16 text', Buffer.from('\ufeffexport default 1', 'utf16le'), /a\.ts: the file is not UTF-8/],
  ['too much code', `export default '${'a'.repeat(3e6)}'`, /a\.ts: the bundle has \d+ bytes, over the limit/],
])('names the place of %s in one line', async (_, text, message) => {
  const error = await bundle(project({ 'a.ts': text })).catch((error) => error)
  expect(error).toBeInstanceOf(BuildError)
  expect(error.message).toMatch(message)
  expect(error.message).not.toContain('\n')
})

test('names a file that does not exist', async () => {
  await expect(bundle('absent.ts')).rejects.toThrow('absent.ts: no such file')
})

test("maps a stack to the author's frames, past frames in libraries", async () => {
  const { code, map } = await bundle(
    project({
      'a.ts': "import { run } from '../shared/my b%é.js'\nexport default run()",
      '../shared/my b%é.ts': "import boom from 'boom'\n\nexport function run(): string {\n  return boom('漢') + 1\n}",
      '../node_modules/boom/index.js': 'export default (text) => { throw new Error(text) }',
    }),
  )
  const engine = await createEngine()
  const { failure } = await (async () => engine.load(code))().catch((error) => error)
  expect(failure.error.message).toBe('漢')
  expect(locate(failure.error.stack, map)).toMatchObject([
    { file: '../shared/my b%é.ts', line: 4 },
    { file: 'a.ts', line: 2 },
  ])
  expect(locate('at nowhere', map)).toEqual([])
  expect(locate(failure.error.stack, '{"not":"a map"')).toEqual([])
})

import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { psephos, startCluster, temporaryFolder } from '../cluster/index.js'

const cwd = temporaryFolder()
const save = (file, text) => writeFileSync(join(cwd, file), text)
const notes = (top, more = '') => `import { contract, method, t } from 'psephos/contract'
${top}
console.log('loaded')
function check(text: string) {
  if (text === 'bad') throw new Error('no good')
}
export default contract({ name: 'notes', init: () => console.log('begun'), methods: {
  add: method({ text: t.string() }, (ctx, { text }) => {
    console.log('adding', text)
    check(text)
    ${more}
  }),
} })`

let cluster
const add = (text) => psephos(['call', 'notes.add', JSON.stringify({ text }), '--as', 'alice'], { cwd })

beforeAll(async () => {
  save('notes.ts', notes(''))
  save('words.json', '["spam"]')
  save(
    'voter.ts',
    `import { readFileSync } from 'node:fs'
import { approve, defineVoter, reject } from 'psephos/contract'
const words: string[] = JSON.parse(readFileSync(new URL('words.json', import.meta.url), 'utf8'))
export default defineVoter({ governs: ['notes'], timeoutMs: 20_000, check: (tx) => (words.includes(tx.args.text) ? reject('listed') : approve()) })`,
  )
  cluster = await startCluster({
    files: ['notes.ts'],
    args: ['--nodes', '3', '--voter', 'member-2=voter.ts', '--voter', 'member-3=voter.ts'],
    cwd,
  })
})
afterAll(async () => {
  await cluster?.dev.stop()
  rmSync(cwd, { recursive: true })
})

test('what a contract prints is shown once, and its error has a stack', async () => {
  await add('one\u001b')
  expect((await add('bad')).stderr).toMatch(
    /no good \(notes\.ts:5\) \(transaction \w{64}\)\n +at notes \(notes\.ts:5:\d+\)\n +at notes \(notes\.ts:10:/,
  )
  await add('two')
  await cluster.dev.printed(/adding two/)
  expect(cluster.dev.stderr.match(/(?<=^\[notes\] ).*/gm)).toEqual([
    'loaded',
    'begun',
    'adding one\\u001b',
    'adding bad',
    'adding two',
  ])
})

test('a voter in TypeScript votes for each member that has it', async () => {
  expect((await add('spam')).stderr).toMatch(/voted against it .*member-[23]: listed/)
})

test('an import that is written after it is named, and mended after that, is deployed', async () => {
  save('notes.ts', notes("import { answer } from './later.js'", 'return answer'))
  await cluster.dev.printed(/Not deployed: .*cannot find the file/)
  save('later.ts', 'export const answer = = 42')
  await cluster.dev.printed(/Not deployed: later\.ts:1/)
  save('later.ts', 'export const answer = 42')
  await cluster.dev.printed(/Deployed notes/)
  expect((await add('three')).stdout).toMatch(/result +42/)
})

test.each([
  ['voter.ts', 'member-2=voter.ts'],
  ['acme=voter.ts', 'no member is named acme'],
  ['member-1=absent.ts', 'absent.ts: no such file'],
])('--voter %s is refused', async (voter, message) => {
  expect((await psephos(['dev', '--dir', 'other', '--voter', voter], { cwd })).stderr).toContain(message)
})

import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { psephos, psephosJson, root, Running, startCluster, temporaryFolder, until } from '../cluster/index.js'

const cwd = temporaryFolder()
let cluster
beforeAll(async () => {
  cluster = await startCluster({
    files: [join(root, 'test/network/contracts/entries.ts')],
    args: ['--nodes', '3'],
    cwd,
  })
})
afterAll(async () => {
  await cluster?.dev.stop()
  rmSync(cwd, { recursive: true })
})

const textOf = (file) => readFileSync(join(cwd, file), 'utf8')
const save = (file, rows) => writeFileSync(join(cwd, file), ['name,amount', ...rows].join('\n'))
const argumentsFor = (file, ...more) => ['import', 'entries.add', file, '--as', 'alice', '--json', ...more]
const tally = (prefix) => psephosJson(['query', 'entries.tally', JSON.stringify({ prefix })], { cwd })
async function run(...given) {
  const { code, stdout } = await psephos(argumentsFor(...given), { cwd })
  return { code, ...JSON.parse(stdout) }
}

test('one wrong row keeps all from being sent', async () => {
  save('a.csv', ['a1,1', 'a2,"1,234"', 'a3,x'])
  expect((await run('a.csv')).error).toMatchObject({ problems: [{ line: 3 }, { line: 4 }] })
  expect(await tally('a')).toEqual({})
})

test('after a kill, and with no progress file, each row is in once', async () => {
  save(
    'b.csv',
    Array.from({ length: 600 }, (_, at) => `b${at},1`),
  )
  const first = new Running(argumentsFor('b.csv', '--in-order'), { cwd })
  await until(
    'some rows are in',
    () => existsSync(join(cwd, 'b.csv.progress')) && /"done":\["/.test(textOf('b.csv.progress')),
  )
  await first.stop('SIGKILL')
  const { imported, earlier, code } = await run('b.csv')
  expect([imported + earlier, earlier > 0, code]).toEqual([600, true, 0])
  rmSync(join(cwd, 'b.csv.progress'))
  expect(await run('b.csv')).toMatchObject({ imported: 0, earlier: 600 })
  expect(await tally('b')).toEqual({ 1: 600 })
})

test('a file that has changed is imported only as its user says', async () => {
  save('c.csv', ['c1,1', 'c2,1', 'c2,1'])
  await run('c.csv')
  save('c.csv', ['c0,1', 'c1,1', 'c2,1', 'c2,1'])
  const [, same, fresh] = /--id (\w+);.*--id (\w+)/.exec((await run('c.csv')).error.message)
  expect(await run('c.csv', '--id', same)).toMatchObject({ imported: 1, earlier: 3 })
  expect(await run('c.csv', '--id', fresh)).toMatchObject({ imported: 4 })
  expect(await tally('c')).toEqual({ 2: 2, 4: 1 })
})

test('failed rows can be mended or tried again, in any order, and go in once', async () => {
  save('d.csv', ['=d1,-1', '=d2,-2', '=d3,3'])
  expect(await run('d.csv')).toMatchObject({ code: 1, imported: 1, failed: 2, failedFile: 'd.failed.csv' })
  expect(textOf('d.failed.csv')).toMatch(/"'=d1","'-1","CONTRACT_FAILED: entries: NOT_OPEN/)
  expect(await run('d.failed.csv')).toMatchObject({ failed: 2, failedFile: 'd.failed-2.csv' })

  await psephosJson(['call', 'entries.open', '{"name":"=d1"}', '--as', 'bob'], { cwd })
  writeFileSync(join(cwd, 'd.failed.csv'), textOf('d.failed.csv').replace("'-2", '2'))
  expect(await run('d.failed.csv')).toMatchObject({ code: 0, imported: 2 })
  expect(await run('d.failed-2.csv')).toMatchObject({ imported: 0, earlier: 1, failed: 1 })
  expect(await run('d.csv')).toMatchObject({ imported: 0 })
  expect(await tally('=d')).toEqual({ 1: 3 })
})

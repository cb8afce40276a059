/** SQL as people meet it: on the command line, over HTTP, in the explorer, and in an application's own bundle. */
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { build } from 'esbuild'
import { launchChromium } from '../browser/chromium.js'
import { root, Running, sharedHead, startCluster } from '../cluster/index.js'
import { openTab } from '../explorer/browser.js'

const BIG = 10n ** 30n
const NOTES = [
  ['=1+1', -BIG],
  ['<img src=x>\u001b[2J', BIG + 1n],
]
const TOTAL = 'select sum(value) total from pad.notes where value > 0'
let cluster

beforeAll(async () => {
  process.env.PSEPHOS_EXPLORER_SIGN_IN = 'always'
  const files = ['pad.ts', 'pad-rules.ts'].map((file) => join(root, 'test/sql/contracts', file))
  cluster = await startCluster({ files, args: ['--nodes', '1'] })
  const alice = await cluster.connect('alice')
  await alice.transaction((tx) => tx.sql('insert into pad.notes values (?, ?), (?, ?)', NOTES.flat()))
  await sharedHead(cluster.nodes)
})
afterAll(() => cluster?.close())

test('psephos sql prints a table, safe CSV, JSON and a plan', async () => {
  const all = 'select * from pad.notes order by value'
  const [table, csv, json, plan, refused] = await Promise.all([
    cluster.run('sql', all),
    cluster.run('sql', all, '--csv'),
    cluster.json('sql', 'select value from pad.notes where value = ?', `["${BIG + 1n}"]`),
    cluster.run('sql', "select * from pad.notes where key = 'a'", '--explain'),
    cluster.run('sql', 'select * from pad.vault', '--as', 'bob'),
  ])
  expect(table.stdout).toMatch(
    new RegExp(`^key +value\n=1\\+1 +${-BIG}\n<img src=x>\\\\u001b\\[2J +${BIG + 1n}\n\\(2 rows\\)\n$`),
  )
  expect(csv.stdout).toContain(`key,value\r\n'=1+1,${-BIG}\r\n`)
  expect(json).toEqual({ columns: ['value'], rows: [{ value: `${BIG + 1n}` }] })
  expect(plan.stdout).toContain('look up pad.notes where key = ?')
  expect(refused.stderr).toContain('may not read')
})

test('psephos serve answers /v1/sql', async () => {
  const server = new Running(['serve', '--as', 'bob', '--port', '0', '--json'], { cwd: cluster.cwd })
  try {
    const { url, token } = JSON.parse((await server.printed(/^\{"ready".*\n/))[0])
    const ask = async (body) =>
      (
        await fetch(`${url}/v1/sql`, {
          method: 'POST',
          headers: { authorization: `Bearer ${token}` },
          body: JSON.stringify(body),
        })
      ).json()
    expect(await ask({ sql: `${TOTAL} and value > ?`, parameters: [`${BIG}`] })).toEqual({
      columns: ['total'],
      rows: [{ total: `${BIG + 1n}` }],
    })
    expect(await ask({ sql: 'select * from pad.vault' })).toMatchObject({ status: 403, code: 'UNAUTHORIZED' })
    expect(await ask({ sql: 'delete from pad.notes' })).toMatchObject({ status: 400, code: 'INVALID_ARGUMENT' })
  } finally {
    await server.stop()
  }
})

test('a bundled client needs no file beside it, and loads SQLite only when it first uses SQL', async () => {
  const contents = `
    import { connect, loadKey } from ${JSON.stringify(join(root, 'dist/index.js'))}
    async function main() {
      const compile = WebAssembly.compile
      let compiled = 0
      WebAssembly.compile = (bytes) => ((compiled += bytes.byteLength > 1e6), compile(bytes))
      const ledger = await connect({ profile: process.argv[2], signer: await loadKey(process.argv[3]) })
      await ledger.transaction((tx) => tx.table('pad', 'notes').get('a'))
      console.log(compiled, (await ledger.sql('${TOTAL}')).rows[0].total, compiled)
      await ledger.close()
    }
    main()`
  const outfile = join(cluster.cwd, 'bundle.cjs')
  await build({ stdin: { contents, resolveDir: root }, outfile, bundle: true, platform: 'node', logLevel: 'error' })
  const printed = execFileSync(process.execPath, [outfile, cluster.ready.profile, cluster.keyPath('bob')], {
    encoding: 'utf8',
  })
  expect(printed).toBe(`0 ${BIG + 1n}n 1\n`)
})

test("the explorer's console obeys its user's read rules, has a link for each query, and exports", async () => {
  const browser = await launchChromium()
  try {
    const tab = await openTab(browser, cluster.nodes[0].http)
    const { page } = tab
    const run = async (text) => (await page.getByLabel('Statement').fill(text), tab.press('Run'))
    await page.getByLabel('Key file').setInputFiles(cluster.keyPath('bob'))
    await tab.press('Sign in')
    await page.getByRole('link', { name: 'SQL', exact: true }).click()
    await tab.press('pad.notes')
    await tab.shows('2 rows', '<img src=x>')
    await tab.isSound()
    const [download] = await Promise.all([page.waitForEvent('download'), tab.press('CSV')])
    expect(readFileSync(await download.path(), 'utf8')).toContain(`'=1+1,${-BIG}\r\n`)
    await run('select * from pad.vault')
    await tab.shows('may not read that from pad.vault')
    await run("select (count(*) + 40) || ' & 100%' n from pad.notes")
    await tab.shows('1 row', 'After block')
    await page.reload()
    await tab.shows('42 & 100%')
  } finally {
    await browser.close()
  }
})

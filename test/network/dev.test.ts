import { spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test } from '@jest/globals'
import { portOf, psephos, root, Running, startCluster, temporaryFolder, until } from '../cluster/index.js'
import { needs } from '../jest/needs.js'
import { TALLY } from './support.js'

let cwd
const cleanUps = []
beforeEach(() => (cwd = temporaryFolder()))
afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0)) await cleanUp()
  rmSync(cwd, { recursive: true })
})

const source = readFileSync(TALLY, 'utf8')
const save = (text) => writeFileSync(join(cwd, 'tally.ts'), text)
const addingBy = (step) => source.replace('?? 0) + 1', `?? 0) + ${step}`)
const increment = async (cluster) =>
  (await cluster.json('call', 'tally.increment', '{"key":"a"}', '--as', 'bob')).result
const isServing = ({ http }) => fetch(`${http}/healthz`).then(Boolean, () => false)

async function start(...args) {
  const cluster = await startCluster({ files: ['tally.ts'], args, cwd })
  cleanUps.push(() => cluster.dev.stop())
  return cluster
}

async function occupy(port) {
  const server = createServer().listen(port, '127.0.0.1')
  await once(server, 'listening')
  cleanUps.push(() => server.close())
  return server.address().port
}

async function refusal(...args) {
  const { code, stderr } = await psephos(args, { cwd })
  expect(code).not.toBe(0)
  expect(stderr).toMatch(/^error: .*\n$/)
  return stderr
}

/** An orphan that has exited may stay a zombie until it is reaped. */
const isRunning = (pid) =>
  /^[^Z\s]/.test(
    spawnSync('ps', ['-o', 'stat=', '-p', `${pid}`])
      .stdout.toString()
      .trim(),
  )

needs('procps').test('it keeps its data, deploys what is saved, and leaves no process behind', async () => {
  save(source)
  const first = await start('--nodes', '3')
  expect(await increment(first)).toBe(1)

  expect(await refusal('dev')).toContain('already running')
  expect(await refusal('node', 'start', '--dir', first.nodes[0].dir)).toContain('another process has')

  save('export default {')
  await first.dev.printed(/Not deployed: tally\.ts:\d+/)
  save(addingBy(10))
  await first.dev.printed(/Deployed tally/)
  expect(await increment(first)).toBe(11)

  await first.dev.stop('SIGKILL')
  await until('every node has ended', async () => !(await Promise.all(first.nodes.map(isServing))).includes(true))

  // A node closes its HTTP server first, and its peer port and its database after it.
  const peerPort = portOf(first.profile.members[0].addresses[0])
  await until('every node has exited', () => !first.nodes.some(({ pid }) => isRunning(pid)))
  const busy = await occupy(peerPort)
  expect(await refusal('node', 'start', '--dir', first.nodes[0].dir)).toContain(`${busy} is in use`)
  expect(await refusal('dev', '--nodes', '7')).toContain('a network of 3 nodes')
  save(addingBy(100))
  const second = await start()
  expect(second.profile.genesisHash).toBe(first.profile.genesisHash)
  expect(await increment(second)).toBe(111)

  await second.nodes[2].kill()
  await second.dev.printed(/member-3 has ended/)
  second.nodes[1].signal('SIGSTOP')
  expect(await second.dev.stop('SIGINT')).toBe(0)
  expect(await Promise.all(second.nodes.map(isServing))).not.toContain(true)
})

test('a network of one node works', async () => {
  save(source)
  expect(await increment(await start('--nodes', '1'))).toBe(1)
})

test('each mistake gets one line that says what to do', async () => {
  save(source.replace('let calls = 0', 'let calls = = 0'))
  expect(await refusal('dev', 'tally.ts')).toMatch(/tally\.ts:3:\d+: /)
  expect(await refusal('dev', 'missing.ts')).toContain('missing.ts: no such file')
  expect(existsSync(join(cwd, '.psephos'))).toBe(false)
  expect(await refusal('query', 'tally.count', '{}')).toContain('psephos dev')
  const port = await occupy(0)
  expect(await refusal('dev', '--port', `${port}`)).toMatch(`port ${port} is in use`)
  expect(await refusal('dev', '--nodes', 'six')).toContain('a whole number from 1 to')
  expect(await refusal('node', 'start', '--dir', 'nowhere')).toContain('psephos node init')
})

test('npm start shows three verdicts and one link, and runs until Ctrl-C', async () => {
  const start = new Running([], { script: join(root, 'scripts/start.js'), cwd })
  cleanUps.push(() => start.stop())
  const [, link] = await start.printed(/Explore it at (\S+)\n/)
  expect(start.stdout.match(/http:/g)).toHaveLength(1)
  expect(start.stdout).toMatch(/committed, leaving her 95.*committed, leaving her 90.*POLICY_REJECTED, leaving her 90/s)
  expect(start.stdout).toMatch(/member-\d +abort: recipient is on our block list/)
  expect((await fetch(link)).headers.get('content-type')).toContain('text/html')
  expect(await start.stop('SIGINT')).toBe(0)
  expect(await isServing({ http: link })).toBe(false)
})

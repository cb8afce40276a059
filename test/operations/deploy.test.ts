/** Runs the containers' own commands, with a temporary folder for the container's root. */
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import { load, loadAll } from 'js-yaml'
import { GATEWAY_LIMITS } from '../../packages/node/src/gateway/limits.js'
import { psephosJson, root, Running, startCluster, temporaryFolder, TOKEN } from '../cluster/index.js'

const read = (file) => readFileSync(join(root, file), 'utf8')
const dockerfile = read('examples/deploy/Dockerfile')
const [pod] = loadAll(read('examples/deploy/statefulset.yaml')).map(({ spec }) => spec.template?.spec)
const compose = load(read('examples/deploy/compose.yaml')).services.node
const imageCommand = JSON.parse(/^CMD (.*)/m.exec(dockerfile)[1])

const container = temporaryFolder()
const inside = (text) => text.replace(/(?<![\w$}*])\/(data|secret|voters)\b/g, `${container}/$1`)
const folder = inside(imageCommand.at(-1))
const mountOf = (secretName) => {
  const { name } = pod.volumes.find(({ secret }) => secret.secretName === secretName)
  return inside(pod.initContainers[0].volumeMounts.find((mount) => mount.name === name).mountPath)
}
let cluster, running

/** As `kubectl create secret --from-file=<folder>` and the kubelet do: its files alone, behind links, of mode 440. */
function mountSecret(name, from) {
  const mount = mountOf(name)
  rmSync(mount, { recursive: true, force: true })
  mkdirSync(join(mount, '..data'), { recursive: true })
  for (const file of readdirSync(from, { withFileTypes: true }).filter((entry) => entry.isFile())) {
    writeFileSync(join(mount, '..data', file.name), readFileSync(join(from, file.name)), { mode: 0o440 })
    symlinkSync(join('..data', file.name), join(mount, file.name))
  }
}

function initialise() {
  // What an fsGroup does to a volume.
  execFileSync('chmod', ['-R', 'g+rw', inside('/data')])
  const [program, ...args] = pod.initContainers[0].command
  execFileSync(program, args.map(inside))
}

async function restartPod() {
  await running?.stop()
  initialise()
  running = new Running(imageCommand.map(inside))
  await running.printed(/"msg":"ready"/)
}

beforeAll(async () => {
  cluster = await startCluster({ files: TOKEN, args: ['--nodes', '1'] })
  const [{ dir }] = cluster.nodes
  await cluster.json('settings', 'set', 'token-rules', '{"blocked":["carol@member-1"]}', '--dir', dir)
  await cluster.dev.stop()
  mkdirSync(join(dir, 'voters'))
  writeFileSync(
    join(dir, 'voters/limit.mjs'),
    `import { approve, defineVoter, reject } from 'psephos/contract'
     export default defineVoter({
       governs: ['token'], timeoutMs: 30_000, check: (tx) => (tx.args.amount === 13n ? reject('unlucky') : approve()) })`,
  )
  const config = JSON.parse(readFileSync(join(dir, 'config.json'), 'utf8'))
  writeFileSync(join(dir, 'config.json'), JSON.stringify({ ...config, voters: ['voters/limit.mjs'] }))

  const [, globalModules, link] = /ln -s (\S+) (\S+)/.exec(dockerfile)
  mkdirSync(join(container, globalModules), { recursive: true })
  symlinkSync(root, join(container, globalModules, 'psephos'))
  symlinkSync(join(container, globalModules), join(container, link))
  mkdirSync(inside('/data'))
  mountSecret('psephos-node', dir)
  mountSecret('psephos-voters', join(dir, 'voters'))
})
afterAll(async () => {
  await running?.stop()
  await cluster?.close()
  rmSync(container, { recursive: true })
})

test("a pod votes by its member's settings and voters, and keeps them across a restart", async () => {
  await restartPod()
  const coin = (await cluster.connect('officer-1')).contract('token')
  await coin.mint({ to: 'officer-1@member-1', amount: 100n })
  const objection = (to, amount) => coin.transfer({ to, amount }).catch(({ reasons }) => reasons['member-1'])
  expect(await objection('carol@member-1', 1n)).toContain('block list')
  expect(existsSync(join(folder, 'profile.json'))).toBe(true)

  await psephosJson(['settings', 'set', 'token-rules', '{"blocked":["bob@member-1"]}', '--dir', folder])
  await restartPod()
  expect(await objection('bob@member-1', 1n)).toContain('block list')
  expect(await objection('carol@member-1', 13n)).toBe('unlucky')
  await running.stop()
})

test('a file follows its secret when that changes, and is otherwise as the node left it', () => {
  const source = join(container, 'source')
  cpSync(mountOf('psephos-node'), source, { recursive: true, dereference: true })
  const publish = (file, text) => {
    rmSync(join(source, file), { force: true })
    writeFileSync(join(source, file), text)
    mountSecret('psephos-node', source)
  }
  const after = (file) => (initialise(), existsSync(join(folder, file)) && readFileSync(join(folder, file), 'utf8'))

  publish('lost-state.json', 'joined')
  expect(after('lost-state.json')).toBe('joined')
  expect(after('lost-state.json')).toBe('joined')
  rmSync(join(folder, 'lost-state.json'))
  expect(after('lost-state.json')).toBe(false)
  writeFileSync(join(folder, 'lost-state.json'), 'restored')
  expect(after('lost-state.json')).toBe('restored')

  writeFileSync(join(folder, 'profile.json'), 'a later epoch')
  publish('config.json', 'changed')
  expect([after('profile.json'), after('config.json')]).toEqual(['a later epoch', 'changed'])
})

test("each container has the node's whole folder on its volume", () => {
  const volume = dirname(imageCommand.at(-1))
  const onClaim = { name: 'data', mountPath: volume }
  for (const { volumeMounts } of [...pod.initContainers, ...pod.containers])
    expect(volumeMounts).toContainEqual(onClaim)
  expect(compose.volumes).toEqual([`data:${volume}`])
  expect(dockerfile).toContain(`\nVOLUME ${volume}\n`)
})

test('the file limits cover every connection that docs/limits.md allows, and the database', () => {
  const stated = (name) =>
    Number(new RegExp(`^\\| ${name} +\\| ([\\d,]+)`, 'm').exec(read('docs/limits.md'))[1].replace(',', ''))
  const [inbound, databaseFiles] = [stated('inbound libp2p connections') + stated('HTTP connections'), 1000]
  const needed = inbound + (GATEWAY_LIMITS.sessions + 1) * LIMITS.members + databaseFiles
  expect(Number(/^LimitNOFILE=(\d+)$/m.exec(read('examples/deploy/psephos.service'))[1])).toBeGreaterThan(needed)
  expect(compose.ulimits.nofile).toBeGreaterThan(needed)
})

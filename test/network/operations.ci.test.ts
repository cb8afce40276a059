import {
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { get } from 'node:https'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { connect, loadKey } from 'psephos'
import { diskMeasuredAt } from '../cluster/disk.js'
import { ClusterNode, root, sharedHead, temporaryFolder, until } from '../cluster/index.js'
import { excerptOf } from '../docs/samples.js'
import { needs } from '../jest/needs.js'
import { createMachines, exchange, STEPS } from './guide.js'
import { TALLY } from './support.js'

// The tests follow docs/operations.md in order, each on the network that the one before it left.
const parent = temporaryFolder()
let machines, newcomer, nodes, ledger, tally, observer

beforeAll(async () => {
  machines = await createMachines(parent, ['acme', 'globex', 'hooli', 'initech', 'umbrella', 'wayne', 'zenith'])
  newcomer = machines.pop()
  nodes = machines.map(({ node }) => node)
})
afterAll(async () => {
  await ledger?.close()
  await Promise.all([...nodes, observer, newcomer.node].map((node) => node?.kill()))
  rmSync(parent, { recursive: true })
})

const everyone = (step) => Promise.all(machines.map((machine) => machine.follow(step)))
const complaint = (running) =>
  running.then(
    () => 'it succeeded',
    ({ stderr }) => stderr,
  )
const increment = async (key) => (await tally.increment({ key })).result
const votesAgain = (node) =>
  until(`${node.member} votes`, () => increment('probe').then(async () => (await node.status()).counters.commitVotes))

test('six members found a network, and only public files travel', async () => {
  const [acme] = machines
  await everyone('enrol')
  exchange(machines, '.member.json')
  mkdirSync(join(acme.cwd, 'contracts'))
  copyFileSync(TALLY, join(acme.cwd, 'contracts/token.ts'))
  await acme.follow('build')
  exchange(machines, 'genesis.json')
  await everyone('sign')
  expect(await complaint(acme.follow('init'))).toContain('give the signatures of globex, hooli')
  exchange(machines, '.signature.json')
  await everyone('init')
  expect(STEPS.start).toBe('psephos node start --dir node\n')
  await Promise.all(machines.map((machine) => machine.start()))
  // `doctor` judges the speed of the disk and the clock, which a busy machine may fail.
  expect(await acme.shell(`set +e\n${STEPS.check}`)).toMatch(/state +ready.*ok +wayne +reachable.*ann@acme/s)

  const signer = await loadKey(join(acme.cwd, 'officer.key'))
  ledger = await connect({ profile: join(acme.node.dir, 'profile.json'), signer })
  tally = ledger.contract('tally')
  expect(await increment('first')).toBe(1)
})

test('the commands in the guides to audits and retention work as they are written', async () => {
  const follow = (page, step) =>
    machines[0].shell(excerptOf(readFileSync(join(root, 'docs', page), 'utf8'), step), {
      GENESIS_HASH: ledger.genesisHash,
    })
  const head = await sharedHead(nodes)
  expect(await follow('audit.md', 'audit')).toContain(head)
  await follow('retention.md', 'prune')
  await follow('retention.md', 'share')
  expect(readdirSync(machines[0].cwd)).toEqual(expect.arrayContaining(['2026.jsonl', 'agreed.backup']))
})

test('every node restarts in turn, and no call fails', async () => {
  let isRolling = true
  let count = 0
  const traffic = (async () => {
    while (isRolling) expect(await increment('rolling')).toBe(++count)
  })()
  traffic.catch(() => {})
  for (const machine of machines) {
    await machine.follow('wait')
    expect(await machine.node.stop()).toBe(0)
    await machine.start()
  }
  isRolling = false
  await traffic
  expect(count).toBeGreaterThan(6)
})

test('a backup of a running node restores, unless a byte of it has changed', async () => {
  const [acme, globex] = machines
  await globex.follow('backup')
  await increment('after the backup')
  expect(await complaint(globex.follow('restore'))).toContain('stop it first')
  await globex.node.stop()
  const isUnsafe = async () =>
    /not voting: .*globex/.test(await complaint(acme.shell('psephos node status --safe-to-stop --dir node')))
  await until('it is not safe to stop another', isUnsafe)

  const path = join(globex.cwd, 'monday.backup')
  const sound = readFileSync(path)
  const before = readdirSync(globex.node.dir)
  writeFileSync(path, Buffer.from(sound).fill(sound[5000] ^ 1, 5000, 5001))
  expect(await complaint(globex.follow('restore'))).toContain('is not a whole backup')
  expect(readdirSync(globex.node.dir)).toEqual(before)

  writeFileSync(path, sound)
  await globex.follow('restore')
  await globex.start()
  expect(globex.node.log.map(({ code }) => code)).toContain('LOST_STATE')
  await votesAgain(globex.node)
})

test('a member that lost its disk rejoins with its key', async () => {
  const [acme, , hooli] = machines
  const [key, copy] = [join(hooli.node.dir, 'node.key'), join(hooli.cwd, 'copy.key')]
  await hooli.node.kill()
  renameSync(key, copy)
  rmSync(hooli.node.dir, { recursive: true })
  mkdirSync(hooli.node.dir)
  renameSync(copy, key)
  for (const file of ['genesis.json', 'profile.json']) copyFileSync(join(acme.node.dir, file), join(hooli.cwd, file))
  await hooli.follow('join')

  await hooli.shell('chmod 644 node/node.key')
  expect(await complaint(hooli.follow('start'))).toContain('run chmod 600')
  await hooli.shell('chmod 600 node/node.key')
  // With files capped at 32 KiB, its first write fails half-way.
  const failed = await hooli.shell(`ulimit -f 32\n${STEPS.start}`).catch((error) => error)
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining('"code":"DISK_FAILED"') })

  await hooli.start()
  await votesAgain(hooli.node)
})

needs('openssl').test('an observer follows the chain, and serves HTTPS', async () => {
  const [acme] = machines
  await acme.follow('observe')
  await acme.shell(`openssl req -x509 -newkey ed25519 -nodes -subj /CN=observer -addext subjectAltName=IP:127.0.0.1 \\
    -keyout observer/tls.key -out observer/tls.pem`)
  observer = new ClusterNode({ member: 'the observer', dir: join(acme.cwd, 'observer'), http: undefined })
  const tls = { PSEPHOS_TLS_CERTIFICATE: 'tls.pem', PSEPHOS_TLS_KEY: 'tls.key' }
  await observer.start({ env: { ...acme.env, ...tls } })
  await increment('observed')
  await sharedHead([...nodes, observer])

  const { http, member, counters } = await observer.status()
  expect([member, counters.commitVotes]).toEqual([undefined, 0])
  const ca = readFileSync(join(observer.dir, 'tls.pem'))
  const reply = await new Promise((resolve, reject) => get(`${http}/healthz`, { ca }, resolve).on('error', reject))
  expect(reply.resume().statusCode).toBe(200)
  await observer.stop()
})

test('a node that is short of disk does not vote, and says so', async () => {
  const { node, env } = machines[3]
  await node.stop()
  const running = node.launch({ env: { ...env, PSEPHOS_MIN_FREE_DISK_MB: `${2 ** 40}` } })
  await running.printed(/"code":"DISK_LOW".*"msg":"started"/s)
  expect((await tally.increment({ key: 'short' })).certificate.signers).not.toContain(node.member)
  const { http, conditions } = await node.status()
  expect(conditions).toContain('DISK_LOW')
  expect((await fetch(`${http}/readyz`)).status).toBe(503)
  expect(await node.stop()).toBe(0)
})

test('a node whose disk has no room left stands still, and votes again once it has', async () => {
  // A folder that cannot be measured counts as full, so taking this link away fills the disk.
  const { cwd, env, node } = machines[3]
  const link = join(cwd, 'link')
  symlinkSync(node.dir, link)
  try {
    await node.start({ env: { ...env, ...diskMeasuredAt(link) } })
    rmSync(link)
    await until('it is full', async () => (await node.status()).conditions.includes('DISK_LOW'))
    expect((await tally.increment({ key: 'full' })).certificate.signers).not.toContain(node.member)
    symlinkSync(node.dir, link)
    await until('it signs', async () => (await tally.increment({ key: 'full' })).certificate.path === 'fast')
  } finally {
    await node.stop()
  }
})

test("a voter in a node's configuration has its say, and one that is missing stops the node", async () => {
  const machine = machines[3]
  const env = { ...machine.env, PSEPHOS_VOTERS: 'voter.mjs' }
  const running = machine.node.launch({ env })
  await running.printed(/voter\.mjs does not load/)
  expect(await running.exited).toBe(1)

  writeFileSync(
    join(machine.node.dir, 'voter.mjs'),
    `import { approve, defineVoter, reject } from 'psephos/contract'
     const check = async (tx, ctx) => (tx.args.key === 'listed' ? reject(ctx.member + ' objects') : approve())
     export default defineVoter({ governs: ['tally'], check })`,
  )
  await machine.start(env)
  const dissent = await until('it is heard', async () => (await tally.increment({ key: 'listed' })).dissent[0])
  expect(dissent).toEqual({ member: 'initech', reason: 'initech objects' })
})

test('a seventh member is voted in, and votes', async () => {
  const [acme, ...others] = machines
  await newcomer.follow('enrol')
  exchange([acme, newcomer], 'zenith.member.json')
  for (const file of ['genesis.json', 'profile.json']) copyFileSync(join(acme.node.dir, file), join(newcomer.cwd, file))
  await newcomer.follow('join')
  newcomer.node.launch({ env: newcomer.env })

  const [id] = /\b[0-9a-f]{64}\b/.exec(await acme.follow('propose', { NEWCOMER: 'zenith' }))
  for (const machine of others) if ((await machine.follow('approve', { PROPOSAL: id })).includes('enacted')) break
  const hasSeven = async () => (await tally.increment({ key: 'seven' })).certificate.signers.length === 7
  await until('all seven sign', hasSeven)
  expect(JSON.parse(readFileSync(join(acme.node.dir, 'profile.json'), 'utf8')).members).toHaveLength(7)
})

test('the alerts, the dashboard and the manual name only metrics that a node has', async () => {
  const metrics = await (await fetch(`${(await nodes[0].status()).http}/metrics`)).text()
  const [alerts, dashboard, manual] = [
    'examples/deploy/alerts.yaml',
    'examples/deploy/dashboard.json',
    'docs/monitoring.md',
  ].map((file) => readFileSync(join(root, file), 'utf8'))
  const named = new Set((alerts + dashboard + manual).match(/\bpsephos_\w+/g))
  expect([...named].filter((name) => !new RegExp(`\\b${name}\\b`).test(metrics))).toEqual([])
  expect(manual.match(/(?<=^### )\w+/gm)).toEqual(alerts.match(/(?<=alert: )\w+/g))
})

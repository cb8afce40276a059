import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, test } from '@jest/globals'
import { keyOf } from '@psephos/core'
import { generateKey, requestEnrolment } from 'psephos'
import { psephos, startCluster } from '../cluster/index.js'
import { Project } from '../packaging/project.js'

const project = new Project()
const app = join(project.folder, 'My App')
const FILES = ['contracts/token.ts', 'contracts/token-rules.ts']
let cluster

beforeAll(async () => {
  expect((await psephos(['init', 'My App'], { cwd: project.folder })).code).toBe(0)
  // In place of `npm install`.
  for (const tool of ['jest', '@jest', '@swc', '@types'])
    project.link(`My App/node_modules/${tool}`, `node_modules/${tool}`)
  cluster = await startCluster({ cwd: app, files: FILES, args: ['--nodes', '3'] })
})

afterAll(async () => {
  await cluster?.close()
  await project.remove()
})

const failureOf = async (...command) => JSON.parse((await cluster.run(...command, '--json')).stdout).error

test('a new project passes its own tests and type check, and is never overwritten', async () => {
  expect(await project.run(`cd 'My App'; npm test`)).toMatch(/Tests: +4 passed, 4 total/)
  await project.typeCheck(['My App/client.ts', 'My App/test/token.test.ts'], { skipLibCheck: true })
  expect((await failureOf('init', '.')).message).toContain('already has')
})

test('officers see what a parked call would do, and approve it', async () => {
  const { proposalId: id } = await failureOf('call', 'token.mint', '{"to":"bob@member-2","amount":"7"}', '--as', 'bob')
  expect(await cluster.json('proposal', 'list', '--as', 'officer-1')).toMatchObject([{ id, title: 'token.mint' }])
  await cluster.json('proposal', 'reject', id, '--reason', 'why?\u001b[2J', '--as', 'officer-2')
  const { stdout } = await cluster.run('proposal', 'show', id, '--as', 'officer-1')
  expect(stdout).toContain('token.balances "bob@member-2": nothing -> "7"')
  expect(stdout).toContain('why?\\u001b[2J')
  expect((await cluster.json('proposal', 'approve', id, '--as', 'officer-1')).state).toBe('pending')
  expect((await cluster.json('proposal', 'approve', id, '--as', 'officer-3')).state).toBe('enacted')
  expect(await cluster.json('query', 'token.balance', '{"account":"bob@member-2"}')).toBe('7')
})

test('an upgrade is built, compared, proposed, verified and approved', async () => {
  const next = 'contracts/next.ts'
  writeFileSync(join(app, next), readFileSync(join(app, FILES[0]), 'utf8').replace('1000n', '2000n'))
  await cluster.json('contract', 'verify', ...FILES)
  expect((await failureOf('contract', 'verify', next)).code).toBe('CODE_MISMATCH')
  expect((await cluster.run('contract', 'diff', next)).stdout).toMatch(/^\+.*2000n/m)

  const [{ file, code }] = await cluster.json('contract', 'build', next)
  const { id } = await cluster.json('contract', 'deploy', file, FILES[1], '--as', 'officer-1')
  expect((await failureOf('contract', 'verify', '--proposal', id, ...FILES)).code).toBe('CODE_MISMATCH')
  expect(await cluster.json('contract', 'verify', '--proposal', id, next)).toEqual({
    verified: [{ name: 'token', code }],
  })
  await cluster.json('proposal', 'approve', id, '--as', 'officer-2')
  expect(await cluster.json('contract', 'list')).toMatchObject([{ name: 'token', code, policies: ['token-rules'] }, {}])
})

test('a file of users is enrolled in parts, and can be run again', async () => {
  const { genesisHash } = cluster.profile
  const row = async (name) =>
    `${name},${await requestEnrolment({ signer: generateKey(), user: `${name}@member-2`, genesisHash })}\r\n`
  const rows = async (start, count) =>
    (await Promise.all(Array.from({ length: count }, (_, at) => row(`u${start + at}`)))).join('')
  const enrol = () => cluster.json('user', 'add', '--csv', 'staff.csv', '--as', 'officer-2')
  writeFileSync(join(app, 'staff.csv'), `\ufeffName,Key\r\n${await rows(0, 150)}`)
  await enrol()
  const { publicKey: bob } = await cluster.connect('bob')
  appendFileSync(join(app, 'staff.csv'), `${await rows(150, 400)}bob,${bob}\r\n`)
  expect((await enrol()).enrolled).toHaveLength(551)
  appendFileSync(join(app, 'staff.csv'), `${await rows(550, 100)}zed,${keyOf(generateKey())}\r\n`)
  await expect(enrol()).rejects.toThrow("zed's public key does not show that its holder agreed")
  expect(await cluster.json('user', 'list', '--as', 'officer-2')).toHaveLength(552)
})

test('a second officer raises the threshold, and is then needed', async () => {
  await cluster.json('officer', 'add', 'carol', '--threshold', '2', '--as', 'officer-3')
  expect((await failureOf('officer', 'remove', 'carol', '--as', 'officer-3')).reason).toBe('THRESHOLD_UNMEETABLE')
  expect((await failureOf('officer', 'remove', 'carol@member-3', '--as', 'officer-1')).code).toBe('UNAUTHORIZED')
  const { id } = await cluster.json('officer', 'remove', 'carol', '--threshold', '1', '--as', 'officer-3')
  await cluster.json('proposal', 'cancel', id, '--as', 'officer-3')
  expect((await cluster.json('member', 'list')).members[2]).toMatchObject({
    threshold: 2,
    officers: ['officer-3@member-3', 'carol@member-3'],
  })
})

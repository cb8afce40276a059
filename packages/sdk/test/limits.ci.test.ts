/** The SDK's and governance's rows of docs/limits.md, each at the limit and one past it. */
import { fileURLToPath } from 'node:url'
import { beforeAll, expect, test } from '@jest/globals'
import { generateKey } from 'psephos'
import { testLedger } from 'psephos/testing'
import { CONTRACTS, failure } from './network.js'

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const newUsers = (prefix, count, roles = []) =>
  times(count, (at) => ({ name: `${prefix}${at}`, key: generateKey(), roles }))

let ledger, alice, officer, vault
beforeAll(async () => {
  ledger = await testLedger({ contracts: CONTRACTS, members: 1 })
  ;[alice, officer] = [ledger.as('alice'), ledger.as('officer-1')]
  vault = alice.contract('vault')
})

const text = ''
/** It takes this many characters as JSON, and twice that on the wire. */
const escaped = (length) => '"'.repeat(length >> 1) + 'x'.repeat(length & 1)
const ROW = { contract: '_registry', key: 'a', table: 'code' }
const READ_LENGTH = JSON.stringify({ reads: [{ ...ROW, value: '' }] }).length
const addWith = (name, roles) => officer.users.add({ name, key: generateKey(), roles })

test.each([
  [
    'characters of arguments',
    2 ** 20,
    'LIMIT_EXCEEDED',
    (n) => vault.measure({ text: '語'.repeat(n - '{"text":""}'.length) }),
  ],
  [
    "characters of a simulation's arguments",
    2 ** 20,
    'LIMIT_EXCEEDED',
    (n) => vault.measure.simulate({ text: escaped(n - 11) }),
  ],
  [
    "characters of a query's arguments",
    2 ** 20,
    'LIMIT_EXCEEDED',
    (n) => officer.contract('_ledger').holds({ reads: [{ ...ROW, value: escaped(n - READ_LENGTH) }] }),
  ],
  [
    'calls in a transaction',
    1000,
    'LIMIT_EXCEEDED',
    (n) => alice.batch(times(n, () => vault.measure.prepare({ text }))),
  ],
  ['milliseconds to a deadline', 86_400_000, 'INVALID_ARGUMENT', (timeoutMs) => vault.measure({ text }, { timeoutMs })],
  [
    'characters of an idempotency key',
    1000,
    'INVALID_ARGUMENT',
    (n) => vault.measure({ text }, { idempotencyKey: '語'.repeat(n) }),
  ],
  ['recipients of a secret', 256, 'INVALID_ARGUMENT', (n) => alice.encrypt(1, { to: times(n, () => 'bob@member-1') })],
  [
    "a user's roles",
    32,
    'INVALID_ARGUMENT',
    (n) =>
      addWith(
        `many${n}`,
        times(n, (at) => `role${at}`),
      ),
  ],
  ['characters of a role', 64, 'INVALID_ARGUMENT', (n) => addWith(`long${n}`, ['r'.repeat(n)])],
  ['users in one call', 100, 'INVALID_ARGUMENT', (n) => officer.users.add(newUsers(`u${n}-`, n))],
])('%s: %i, then %s', async (_, most, code, attempt) => {
  await attempt(most)
  expect(await failure(attempt(most + 1))).toMatchObject({ code, message: expect.stringContaining(`${most}`) })
})

test('what an interactive transaction writes: 1 Mi characters, then LIMIT_EXCEEDED', async () => {
  const row = { contract: 'vault', table: 'nowhere', key: 'a' }
  const write = (length) =>
    failure(
      alice.transaction((tx) => {
        const room = length - JSON.stringify({ ranges: [], reads: [], writes: [{ ...row, value: '' }] }).length
        tx.table(row.contract, row.table).put(row.key, '語'.repeat(room))
      }),
    )
  // The first is sent, and so is found to name no table.
  expect([(await write(2 ** 20)).code, (await write(2 ** 20 + 1)).code]).toEqual(['INVALID_ARGUMENT', 'LIMIT_EXCEEDED'])
})

test('contracts deployed together: 32, then INVALID_ARGUMENT', async () => {
  const { code } = await officer.manifest('vault')
  const deploy = (n) => officer.contract('_registry').deploy.simulate({ codes: times(n, () => code) })
  await deploy(32)
  expect(await failure(deploy(33))).toMatchObject({ code: 'INVALID_ARGUMENT', message: expect.stringContaining('32') })
})

test("a member's officers: 32, then TOO_MANY_OFFICERS", async () => {
  expect((await failure(officer.users.add(newUsers('o', 32, ['officer'])))).reason).toBe('TOO_MANY_OFFICERS')
  expect((await officer.users.add(newUsers('o', 31, ['officer']), { threshold: 1 })).state).toBe('enacted')
})

test("votes on a proposal by one member's people: 32, then TOO_MANY_VOTES", async () => {
  const clerks = times(33, (at) => `clerk${at}`)
  const desk = await testLedger({
    contracts: [CONTRACTS[0]],
    policies: [fileURLToPath(new URL('contracts/two-members.ts', import.meta.url))],
    members: 2,
    users: Object.fromEntries(clerks.map((name) => [name, ['clerk']])),
  })
  const { proposalId } = await failure(desk.as('alice').contract('vault').measure({ text }))
  for (const name of clerks.slice(1)) await desk.as(name).proposals.approve(proposalId)
  expect((await failure(desk.as(clerks[0]).proposals.approve(proposalId))).reason).toBe('TOO_MANY_VOTES')
})

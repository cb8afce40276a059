import { beforeAll, expect, test } from '@jest/globals'
import { buildContract } from '../../src/index.js'
import { committee, genesisWith, keyFor, openLedger, thrownBy } from './harness.js'

let genesis
beforeAll(async () => {
  const built = await Promise.all(['token', 'token-rules'].map((name) => buildContract(`examples/token/${name}.ts`)))
  genesis = await genesisWith(built.map(({ artifact }) => artifact))
})

async function funded(options) {
  const ledger = await openLedger(genesis, options)
  expect(ledger.call('officer@acme', 'token.mint', { to: 'alice@acme', amount: 2n ** 256n }).result).toBe(2n ** 256n)
  return ledger
}
const toBob = (amount) => ({ to: 'bob@globex', amount })

test('a transfer moves funds, emits, and reads only the caller, the contract and two balances', async () => {
  const ledger = await funded()
  const { result, events, reads, vote, rule } = ledger.call('alice@acme', 'token.transfer', toBob(5n))
  expect(result).toBe(2n ** 256n - 5n)
  expect(events).toEqual([
    { contract: 'token', name: 'Transferred', data: '{"amount":{"$n":"5"},"to":"bob@globex"}', to: null },
  ])
  expect(reads).toEqual([
    `_identity/keys/'${keyFor('alice@acme')}`,
    "_registry/contracts/'token",
    "token/balances/'alice@acme",
    "token/balances/'bob@globex",
  ])
  expect([vote, rule]).toEqual([{ verdict: 'approve' }, null])
  expect(ledger.query('bob@globex', 'token.balance', { account: 'bob@globex' }).result).toBe(5n)
  expect(ledger.query('bob@globex', 'token.volume').result).toBe(5n)
})

test('a replica with nothing cached has the same effects as one with everything cached', async () => {
  const warm = await funded()
  const cold = await openLedger(warm.state.rows())
  const [first, second] = [warm, cold].map((ledger) => ledger.call('alice@acme', 'token.transfer', toBob(5n), 'ab'))
  expect(second).toEqual(first)
})

test('fail and forbid are outcomes with no writes', async () => {
  const ledger = await funded()
  expect(ledger.call('bob@globex', 'token.transfer', { to: 'alice@acme', amount: 1n })).toMatchObject({
    kind: 'contract',
    reason: 'INSUFFICIENT_FUNDS',
    message: expect.stringMatching(/\(token\.ts:\d+\)/),
    data: { held: 0n },
    writes: [],
  })
  const forbidden = ledger.call('alice@acme', 'token.transfer', { to: 'alice@acme', amount: 1n })
  expect(forbidden).toMatchObject({ kind: 'forbidden', reason: 'SELF_TRANSFER', writes: [], events: [] })
  expect(ledger.call('alice@acme', 'token.mint', toBob(1n)).reason).toBe('OFFICERS_ONLY')
})

test.each([
  ['token.transfer', toBob(0n), 'amount', /at least 1/],
  ['token.transfer', toBob(5), 'amount', /bigint/],
  ['token.transfer', { to: 'Bob@globex', amount: 1n }, 'to', /user id/],
  ['token.transfer', { ...toBob(1n), memo: '' }, 'memo', /amount, to/],
  ['token.transfer', '{"to":', '', /JSON/],
  ['token.constructor', {}, undefined, /mint, transfer, balance, volume/],
  ['coin.transfer', {}, undefined, /token, token-rules/],
  ['\ud800/.transfer', {}, undefined, /no contract/],
])('%s refuses bad request %#', async (target, args, path, message) => {
  const ledger = await openLedger(genesis)
  const error = thrownBy(() => ledger.call('alice@acme', target, args))
  expect(error).toMatchObject({ code: 'invalid', path, message: expect.stringMatching(message) })
})

test('a method cannot be run as a query', async () => {
  const ledger = await funded()
  expect(thrownBy(() => ledger.query('alice@acme', 'token.transfer', toBob(1n))).message).toMatch(/not a query/)
})

test("settings are checked, and change a member's vote at once", async () => {
  const { executor, state, call } = await funded({ settings: { 'token-rules': { blocked: ['bob@globex'] } } })
  const vote = () => call('alice@acme', 'token.transfer', toBob(1n)).vote
  expect(vote()).toEqual({ verdict: 'reject', reason: 'recipient is on our block list' })
  expect(thrownBy(() => executor.setSettings('token-rules', { blocked: ['bob'] }, state)).path).toBe('blocked[0]')
  expect(thrownBy(() => executor.setSettings('token', {}, state)).message).toMatch(/token-rules/)
  expect(vote().verdict).toBe('reject')
  executor.setSettings('token-rules', {}, state)
  expect(vote().verdict).toBe('approve')
})

test('users and nodes have standing, but not strangers or the users of a member that has left', async () => {
  const { executor, state } = await openLedger(genesis)
  const standing = (id, members = committee) => executor.identify(keyFor(id), state, members)
  expect(standing('officer@globex')).toEqual({ id: 'officer@globex', member: 'globex', roles: ['officer'] })
  expect(standing('node@acme')).toEqual({ id: 'node@acme', member: 'acme', roles: ['node'] })
  expect(standing('mallory@acme')).toBeUndefined()
  expect(standing('alice@acme', new committee.constructor(1, committee.members.slice(1)))).toBeUndefined()
})

test('the manifest can be queried', async () => {
  const { query } = await openLedger(genesis)
  expect(query('bob@globex', '_ledger.manifest', { name: 'token' }).result).toMatchObject({
    code: expect.stringMatching(/^[0-9a-f]{64}$/),
    policies: ['token-rules'],
    methods: { transfer: { args: { fields: { amount: { type: 'bigint', min: '1' } } } } },
  })
  expect(query('bob@globex', '_ledger.contracts').result).toContainEqual(
    expect.objectContaining({ name: 'token', methods: ['mint', 'transfer'], queries: ['balance', 'volume'] }),
  )
})

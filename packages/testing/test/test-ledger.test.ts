import { expect, test } from '@jest/globals'
import { generateKey, verifyReceipt } from 'psephos'
import { approve, contract, defineVoter, method, query, reject, t, table } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import { start } from '../../../contracts/test/consortium.js'
import token from '../../../examples/starter/contracts/token.js'
import careless, { namesake } from './careless.js'
import limits from './limits.js'

const pay = (ledger, amount = 1n, to = 'bob@member-2') => ledger.as('alice').contract('token').transfer({ to, amount })

test.each([
  ['imported', careless],
  ['a path', 'packages/testing/test/careless.ts'],
  ['a URL', new URL('careless.ts', import.meta.url)],
])('a contract that is %s runs in the sandbox', async (_, code) => {
  const handle = (await start({ contracts: [code], members: 1 })).as('alice').contract('careless')
  await expect(handle.roll()).rejects.toThrow(/ctx\.id.*careless\.ts:\d+/)
  await expect(handle.spin()).rejects.toMatchObject({ code: 'LIMIT_EXCEEDED' })
  expect(await handle.label()).toBe('default')
})

test("a definition is never mistaken for its file's default export", async () => {
  expect(await (await start({ contracts: [namesake] })).as('alice').contract('careless').label()).toBe('named')
})

test('a policy from the library is built like any other', async () => {
  const ledger = await start({ contracts: [token], policies: [limits] })
  await expect(pay(ledger, 11n)).rejects.toMatchObject({ reason: 'OVER_CALL_LIMIT' })
  const { code } = await ledger.as('auditor').manifest('spending-limit')
  expect(Object.keys((await ledger.as('auditor').contracts.artifact(code)).sources)).toContain('limits.ts')
})

test("an inline contract cannot catch the replica's own suspension of a scan", async () => {
  const count = method({}, (ctx) => {
    try {
      return ctx.state.rows.scan().rows.length
    } catch {
      return -1
    }
  })
  const inline = contract({
    name: 'inline',
    state: { rows: table(t.int()) },
    init: (ctx) => ctx.state.rows.put('a', 1),
    methods: { count },
  })
  expect((await (await start({ contracts: [inline] })).as('alice').contract('inline').count()).result).toBe(1)
})

test('the clock stands still, and moves as it is told', async () => {
  const ledger = await start({
    contracts: [contract({ name: 'time', queries: { now: query({}, (ctx) => ctx.now) } })],
    now: '2001-02-03T04:05Z',
  })
  const now = async () => new Date(await ledger.as('bob').contract('time').now()).toISOString()
  await new Promise((resolve) => setTimeout(resolve, 20))
  expect(await now()).toBe('2001-02-03T04:05:00.000Z')
  ledger.clock.advance('400d')
  expect(await now()).toBe('2002-03-10T04:05:00.000Z')
  ledger.clock.set('2040-01-01')
  expect([await now(), ledger.clock.now()]).toEqual(['2040-01-01T00:00:00.000Z', Date.UTC(2040, 0)])
  expect(() => ledger.clock.set('2039-01-01')).toThrow('cannot go back')
  expect(() => ledger.clock.advance('a day')).toThrow('expected a span')
})

test('users are found by short names, and enrolled on first use', async () => {
  const ledger = await start({ members: ['acme', 'globex'], users: { 'dave@globex': ['treasurer'], bob: ['clerk'] } })
  const names = ['alice', 'bob', 'dave', 'officer-2', 'auditor', 'erin', 'finn@globex']
  const found = await Promise.all(names.map((name) => ledger.as(name).whoami()))
  expect(found.map(({ id, roles }) => [id, ...roles].join(' '))).toEqual([
    'alice@acme',
    'bob@globex clerk',
    'dave@globex treasurer',
    'officer@globex officer',
    'auditor@acme auditor',
    'erin@acme',
    'finn@globex',
  ])
  await expect(ledger.as(generateKey()).whoami()).rejects.toMatchObject({ code: 'UNAUTHORIZED' })
  expect(() => ledger.as('gail@initech')).toThrow('no member is named initech')
})

test('events, streams, history and proofs agree', async () => {
  const ledger = await start({ contracts: [token] })
  const receipts = [await pay(ledger, 1n), await pay(ledger, 2n)]
  const expected = receipts.map(({ id }, at) => ({ id, name: 'Transferred', data: { amount: BigInt(at + 1) } }))
  expect(ledger.events()).toMatchObject(expected)
  const streamed = []
  for await (const event of ledger.as('bob').events({ until: 'now' })) streamed.push(event)
  expect(streamed).toMatchObject(expected)
  expect(verifyReceipt(await ledger.as('alice').proof(receipts[0].id), ledger.genesisHash).id).toBe(receipts[0].id)
})

test("a member's voter may do real I/O", async () => {
  const check = (tx) =>
    new Promise((resolve) => setTimeout(resolve, 150, tx.args.amount > 5n ? reject('too much') : approve()))
  const ledger = await start({
    contracts: [token],
    members: 1,
    voters: { 'member-1': [defineVoter({ governs: [token], timeoutMs: 10_000, check })] },
  })
  await pay(ledger, 5n, 'bob@member-1')
  await expect(pay(ledger, 6n, 'bob@member-1')).rejects.toMatchObject({ reasons: { 'member-1': 'too much' } })
})

test('a hundred calls race for one key, and none is lost', async () => {
  const ledger = await start({ contracts: [token] })
  const receipts = await Promise.all(Array.from({ length: 100 }, () => pay(ledger)))
  expect(new Set(receipts.map(({ result }) => result)).size).toBe(100)
})

test('mistakes in the options are named', async () => {
  await expect(testLedger({ contract: [token] })).rejects.toThrow('no option named contract')
  const voters = { 'member-1': [defineVoter({ governs: ['tokens'], check: approve })] }
  await expect(testLedger({ contracts: [token], voters })).rejects.toThrow('"tokens"; the nearest is token')
  expect(() => defineVoter({ governs: [], check: approve })).toThrow('governs no contract')
  expect(() => defineVoter({ governs: [token], timeout: 5, check: approve })).toThrow('no option named timeout')
  await expect(testLedger({ contracts: [undefined] })).rejects.toThrow('expected a contract or policy')
  await expect(testLedger({ settings: { acme: {} } })).rejects.toThrow('no member is named acme')
  await expect(testLedger({ settings: { 'member-1': { rules: {} } } })).rejects.toThrow('no policy is named rules')
})

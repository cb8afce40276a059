import { beforeAll, expect, test } from '@jest/globals'
import { keyFor, ledgerWith, openLedger } from './harness.js'

const coin = `export default contract({ name: 'coin', callableBy: ['Safe'],
  state: { coins: table(t.int(), { key: t.user() }) },
  init: (ctx) => ctx.state.coins.put('alice@acme', 100),
  methods: { pay: method({ to: t.user(), amount: t.int() }, ({ state: { coins }, caller, via, user }, { to, amount }) => {
    if (!user(to)) fail('NO_ONE')
    if ((coins.get(caller.id) ?? 0) < amount) fail('POOR')
    coins.put(caller.id, coins.get(caller.id) - amount)
    coins.put(to, (coins.get(to) ?? 0) + amount)
    return [caller, via]
  }) },
  queries: { mine: query({}, (ctx) => ctx.state.coins.get(ctx.caller.id)) } })`
const holder = (name) => `export default contract({ name: '${name}',
  methods: {
    deposit: method({ amount: t.int() }, (ctx, { amount }) => ctx.call('coin', 'pay', { to: ctx.self.id, amount })),
    act: method({ on: t.string(), name: t.string(), args: t.unknown() }, (ctx, { on, name, args }) => [ctx.self.call(on, name, args), ctx.caller.id]),
    inner: method({}, () => 1, { allow: 'self' }),
  },
  queries: { held: query({}, (ctx) => ctx.self.query('coin', 'mine')), sneak: query({}, (ctx) => ctx.self.call('coin', 'pay', { to: 'bob@globex', amount: 1 })) } })`
const rules = `export default policy({ name: 'rules', governs: ['coin'],
  require(ctx, tx) { if (tx.args.amount === 7) return forbid('SEEN', [tx.caller.id, tx.origin, tx.via]); if (tx.args.amount === 9) return parties(tx.caller, tx.args.to) },
  vote: (ctx, tx) => tx.args.amount === 8 ? reject(tx.caller.id + ' for ' + tx.origin) : approve() })`
const SAFE = 'Safe@_contract'

let genesis
beforeAll(async () => {
  genesis = (await ledgerWith(coin, holder('Safe'), holder('safe'), rules)).state.rows()
})

async function open() {
  const ledger = await openLedger(genesis)
  ledger.call('alice@acme', 'Safe.deposit', { amount: 50 })
  const pay = (amount, to = 'bob@globex', by = 'Safe') =>
    ledger.call('carol@initech', `${by}.act`, { on: 'coin', name: 'pay', args: { to, amount } })
  return { ...ledger, pay }
}

test('an account holds tokens and spends them, and the signer is the caller again afterwards', async () => {
  const { pay, query } = await open()
  expect(pay(20).result).toEqual([[{ id: SAFE, member: '_contract', roles: [] }, 'Safe'], 'carol@initech'])
  expect([query('bob@globex', 'Safe.held').result, query('bob@globex', 'coin.mine').result]).toEqual([30, 20])
  expect(query('bob@globex', 'Safe.sneak').reason).toBe('READ_ONLY')
})

test('each contract has its own, which needs no place in callableBy, and a policy has none', async () => {
  const { pay } = await open()
  expect(pay(1, 'bob@globex', 'safe').reason).toBe('POOR')
  expect(pay(1, 'safe@_contract').type).toBe('returned')
  expect(pay(1, 'bob@globex', 'safe').type).toBe('returned')
  expect(['rules@_contract', 'SAFE@_contract'].map((to) => pay(1, to).reason)).toEqual(['NO_ONE', 'NO_ONE'])
})

test('require, vote and voters see the true caller, and who signed', async () => {
  const { pay } = await open()
  expect(pay(7)).toMatchObject({ reason: 'SEEN', data: [SAFE, 'carol@initech', 'Safe'] })
  expect(pay(8).vote.reason).toBe(`${SAFE} for carol@initech`)
  expect(pay(9).rule).toMatchObject({
    threshold: 2,
    parts: [
      [{ threshold: 2 }, 1],
      ['globex', 1],
    ],
  })

  let seen
  const check = ({ caller, origin }) => ((seen = [caller.id, origin]), { kind: 'approve' })
  const watched = await openLedger(genesis, { voters: [{ name: 'v', governs: ['coin'], timeoutMs: 60_000, check }] })
  const args = { on: 'coin', name: 'pay', args: { to: SAFE, amount: 0 } }
  watched.state.put(`coin/coins/'${SAFE}`, '0')
  watched.state.commit()
  await new Promise(watched.call('bob@globex', 'Safe.act', args).vote.onAnswer)
  expect(seen).toEqual([SAFE, 'bob@globex'])
})

test('no one passes for an account, and it has no say in governance', async () => {
  const { call } = await open()
  const act = (by, on, name, args) => call('officer@acme', `${by}.act`, { on, name, args }).reason
  expect(() => call('officer@acme', 'Safe.inner')).toThrow('may not call')
  expect(act('safe', 'Safe', 'inner', {})).toBe('NOT_ALLOWED')
  expect(act('Safe', '_proposals', 'approve', { id: 'a' })).toBe('NOT_CALLABLE')
  expect(call('officer@acme', '_identity.add', { users: [{ name: SAFE, key: keyFor('x') }] }).reason).toBe(
    'INVALID_NAME',
  )
  expect(() => call('officer@acme', '_identity.rotate', { id: SAFE, key: keyFor('x') })).toThrow('may not call')
  const newcomer = {
    name: '_contract',
    key: keyFor('y'),
    addresses: ['a:1'],
    officers: [{ name: 'safe', key: keyFor('z') }],
  }
  expect(() => call('officer@acme', '_members.add', newcomer)).toThrow("expected a member's name")
})

import { afterEach, expect, test } from '@jest/globals'
import { testLedger } from 'psephos/testing'
import { buy } from '../../examples/bonds/buy.js'
import bonds from '../../examples/bonds/contracts/bonds.js'
import cash from '../../examples/bonds/contracts/cash.js'
import dealing from '../../examples/bonds/contracts/dealing.js'

const [ALICE, BOB] = ['alice@member-1', 'bob@member-2']
const DEALERS = { members: ['member-1', 'member-2', 'member-3'], contracts: [bonds], policies: [dealing] }
const TERMS = { isin: 'XS1', units: 10n, price: 900n }
const tradeOf = (reference) => ({ ...TERMS, seller: ALICE, reference })

let ledger
afterEach(() => ledger.close())

/** In each bond shard, Alice has offered Bob the trades `a` and `b`. */
async function open(shards = { bonds: DEALERS }, options = {}) {
  ledger = await testLedger({ members: 4, contracts: [cash], shards, ...options })
  for (const name of Object.keys(shards)) {
    const { issue, offer } = ledger.as('alice').shard(name).contract('bonds')
    await issue({ isin: 'XS1', coupon: '4%', units: 100n })
    for (const reference of ['a', 'b']) await offer({ ...TERMS, buyer: BOB, reference })
  }
  const bob = ledger.as('bob')
  const { genesisHash } = await bob.shard('bonds').ready()
  const { pay, balance } = bob.contract('cash')
  return {
    bob,
    payment: (more = {}) =>
      pay.prepare({ to: ALICE, amount: 900n, destination: { genesisHash, contract: 'bonds' }, ...more }),
    delivery: (reference, shard = 'bonds') => bob.shard(shard).contract('bonds').settle.prepare(tradeOf(reference)),
    position: async () => [
      1_000_000n - (await balance()),
      await bob.shard('bonds').contract('bonds').held({ isin: 'XS1' }),
    ],
  }
}

const reasonOf = (call) => call.then(() => 'none').catch(({ reason, code }) => reason ?? code)

test.each([true, false])('a trade moves both or neither, with sandbox: %s', async (sandbox) => {
  const { bob, payment, delivery, position } = await open(undefined, { sandbox })
  const settle = bob.shard('bonds').contract('bonds').settle
  const refused = [
    () => buy(bob, tradeOf('a'), 899n),
    () => buy(bob, { ...tradeOf('a'), units: 11n }),
    () => buy(ledger.as('carol'), tradeOf('a')),
    () => settle(tradeOf('a')),
    () => settle.simulate(tradeOf('a')),
    () => bob.batch([payment(), delivery('a')]),
    () => bob.batch([payment({ to: BOB }), delivery('a')], { disclose: true }),
    () => bob.batch([payment({ destination: undefined }), delivery('a')], { disclose: true }),
    () => bob.batch([payment({ amount: 999_999n }), payment(), delivery('a')], { disclose: true }),
  ]
  const reasons = []
  for (const call of refused) reasons.push(await reasonOf(call()))
  expect(reasons).toEqual([
    ...['NOTHING_TO_CLAIM', 'TERMS_DIFFER', 'NO_SUCH_OFFER'],
    ...Array(4).fill('NOTHING_TO_CLAIM'),
    ...['WRONG_DESTINATION', 'INSUFFICIENT_FUNDS'],
  ])
  expect(await position()).toEqual([0n, 0n])

  await buy(bob, tradeOf('a'))
  await buy(bob.shard('bonds'), tradeOf('b'))
  expect(await reasonOf(buy(bob, tradeOf('a')))).toBe('NO_SUCH_OFFER')
  expect(await position()).toEqual([1800n, 20n])
  const settled = ledger.shard('bonds').events({ name: 'Settled' })
  expect(new Set(settled.map(({ data }) => data.payment)).size).toBe(2)
})

test('one payment buys once, in this shard or in a third', async () => {
  const { bob, payment, delivery, position } = await open({ bonds: DEALERS, repo: DEALERS })
  const send = (...calls) => reasonOf(bob.batch(calls, { disclose: ['main'] }))
  expect(await send(payment(), delivery('a'), delivery('b'))).toBe('ALREADY_CLAIMED')
  expect(await send(payment(), delivery('a'), delivery('a', 'repo'))).toBe('WRONG_DESTINATION')
  expect(await position()).toEqual([0n, 0n])
  expect(await send(payment(), payment(), delivery('a'), delivery('b'))).toBe('none')
  expect(await position()).toEqual([1800n, 20n])
})

test("either side's bank can stop a trade, and a third cannot", async () => {
  const { bob, position } = await open()
  const restrict = (member) => ledger.shard('bonds').setSettings('dealing', { restricted: ['XS1'] }, member)
  restrict('member-3')
  await buy(bob, tradeOf('a'))
  ledger.shard('bonds').setSettings('dealing', {})
  restrict('member-1')
  await expect(buy(bob, tradeOf('b'))).rejects.toMatchObject({ code: 'POLICY_REJECTED', shard: 'bonds' })
  expect(await position()).toEqual([900n, 10n])
})

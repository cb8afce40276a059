import { afterEach, expect, test } from '@jest/globals'
import { approve, defineVoter } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import rules from '../../../examples/token/token-rules.js'
import token from '../../../examples/token/token.js'
import alarms from './contracts/alarms.js'

const BOB = 'bob@member-2'
const BANKS = ['member-2', 'member-3', 'member-4']
let ledger
afterEach(() => ledger?.close())

const coinsOf = (user) => [user, user.shard('bonds')].map((shard) => shard.contract('token'))
const balances = () => Promise.all(coinsOf(ledger.as('bob')).map((coin) => coin.balance({ account: BOB })))
function mintInBoth(to = BOB, options = {}) {
  const officer = ledger.as('officer-2')
  return officer.batch(
    coinsOf(officer).map((coin) => coin.mint.prepare({ to, amount: 5n })),
    options,
  )
}

async function open(options = {}) {
  const code = { contracts: [token], policies: [rules] }
  ledger = await testLedger({ members: 4, ...code, shards: { bonds: { members: BANKS, ...code } }, ...options })
  return ledger.shard('bonds')
}

test('a shard of some members is linked from the start, with their users, and its own events and settings', async () => {
  const bonds = await open({ settings: { 'member-1': { 'token-rules': { blocked: [] } } } })
  expect(bonds.members).toEqual(BANKS)
  await mintInBoth()
  expect(await balances()).toEqual([5n, 5n])
  await bonds.as('bob').contract('token').transfer({ to: 'carol@member-3', amount: 1n })
  expect(bonds.events()).toHaveLength(ledger.events().length + 1)

  await expect(bonds.as('alice').whoami()).rejects.toMatchObject({ code: 'UNAUTHORIZED' })
  expect((await ledger.as('dave@member-4').shard('bonds').whoami()).id).toBe('dave@member-4')
  expect((await bonds.as('dave').shard('main').whoami()).id).toBe('dave@member-4')

  bonds.setSettings('token-rules', { blocked: ['carol@member-3'] })
  const pay = (coin) =>
    coin.transfer({ to: 'carol@member-3', amount: 1n }).then(
      () => 'paid',
      ({ code }) => code,
    )
  expect(await Promise.all(coinsOf(ledger.as('bob')).map(pay))).toEqual(['paid', 'POLICY_REJECTED'])
  expect(() => bonds.setSettings('token-rules', {}, 'member-1')).toThrow('no member is named member-1')
})

test('members are stopped in one shard alone', async () => {
  const bonds = await open()
  bonds.stop('member-2')
  await mintInBoth()
  bonds.stop('member-3')
  await expect(mintInBoth(BOB, { timeoutMs: 300 })).rejects.toMatchObject({ code: 'UNAVAILABLE' })
  await ledger.as('officer-1').contract('token').mint({ to: BOB, amount: 1n })
  bonds.resume()
  await mintInBoth()
  expect(await balances()).toEqual([11n, 10n])
})

test('a guest says that it waits for a home that stops in the middle, and goes on when home is back', async () => {
  let halt
  const halted = new Promise((resolve) => (halt = () => resolve(ledger.stop())))
  const voter = defineVoter({ governs: ['token'], check: () => (halt?.(), (halt = undefined), approve()) })
  const bonds = await open({ voters: Object.fromEntries(BANKS.map((member) => [member, [voter]])) })
  const minted = mintInBoth()
  await halted
  await expect(bonds.as('bob').height({ timeoutMs: 6000 })).rejects.toMatchObject({ code: 'UNAVAILABLE' })
  expect(bonds.logs.map(({ fields }) => fields.code)).toContain('WAITING_FOR_SHARD')
  ledger.resume()
  await minted
  await bonds.as('bob').height()
  expect(await balances()).toEqual([5n, 5n])
})

test.each(['main', 'bonds'])('%s unlinks with transactions in flight, and each ends alike in both', async (name) => {
  await open()
  const [shard, other] = name === 'main' ? [ledger, 'bonds'] : [ledger.shard(name), 'main']
  const unlinking = shard.as('officer-2').contract('_shards').unlink({ name: other })
  const { proposalId } = await unlinking.catch((error) => error)
  await mintInBoth()
  let minted = 5n
  async function mintUntilRefused() {
    for (;;) {
      const refusal = await mintInBoth().then(
        () => undefined,
        (error) => error,
      )
      if (refusal) return refusal.reason
      minted += 5n
    }
  }
  const [, ...reasons] = await Promise.all([shard.approve(proposalId), mintUntilRefused(), mintUntilRefused()])
  expect(reasons).toEqual(['UNLINKED', 'UNLINKED'])
  await Promise.all([ledger, ledger.shard('bonds')].map((one) => one.as('bob').height()))
  expect(await balances()).toEqual([minted, minted])
})

test('a number makes copies of main, whose jobs run by one clock', async () => {
  ledger = await testLedger({ members: 1, contracts: [alarms], shards: 3 })
  const all = ['main', 'shard-2', 'shard-3'].map((name) => ledger.as('alice').shard(name).contract('alarms'))
  const at = ledger.clock.now() + 3_600_000
  await ledger.as('alice').batch(all.map(({ set }) => set.prepare({ at, name: 'ring', args: { tag: 'a' } })))
  ledger.shard('shard-3').clock.advance('2h')
  for (const { rung } of all) expect(await rung()).toMatchObject([{ tag: 'a' }])
  const last = ledger.shard('shard-3').as('alice')
  await last.batch(
    ['shard-3', 'shard-2'].map((name) => last.shard(name).contract('alarms').unset.prepare({ job: 'none' })),
  )
  expect(() => ledger.shard('bonds')).toThrow('the shards are main, shard-2, shard-3')
})

test('one transaction spans as many as 16 shards', async () => {
  ledger = await testLedger({ members: 1, contracts: [token], shards: 16 })
  const names = ['main', ...Array.from({ length: 15 }, (_, at) => `shard-${at + 2}`)]
  const officer = ledger.as('officer-1')
  const coins = names.map((name) => officer.shard(name).contract('token'))
  const account = 'officer-1@member-1'
  await officer.batch(coins.map((coin, at) => coin.mint.prepare({ to: account, amount: BigInt(at + 1) })))
  const found = await Promise.all(coins.map((coin) => coin.balance({ account })))
  expect(found).toEqual(names.map((_, at) => BigInt(at + 1)))
})

test.each([
  [0, 'from 1 to 16'],
  [17, 'from 1 to 16'],
  [['bonds'], 'or as { bonds'],
  [{ main: {} }, 'leave main out'],
  [{ Bonds: {} }, 'lower-case'],
  [{ bonds: { member: [] } }, 'no option named member'],
  [{ bonds: { members: [] } }, 'one member or more'],
  [{ bonds: { members: 2 } }, 'one member or more'],
  [{ bonds: { members: ['acme'] } }, 'no member is named acme'],
])('shards: %j is refused', (shards, message) => expect(testLedger({ members: 1, shards })).rejects.toThrow(message))

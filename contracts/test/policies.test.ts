import { expect, test } from '@jest/globals'
import fc from 'fast-check'
import { contract, counter, method, t, table } from 'psephos/contract'
import {
  allowList,
  blockList,
  businessHours,
  counterpartyConsent,
  fourEyes,
  nonNegative,
  spendingLimit,
} from 'psephos/policies'
import { parked, refusedAs, start } from './consortium.js'

/** It checks nothing itself. */
const bank = contract({
  name: 'bank',
  state: { accounts: table(t.object({ balance: t.bigint() })), totals: counter() },
  methods: {
    pay: method({ to: t.user(), amount: t.bigint() }, (ctx, { to, amount }) => {
      ctx.state.accounts.put(to, { balance: (ctx.state.accounts.get(to)?.balance ?? 0n) + amount })
      ctx.state.totals.add(to, amount)
    }),
  },
})
const governs = [bank]
const recipient = (tx) => tx.args.to
const amount = (tx) => tx.args.amount

async function governedBy(rule, options = {}) {
  const ledger = await start({ contracts: [bank], policies: [rule], ...options })
  const pay = (amount = 1n, to = 'bob@member-2', from = 'alice') => ledger.as(from).contract('bank').pay({ to, amount })
  return { ledger, pay }
}

test('spendingLimit caps each call, and each spender, however many calls race', async () => {
  const { ledger, pay } = await governedBy(spendingLimit({ governs, amount, perCall: 30n, perPeriod: 100n }))
  await refusedAs(pay(31n), 'OVER_CALL_LIMIT')
  await refusedAs(pay(-1n), 'NEGATIVE_AMOUNT')
  const race = await Promise.allSettled(Array.from({ length: 8 }, () => pay(25n)))
  expect(race.filter(({ status }) => status === 'fulfilled')).toHaveLength(4)
  await pay(30n, 'bob@member-2', 'carol')
  ledger.clock.advance('23h')
  await expect(pay()).rejects.toMatchObject({ reason: 'OVER_PERIOD_LIMIT', data: { left: 0n } })
  ledger.clock.advance('2h')
  await pay(30n)
})

test('spendingLimit holds in every span of its period', async () => {
  const { ledger, pay } = await governedBy(spendingLimit({ governs, amount, perPeriod: 100n, periodMs: 60_000 }), {
    members: 2,
  })
  const paid = []
  for (const [waitMs, size] of fc.sample(fc.tuple(fc.nat(30_000), fc.bigInt(1n, 60n)), { seed: 4, numRuns: 150 })) {
    ledger.clock.advance(waitMs)
    const at = ledger.clock.now()
    const within = (spanMs) => paid.filter((one) => one.at > at - spanMs).reduce((sum, one) => sum + one.size, size)
    const isPaid = await pay(size).then(
      () => true,
      () => false,
    )
    // It may remember a payment for a 24th of the period too long, and never too briefly.
    expect(isPaid ? within(60_000) <= 100n : within(62_600) > 100n).toBe(true)
    if (isPaid) paid.push({ at, size })
  }
  expect(paid.length).toBeGreaterThan(50)
})

test("fourEyes needs someone else with the role, at the caller's own member", async () => {
  const rule = fourEyes({ governs, role: 'checker', when: (tx) => tx.args.amount > 10n })
  const { ledger, pay } = await governedBy(rule, { users: { alice: ['checker'], dave: ['checker'], bob: ['checker'] } })
  await pay(10n)
  const id = await parked(pay(11n))
  await refusedAs(ledger.approve(id, 'alice'), 'NOT_AN_APPROVER')
  await refusedAs(ledger.approve(id, 'bob'), 'UNKNOWN_PROPOSAL')
  expect((await ledger.approve(id, 'dave')).state).toBe('enacted')
})

test('allowList checks the caller and the users named', async () => {
  const { pay } = await governedBy(allowList({ governs, users: recipient, allowed: ['alice@member-1', 'member-2'] }))
  await pay()
  await refusedAs(pay(1n, 'carol@member-3'), 'NOT_ON_ALLOW_LIST')
  await refusedAs(pay(1n, 'bob@member-2', 'carol'), 'NOT_ON_ALLOW_LIST')
})

test("blockList bars by law, and by members' private lists", async () => {
  const { ledger, pay } = await governedBy(blockList({ governs, users: recipient, blocked: ['member-3'] }))
  await refusedAs(pay(1n, 'carol@member-3'), 'BLOCKED')
  ledger.setSettings('block-list', { users: ['bob@member-2'] }, 'member-4')
  expect((await pay()).dissent).toEqual([{ member: 'member-4', reason: "a party is on this member's block list" }])
  expect(JSON.stringify(ledger.logs.filter(({ member }) => member === 'member-4'))).toContain('bob@member-2')
  ledger.setSettings('block-list', { members: ['member-1'] }, 'member-5', 'member-6')
  await expect(pay()).rejects.toMatchObject({ code: 'POLICY_REJECTED' })
})

test("counterpartyConsent gives the other side's member a veto, and no one else", async () => {
  const settings = { 'member-2': { 'counterparty-consent': { refuseUsers: ['alice@member-1'] } } }
  const { pay } = await governedBy(counterpartyConsent({ governs, counterparties: recipient }), { settings })
  await expect(pay()).rejects.toMatchObject({
    code: 'POLICY_REJECTED',
    reasons: { 'member-2': 'the counterparty does not consent' },
  })
  expect((await pay(1n, 'carol@member-3')).dissent).toEqual([])
  await pay(1n, 'bob@member-2', 'carol')
  await refusedAs(pay(1n, 'dave@nowhere'), 'RULE_UNSATISFIABLE')
})

test("counterpartyConsent refuses a user who pays through a contract's account", async () => {
  const front = contract({
    name: 'front',
    methods: { pay: method({}, (ctx) => ctx.self.call('bank', 'pay', { to: 'bob@member-2', amount: 1n })) },
  })
  const { ledger } = await governedBy(counterpartyConsent({ governs, counterparties: recipient }), {
    contracts: [bank, front],
    settings: { 'member-2': { 'counterparty-consent': { refuseMembers: ['member-1'] } } },
  })
  await expect(ledger.as('alice').contract('front').pay({})).rejects.toMatchObject({ code: 'POLICY_REJECTED' })
  await ledger.as('carol').contract('front').pay({})
})

test.each([[{ table: 'accounts', field: 'balance' }], [{ table: 'totals' }]])(
  'nonNegative holds for %j when debits race',
  async (where) => {
    const { pay } = await governedBy(nonNegative({ governs, ...where }))
    await pay(10n)
    const race = await Promise.allSettled(Array.from({ length: 6 }, () => pay(-3n)))
    expect(race.map((end) => end.reason?.reason).sort()).toEqual([
      ...Array(3).fill('NEGATIVE_BALANCE'),
      ...Array(3).fill(undefined),
    ])
  },
)

test('nonNegative fails closed on a misspelt table or field', async () => {
  await refusedAs((await governedBy(nonNegative({ governs, table: 'acounts' }))).pay(), 'UNKNOWN_TABLE')
  await refusedAs((await governedBy(nonNegative({ governs, table: 'accounts', field: 'sum' }))).pay(), 'NOT_A_BALANCE')
})

test('businessHours goes by local time, weekdays and holidays', async () => {
  const rule = businessHours({
    governs,
    opens: '09:00',
    closes: '17:30',
    utcOffsetMinutes: 600,
    holidays: ['2030-01-08'],
  })
  const { ledger, pay } = await governedBy(rule, { now: '2030-01-01' })
  const times = {
    '05T12:00': false,
    '07T08:59': false,
    '07T09:00': true,
    '07T17:29': true,
    '07T17:30': false,
    '08T09:30': false,
    '09T09:30': true,
  }
  for (const [time, isOpen] of Object.entries(times)) {
    ledger.clock.set(`2030-01-${time}+10:00`)
    expect([
      time,
      await pay().then(
        () => true,
        () => false,
      ),
    ]).toEqual([time, isOpen])
  }
})

test('mistakes in options are refused at once', () => {
  const hours = { governs, opens: '09:00', closes: '17:00', utcOffsetMinutes: 0 }
  expect(() => spendingLimit({ governs, amount, perDay: 1n })).toThrow('no option named perDay')
  expect(() => spendingLimit({ governs, amount })).toThrow('needs perCall')
  expect(() => businessHours({ ...hours, closes: '5pm' })).toThrow('5pm is not a time')
  expect(() => businessHours({ ...hours, days: ['Monday'] })).toThrow('Monday is not one of')
  expect(() => businessHours({ ...hours, utcOffsetMinutes: undefined })).toThrow('give utcOffsetMinutes')
})

test("fourEyes asks the member of the person behind an account's call, and not that person", async () => {
  const front = contract({
    name: 'front',
    methods: {
      pay: method({}, (ctx) => ctx.self.call('bank', 'pay', { to: 'alice@member-1', amount: 1n })),
      later: method({}, (ctx) => ctx.schedule(ctx.now + 60_000, 'pay', {})),
    },
  })
  const users = { alice: ['checker'], dave: ['checker'], bob: ['checker'] }
  const { ledger } = await governedBy(fourEyes({ governs, role: 'checker' }), { contracts: [bank, front], users })
  const alice = ledger.as('alice')
  const signed = await parked(alice.contract('front').pay({}))
  const { result: job } = await alice.contract('front').later({})
  await ledger.clock.advance('2m')
  for (const id of [signed, (await alice.contracts.job(job)).endedIn]) {
    await expect(ledger.approve(id, 'alice')).rejects.toMatchObject({ code: 'CONTRACT_FAILED' })
    await refusedAs(ledger.approve(id, 'bob'), 'UNKNOWN_PROPOSAL')
    expect((await ledger.approve(id, 'dave')).state).toBe('enacted')
  }
})

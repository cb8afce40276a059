import { expect, test } from '@jest/globals'
import { generateKey } from 'psephos'
import {
  all,
  approvals,
  approve,
  contract,
  fail,
  members,
  method,
  policy,
  query,
  reject,
  t,
  table,
} from 'psephos/contract'
import { parked, refusedAs, start, unauthorized } from './consortium.js'

const vaultOf = (version) =>
  contract({
    name: 'vault',
    version,
    state: { funds: table(t.int()) },
    init: (ctx) => ctx.state.funds.put('all', 100),
    methods: {
      pay: method({ amount: t.int(), note: t.optional(t.string()) }, (ctx, { amount }) => {
        const left = ctx.state.funds.get('all') - amount
        if (left < 0) fail('EMPTY', { left })
        ctx.state.funds.put('all', left)
        ctx.emit('Paid', { by: ctx.caller.id, id: ctx.id })
        ctx.emit('Booked', undefined, { to: ['member-6'] })
        return left
      }),
    },
    queries: { left: query({}, (ctx) => ctx.state.funds.get('all')) },
  })

const rulesOf = (demand) =>
  policy({
    name: 'rules',
    governs: ['vault'],
    settings: { frozen: t.optional(t.boolean()) },
    require: (ctx, tx) => (tx.args.amount > 10 ? demand(ctx) : undefined),
    vote: (ctx) => (ctx.settings.frozen ? reject('frozen') : approve()),
  })

const TWO_SIGNERS = approvals({ role: 'signer', count: 2, excludeCaller: true, expiresIn: '2d' })
const users = { alice: ['signer'], 'ann@member-1': ['signer'], 'amy@member-1': ['signer'], bob: ['signer'] }

async function setUp(demand = () => TWO_SIGNERS) {
  const ledger = await start({ contracts: [vaultOf(1)], policies: [rulesOf(demand)], users })
  const { pay, left } = ledger.as('alice').contract('vault')
  const id = await parked(pay({ amount: 60 }, { idempotencyKey: 'first' }))
  return { ledger, pay, left, id, proposals: ledger.as('alice').proposals }
}

test('a call waits, and is then enacted once, as its caller', async () => {
  const { ledger, pay, left, id, proposals } = await setUp()
  expect(await proposals.list()).toMatchObject([{ id, title: 'vault.pay', caller: 'alice@member-1', state: 'pending' }])
  await expect(proposals.wait(id, { timeoutMs: 1 })).rejects.toMatchObject({ code: 'NEEDS_APPROVAL' })
  expect([await left(), ledger.events()]).toEqual([100, []])

  await ledger.approve(id, 'ann', 'bob')
  expect(await proposals.wait(id)).toMatchObject({ state: 'enacted', result: 40 })
  expect(ledger.events({ name: 'Paid' })).toMatchObject([{ data: { by: 'alice@member-1', id } }])
  await expect(ledger.as('bob').contract('_ledger').enact({ id })).rejects.toThrow('the proposal is enacted')
  expect(await pay({ amount: 60 }, { idempotencyKey: 'first' })).toMatchObject({ id, result: 40 })
  expect([await left(), await proposals.list(), await proposals.list({ all: true })]).toMatchObject([40, [], [{ id }]])
  expect(ledger.logs.filter(({ message }) => message.includes('proposal'))).toHaveLength(1)
})

test('each sees as much of it as they may read', async () => {
  const { ledger, id } = await setUp()
  const seenBy = (who) => ledger.as(who).proposals.get(id)
  expect(await seenBy('officer-3')).toMatchObject({
    calls: [{ contract: 'vault', method: 'pay', args: { amount: 60 } }],
    preview: {
      writes: [{ table: 'funds', key: 'all', before: 100, after: 40 }],
      events: [{ name: 'Paid' }, { name: 'Booked' }],
    },
  })
  expect((await seenBy('bob')).preview).toMatchObject({ writes: [], events: [{ name: 'Paid' }] })
  await expect(seenBy('carol')).rejects.toMatchObject({ code: 'NOT_FOUND' })
  await expect(ledger.as('carol').contract('_ledger').enact({ id })).rejects.toThrow('there is no proposal')
  await ledger.approve(id)
  expect((await seenBy('bob')).result).toBeUndefined()
})

test("the caller, a second holder at one member, and another member's holder of a scoped role do not count", async () => {
  const { ledger, id } = await setUp()
  await refusedAs(ledger.approve(id, 'alice'), 'NOT_AN_APPROVER')
  expect((await ledger.approve(id, 'ann', 'amy', 'ann')).state).toBe('pending')

  const scoped = await setUp(() => approvals({ role: 'signer', member: 'member-1', count: 2 }))
  await refusedAs(scoped.ledger.approve(scoped.id, 'bob'), 'UNKNOWN_PROPOSAL')
  expect((await scoped.ledger.approve(scoped.id, 'ann', 'alice')).state).toBe('enacted')
})

test.each([
  ['is revoked', (users) => users.revoke('ann@member-1')],
  ['has a new key', (users) => users.rotate('ann@member-1', generateKey())],
  ['has lost the role', (users) => users.setRoles('ann@member-1', [])],
])('the approval of someone who %s does not count', async (_, change) => {
  const { ledger, id } = await setUp()
  await ledger.approve(id, 'ann')
  await change(ledger.as('officer-1').users)
  expect((await ledger.approve(id, 'bob')).state).toBe('pending')
  expect((await ledger.approve(id, 'amy')).state).toBe('enacted')
})

test('nor does one that is lost between the last approval and the enactment', async () => {
  const { ledger, id, left } = await setUp()
  await ledger.approve(id, 'ann')
  await ledger.as('officer-1').users.setRoles('amy@member-1', ['signer', 'registrar', 'registrar:signer'])
  await ledger.approve(id, 'amy')
  const bob = ledger.as('bob')
  await bob.batch([
    bob.contract('_proposals').approve.prepare({ id }),
    bob.contract('_identity').revoke.prepare({ id: 'bob@member-2' }),
  ])
  expect([(await ledger.approve(id, 'ann')).state, await left()]).toEqual(['pending', 100])
  ledger.clock.advance('1m')
  expect(await ledger.as('alice').proposals.get(id)).toMatchObject({ state: 'pending' })
})

test.each([
  ['expired', 'time passes', ({ ledger }) => ledger.clock.advance('2d')],
  ['cancelled', 'its caller withdraws it', ({ proposals, id }) => proposals.cancel(id)],
  ['lapsed', 'its contract changes', ({ ledger }) => ledger.upgrade(vaultOf(2))],
  ['lapsed', 'its policy changes', ({ ledger }) => ledger.upgrade(rulesOf(() => TWO_SIGNERS))],
  [
    'lapsed',
    'a policy has come and gone',
    async ({ ledger }) => {
      await ledger.upgrade(policy({ name: 'passing', governs: ['vault'], require() {} }))
      await ledger.approve((await ledger.as('officer').contracts.retire('passing')).id)
    },
  ],
  ['lapsed', 'its caller is revoked', ({ ledger }) => ledger.as('officer-1').users.revoke('alice@member-1')],
])('it has %s once %s', async (state, _, happen) => {
  const context = await setUp()
  const { ledger, id } = context
  await ledger.approve(id, 'ann')
  await happen(context)
  const bob = ledger.as('bob')
  await expect(bob.proposals.approve(id)).rejects.toMatchObject({ reason: 'PROPOSAL_ENDED', data: { state } })
  await expect(bob.proposals.wait(id)).rejects.toMatchObject({ code: 'DROPPED', reason: state })
  expect([await bob.proposals.list(), await bob.contract('vault').left()]).toEqual([[], 100])
  await ledger.as('officer-1').users.revoke('ann@member-1')
  expect((await bob.proposals.get(id)).progress).toMatchObject([{ needed: 2, approvedBy: ['member-1'] }])
})

test('as many rejections as it needs approvals end it, and only its caller cancels it', async () => {
  const { ledger, id, proposals } = await setUp()
  await refusedAs(ledger.as('officer-1').proposals.cancel(id), 'NOT_THE_CALLER')
  expect((await ledger.as('ann').proposals.reject(id, 'too much')).state).toBe('pending')
  expect((await ledger.as('bob').proposals.reject(id)).state).toBe('rejected')
  await expect(proposals.wait(id)).rejects.toMatchObject({ code: 'POLICY_REJECTED' })
  expect((await proposals.get(id)).votes[0]).toMatchObject({
    user: 'ann@member-1',
    approves: false,
    reason: 'too much',
  })
})

test('a failure at enactment ends it, with the error that the call would have given', async () => {
  const { ledger, pay, left, id, proposals } = await setUp()
  await ledger.approve(await parked(pay({ amount: 50 })))
  expect((await ledger.approve(id)).state).toBe('failed')
  await expect(proposals.wait(id)).rejects.toMatchObject({
    code: 'CONTRACT_FAILED',
    reason: 'EMPTY',
    data: { left: -10 },
  })
  expect(await left()).toBe(50)
})

test('it lapses if the law would now ask for other approvals', async () => {
  const { ledger, pay, id } = await setUp((ctx) =>
    ctx.table('vault', 'funds').get('all') < 40 ? approvals({ role: 'officer' }) : TWO_SIGNERS,
  )
  await pay({ amount: 1 })
  expect((await ledger.approve(id)).state).toBe('lapsed')
})

test.each([
  ['three members vote', () => TWO_SIGNERS, ['member-1', 'member-2', 'member-3']],
  ['a member that a rule names votes', () => all(TWO_SIGNERS, members('member-5')), ['member-5']],
])('it ends, and is not tried for ever, when %s against its enactment', async (_, demand, against) => {
  const { ledger, left, id } = await setUp(demand)
  ledger.setSettings('rules', { frozen: true }, ...against)
  expect(await ledger.approve(id)).toMatchObject({ state: 'rejected', reason: expect.stringContaining('frozen') })
  ledger.setSettings('rules', {})
  ledger.clock.advance('1h')
  expect(await left()).toBe(100)
})

test("no one but the ledger and its nodes can use the proposals' own methods", async () => {
  const { ledger, id } = await setUp()
  const own = ledger.as('officer-1').contract('_proposals')
  await unauthorized(own.due({ id }))
  await unauthorized(own.conclude({ id, state: 'enacted' }))
  await unauthorized(own.reportRefusal({ id, reason: 'no' }))
  await unauthorized(
    own.park({ calls: [], approvals: [], revisions: {}, preview: { events: [], writes: [], truncated: false } }),
  )
})

test('the largest call is enacted, and a larger one is refused', async () => {
  const { ledger, pay } = await setUp()
  expect((await ledger.approve(await parked(pay({ amount: 11, note: '"'.repeat(65_000) })))).state).toBe('enacted')
  await expect(pay({ amount: 11, note: 'x'.repeat(132_000) })).rejects.toMatchObject({
    code: 'LIMIT_EXCEEDED',
    reason: 'PROPOSAL_TOO_LARGE',
  })
})

test('many proposals are listed in pages, and each is enacted once', async () => {
  const { ledger, pay, left, proposals } = await setUp()
  const ids = await Promise.all(Array.from({ length: 60 }, () => parked(pay({ amount: 11 }))))
  expect(await proposals.list()).toHaveLength(61)
  const listed = async (who, all) => (await ledger.as(who).proposals.list({ all })).map(({ id }) => id)
  const oldestFirst = await listed('officer-3', false)
  expect([await listed('alice', false), await listed('bob', false)]).toEqual([oldestFirst, oldestFirst])
  expect(await listed('alice', true)).toEqual(oldestFirst.toReversed())
  const { list } = ledger.as('carol').contract('_proposals')
  expect([await list({}), await list({ all: true })]).toEqual([{ proposals: [] }, { proposals: [] }])
  await refusedAs(list({ after: 'x' }), 'INVALID_CURSOR')
  const ended = await Promise.all(ids.slice(0, 12).map((id) => ledger.approve(id, 'ann', 'bob')))
  expect([ended.filter(({ state }) => state === 'enacted').length, await left()]).toEqual([9, 1])
})

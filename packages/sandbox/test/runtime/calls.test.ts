import { beforeAll, describe, expect, test } from '@jest/globals'
import { mayReadEvent } from '@psephos/core'
import fc from 'fast-check'
import { Inadmissible } from '@psephos/protocol'
import { Op, TABLE_OPS } from '@psephos/contract/calls'
import { build, genesisWith, openLedger, thrownBy } from './harness.js'

const BANK = `let count = 0; export default contract({
  name: 'bank',
  callableBy: ['shop'],
  state: { paid: table(t.bigint()) },
  events: { Paid: t.object({ amount: t.bigint() }) },
  methods: {
    pay: method({ amount: t.bigint() }, (ctx, { amount }) => {
      if (amount > 100n) fail('TOO_MUCH')
      ctx.state.paid.put(ctx.id, amount)
      ctx.emit('Paid', { amount }, { to: [ctx.caller.id, 'initech'] })
      return { caller: ctx.caller.id, via: ctx.via, id: ctx.id }
    }),
    bounce: method({}, (ctx) => ctx.call('shop', 'relay', { contract: 'bank', name: 'pay', args: { amount: 1n } })),
    emit: method({ name: t.string(), data: t.unknown() }, (ctx, { name, data }) => ctx.emit(name, data)),
    close: method({}, () => 'closed', { allow: [{ role: 'officer', member: 'acme' }] }),
    keep: method({ price: t.secret(t.bigint()) }, (_, { price }) => Object.keys(price.recipients)),
    random: method({}, () => Math.random()),
    count: method({}, () => ++count),
    spin: method({}, () => { for (;;) try { for (;;); } catch {} }),
    later: method({}, () => Promise.resolve(1)),
  },
  queries: {
    statement: query({ of: t.user() }, (ctx, { of }) => ctx.user(of), { allow: (ctx, { of }) => of !== 'bob@globex' }),
    loop: query({}, (ctx) => ctx.query('bank', 'loop')),
  },
})`
const relay = (name) => `const target = { contract: t.string(), name: t.string(), args: t.unknown() }
const relay = (ctx, { contract, name, args }) => { try { return ctx.call(contract, name, args) } catch { return 'caught' } }
export default contract({ name: '${name}', callableBy: ['bank'], state: { log: set() },
  methods: { relay: method(target, (ctx, args) => (ctx.state.log.add(ctx.id), relay(ctx, args))) },
  queries: { peek: query(target, relay) } })`
const BANK_RULES = `export default policy({ name: 'bank-rules', governs: ['bank'],
  require: (ctx, tx) => (tx.args.amount === 13n ? forbid('UNLUCKY', { via: tx.via }) : undefined),
  vote: (ctx, tx) => (tx.args.amount === 4n ? reject('not four') : approve()) })`
/** Talks to the replica with no library in between, and says what came back. */
const RAW = `const { host } = globalThis.__psephos
export default contract({ name: 'raw', callableBy: ['raw'],
  state: { a: counter(), b: table(t.object({ x: t.optional(t.string()) }), { indexes: { x: { on: 'x', unique: true } } }), c: set() },
  methods: { send: method({ ops: t.unknown() }, (_, { ops }) => ops.map(([op, a, b]) => host(op, a, b))) } })`

let ledger
beforeAll(async () => {
  ledger = await openLedger(
    await genesisWith(await Promise.all([BANK, relay('shop'), relay('stranger'), BANK_RULES, RAW].map(build))),
  )
})
const call = (target, args) => ledger.call('alice@acme', target, args)
const pay = (amount) => ({ contract: 'bank', name: 'pay', args: { amount } })

describe('one contract calling another', () => {
  test('keeps the caller, and names itself in via', () => {
    expect(call('shop.relay', pay(1n)).result).toMatchObject({ caller: 'alice@acme', via: 'shop' })
    expect(call('bank.pay', { amount: 1n }).result.via).toBeUndefined()
  })

  test("is no way round the callee's policy", () => {
    expect(call('shop.relay', pay(13n))).toMatchObject({ kind: 'forbidden', data: { via: 'shop' }, writes: [] })
    expect(call('shop.relay', pay(4n)).vote).toEqual({ verdict: 'reject', reason: 'not four' })
  })

  test.each([
    ['shop.relay', pay(101n), 'TOO_MUCH'],
    ['shop.relay', pay('1'), 'INVALID_ARGUMENT'],
    ['shop.relay', { contract: 'bank', name: 'close' }, 'NOT_ALLOWED'],
    ['shop.relay', { contract: 'nobody', name: 'pay' }, 'UNKNOWN_CONTRACT'],
    ['shop.peek', pay(1n), 'READ_ONLY'],
    ['stranger.relay', pay(1n), 'NOT_CALLABLE'],
    ['bank.bounce', {}, 'REENTRANT_CALL'],
    ['bank.loop', {}, 'TOO_DEEP'],
  ])('fails as a whole, even inside try: %s %#', (target, args, reason) => {
    expect(call(target, args)).toMatchObject({ reason, writes: [], events: [] })
  })
})

describe('a batch', () => {
  test('gives each call to a contract an id of its own', () => {
    const { id, results } = ledger.batch('alice@acme', [
      ['bank.pay', { amount: 1n }],
      ['shop.relay', pay(2n)],
    ])
    expect(results.map((result) => result.id)).toEqual([id, `${id}.1`])
  })

  test('is all or nothing', () => {
    const calls = [1n, 101n].map((amount) => ['bank.pay', { amount }])
    expect(ledger.batch('alice@acme', calls)).toMatchObject({ reason: 'TOO_MUCH', writes: [], events: [] })
  })

  test('may have a thousand calls', () => {
    const { results, vote } = ledger.batch('alice@acme', Array(1000).fill(['bank.pay', { amount: 1n }]))
    expect([results.length, vote.verdict]).toEqual([1000, 'approve'])
  })
})

test('allow keeps others out', () => {
  expect(ledger.call('officer@acme', 'bank.close').result).toBe('closed')
  for (const user of ['alice@acme', 'officer@globex'])
    expect(thrownBy(() => ledger.call(user, 'bank.close')).code).toBe('unauthorized')
  const statement = (of) => ledger.query('alice@acme', 'bank.statement', { of }).result
  expect(thrownBy(() => statement('bob@globex')).code).toBe('unauthorized')
  expect(statement('officer@globex')).toEqual({ id: 'officer@globex', member: 'globex', roles: ['officer'] })
  expect(statement('nobody@globex')).toBeUndefined()
})

test('events are checked against their schemas, and may be addressed', () => {
  expect(call('bank.emit', { name: 'Paid', data: { amount: 1 } }).message).toMatch(/Paid\.amount/)
  expect(call('bank.emit', { name: 'toString' }).message).toMatch(/declared are: Paid/)
  const [event] = call('bank.pay', { amount: 1n }).events
  const mayRead = (id, ...roles) => mayReadEvent({ id, member: id.split('@')[1], roles }, event)
  expect([
    mayRead('alice@acme'),
    mayRead('carol@initech'),
    mayRead('x@globex', 'auditor'),
    mayRead('dan@acme'),
  ]).toEqual([true, true, true, false])
})

test('a secret must be encrypted, and the refusal does not repeat it', () => {
  const price = { format: 1, recipients: { 'bob@globex': Uint8Array.of(1) }, ciphertext: Uint8Array.of(2) }
  expect(call('bank.keep', { price }).result).toEqual(['bob@globex'])
  expect(thrownBy(() => call('bank.keep', { price: 4711n })).message).toBe(
    'bank.keep: price: expected a secret, made by ledger.encrypt',
  )
})

test('nothing differs between runs', () => {
  expect(call('bank.random').message).toMatch(/ctx\.id.*\(main\.ts:17\)/)
  expect([call('bank.count').result, call('bank.count').result]).toEqual([1, 1])
  expect(call('bank.spin')).toMatchObject({ kind: 'limit', reason: 'OUT_OF_FUEL' })
  expect(call('bank.later').message).toMatch(/Promise/)
})

test("what the state throws passes through the contract's own try untouched", () => {
  const suspension = new (class Suspension {})()
  const { get } = ledger.state
  ledger.state.get = function (key) {
    if (key.endsWith("'bank")) throw suspension
    return get.call(this, key)
  }
  const thrown = thrownBy(() => call('shop.relay', pay(1n)))
  delete ledger.state.get
  expect(thrown).toBe(suspension)
})

describe('nonsense', () => {
  const texts = [
    '',
    '"k"',
    '{"$n":"1"}',
    '{"x":"1"}',
    '{"x":"\\ud800"}',
    'true',
    'null',
    '[]',
    '{}',
    '{"limit":1}',
    'x',
    '\ud800',
    '{"$u":0}',
  ]
  const text = fc.oneof(
    fc.constantFrom(...texts, '["raw","send"]', '{"to":[1]}', '{"after":"20"}'),
    fc.json({ maxDepth: 2 }),
  )

  test('from a guest gives an outcome, and writes only its own tables', () => {
    const op = fc.oneof(
      fc.integer({ min: 0, max: 5 * TABLE_OPS }),
      fc.nat(17).map((n) => TABLE_OPS * (1 + (n % 3)) + Math.floor(n / 3)),
    )
    fc.assert(
      fc.property(fc.array(fc.tuple(op, text, text), { maxLength: 6 }), (ops) => {
        expect(call('raw.send', { ops }).writes.filter(([key]) => !key.startsWith('raw/'))).toEqual([])
      }),
      { seed: 1, numRuns: 1500 },
    )
    expect(call('raw.send', { ops: [[Op.system, 'setCommittee', '[]']] }).result[0]).toMatch(/^!\["NOT_AVAILABLE"/)
  })

  test('from a caller gives an outcome or is inadmissible', () => {
    const any = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('\ud800', 'a', ['\ud800'], [], undefined))
    const name = {
      contract: fc.constantFrom('raw', '_registry', '_ledger', '\ud800'),
      table: fc.constantFrom('a', 'b', 'code', 'constructor'),
    }
    const row = fc.record({ ...name, key: any })
    const options = fc.dictionary(fc.constantFrom('prefix', 'from', 'to', 'after', 'limit', 'reverse'), any, {
      maxKeys: 2,
    })
    const scan = fc.record({ ...name, index: fc.constantFrom(undefined, '', 'x'), options })
    const request = fc.oneof(
      fc.tuple(fc.constant('get'), row),
      fc.tuple(fc.constant('scan'), scan),
      fc.tuple(
        fc.constant('commit'),
        fc.record({ ranges: fc.array(scan, { maxLength: 1 }), writes: fc.array(row, { maxLength: 1 }) }),
      ),
      fc.tuple(
        fc.constantFrom('contracts', 'manifest', 'backfill', 'enact', 'toString'),
        fc.dictionary(fc.constantFrom('after', 'name', 'contract', 'id'), any, { maxKeys: 1 }),
      ),
    )
    fc.assert(
      fc.property(request, ([method, args]) => {
        try {
          expect(ledger.call('officer@acme', `_ledger.${method}`, JSON.stringify(args)).writes).toEqual([])
        } catch (error) {
          expect(error).toBeInstanceOf(Inadmissible)
        }
      }),
      { seed: 1, numRuns: 1500 },
    )
  })
})

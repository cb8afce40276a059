import { beforeAll, describe, expect, test } from '@jest/globals'
import { approve, defineVoter } from '@psephos/contract'
import { encodeValue, hashHex } from '@psephos/core'
import { RUN_JOB } from '@psephos/protocol/jobs'
import { nameShard, SHARDS_KEY } from '@psephos/protocol/shards'
import { build, genesisWith, keyFor, openLedger } from './harness.js'

const NETWORK = hashHex('this shard')
const PRICE = "{ to: 'bob@globex', amount: 5n }"

const runner = (name) => `export default contract({ name: '${name}', callableBy: ['shop'],
  methods: { run: method({ code: t.string(), law: t.optional(t.string()), say: t.optional(t.string()) },
    (ctx, { code }) => eval(code)),
    buy: method({ amount: t.bigint() }, (ctx, { amount }) => ctx.claim('cash', 'coin', 'pay', { to: 'bob@globex', amount }).id) },
  queries: { look: query({ code: t.string() }, (ctx, { code }) => eval(code)) } })`

const RULES = `export default policy({ name: 'rules', governs: ['shop'],
  require: (ctx, tx) => eval(tx.args.law), vote: (ctx, tx) => (tx.args.say ? eval(tx.args.say) : approve()) })
Object.assign(globalThis, { forbid, reject })`

let genesis
beforeAll(async () => {
  genesis = await genesisWith(await Promise.all([runner('shop'), runner('stall'), RULES].map(build)))
})

let count = 0
function payment(args = {}, call = {}) {
  const destination = { genesisHash: NETWORK, contract: 'shop' }
  const whole = { to: 'bob@globex', amount: 5n, destination, ...args }
  const id = hashHex(`${count++}`)
  return { id, shard: 'cash', caller: keyFor('alice@acme'), contract: 'coin', method: 'pay', args: whole, ...call }
}

async function openShard(options = {}) {
  const ledger = await openLedger(genesis, options)
  nameShard(ledger.state, 'goods')
  ledger.state.commit()
  const asText = (call) => (typeof call.args === 'string' ? call : { ...call, args: encodeValue(call.args) })
  const span = (calls, linked, more = {}) =>
    ledger.batch('alice@acme', calls, more.id, { network: NETWORK, linked: linked?.map(asText), ...more })
  return { ...ledger, span, run: (code, linked, more = {}) => span([['shop.run', { code, ...more }]], linked) }
}

describe('ctx.shard and ctx.linked', () => {
  test('are main and empty on a ledger that knows no shards', async () => {
    const ledger = await openLedger(genesis)
    expect(ledger.call('alice@acme', 'shop.run', { code: '[ctx.shard, ctx.linked]' }).result).toEqual(['main', []])
  })

  test('give the name and the decoded calls, in nested calls and queries too', async () => {
    const { run, query } = await openShard()
    const linked = [payment({ memo: Uint8Array.of(1) }), payment({}, { method: 'burn' })]
    const code = '[ctx.shard, ctx.linked]'
    for (const how of ['call("stall", "run"', 'self.call("stall", "run"', 'query("stall", "look"'])
      expect(run(`ctx.${how}, { code: '${code}' })`, linked).result).toEqual(['goods', linked])
    expect(run(code, linked).result).toEqual(['goods', linked])
    expect(query('alice@acme', 'shop.look', { code }).result).toEqual(['goods', []])
  })

  test('read the arguments as their own shard does, however they are spelt', async () => {
    const { run } = await openShard()
    const spelt = ['{ "b": 1, "a": 2, "a": 3 }', '{"$u":0}', 'null'].map((args) => payment({}, { args }))
    expect(run('ctx.linked.map(({ args }) => args)', spelt).result).toEqual([{ a: 3, b: 1 }, {}, {}])
    expect(run('ctx.linked', [payment({}, { args: '{' })])).toMatchObject({ reason: 'INVALID_VALUE' })
  })

  test('cost a call that does not use them no read and no fuel', async () => {
    const { span } = await openShard()
    const cost = (code, linked) => {
      const budgets = []
      const { reads } = span([['shop.run', { code }]], linked, { budgets })
      return { reads, fuel: budgets.map(({ used }) => used) }
    }
    expect(cost('1', [payment({ memo: 'x'.repeat(100_000) })])).toEqual(cost('1', undefined))
    expect(cost('ctx.linked.length', [payment()]).reads).not.toContain(SHARDS_KEY)
    expect(cost('ctx.shard', undefined).reads).toContain(SHARDS_KEY)
  })

  test('a job sees its shard, and none of the calls that were linked when it was scheduled', async () => {
    const { run, call } = await openShard()
    const code = 'ctx.emit("Seen", [ctx.shard, ctx.linked])'
    const id = run(`ctx.schedule(0, 'run', { code: '${code}' })`, [payment()]).result
    expect(call('node@acme', `_ledger.${RUN_JOB}`, { id }).events).toMatchObject([{ data: '["goods",[]]' }])
  })

  test('are seen by both hooks of a policy', async () => {
    const { run } = await openShard()
    const seen = '`${ctx.shard} ${ctx.linked[0].args.amount}`'
    expect(run('1', [payment()], { law: `forbid(${seen})` })).toMatchObject({ kind: 'forbidden', reason: 'goods 5' })
    expect(run('1', [payment()], { say: `reject(${seen})` }).vote).toEqual({ verdict: 'reject', reason: 'goods 5' })
  })

  test('are seen by a voter', async () => {
    const seen = []
    const check = (_, { shard, linked }) => (seen.push({ shard, linked }), approve())
    const { run } = await openShard({ voters: [defineVoter({ governs: ['shop'], timeoutMs: 30_000, check })] })
    const linked = [payment()]
    for (const given of [linked, undefined]) await new Promise((resume) => run('1', given).vote.onAnswer(resume))
    expect(seen).toEqual([
      { shard: 'goods', linked },
      { shard: 'goods', linked: [] },
    ])
  })
})

describe('ctx.claim', () => {
  const CLAIM = `ctx.claim('cash', 'coin', 'pay', ${PRICE})`
  const buy = (contract = 'shop', amount = 5n) => [`${contract}.buy`, { amount }]

  test('gives the call that fits, and writes nothing', async () => {
    const { run } = await openShard()
    const linked = [payment({ amount: 6n }), payment()]
    expect(run(CLAIM, linked)).toMatchObject({ result: linked[1], writes: [] })
  })

  test('takes each call once, in one call or across a batch', async () => {
    const { run, span } = await openShard()
    const two = [payment(), payment()]
    expect(span([buy(), buy()], two).results).toEqual(two.map(({ id }) => id))
    expect(span([buy(), buy(), buy()], two).reason).toBe('ALREADY_CLAIMED')
    expect(run(`${CLAIM}; ${CLAIM}`, [payment()]).reason).toBe('ALREADY_CLAIMED')
    expect(span([buy(), buy('stall')], [payment()]).reason).toBe('WRONG_DESTINATION')
  })

  const elsewhere = { genesisHash: hashHex('a third shard'), contract: 'shop' }
  test.each([
    ['no other shard', undefined, 'NOTHING_TO_CLAIM', 'spans no other shard'],
    ['nothing disclosed', [], 'NOTHING_TO_CLAIM', 'disclose'],
    ['another shard', [payment({}, { shard: 'toys' })], 'NOTHING_TO_CLAIM', 'disclose'],
    ['another contract', [payment({}, { contract: 'toy' })], 'NOTHING_TO_CLAIM', 'has none'],
    ['another method', [payment({}, { method: 'quote' })], 'NOTHING_TO_CLAIM', 'has none'],
    ['another amount', [payment({ amount: 4n })], 'NOTHING_TO_CLAIM', 'differs in: amount'],
    ['a field unheard of', [payment({ refundable: true })], 'NOTHING_TO_CLAIM', 'differs in: refundable'],
    ['no destination', [payment({ destination: undefined })], 'WRONG_DESTINATION', NETWORK],
    ['a third shard as its destination', [payment({ destination: elsewhere })], 'WRONG_DESTINATION', NETWORK],
  ])('refuses a payment with %s', async (_, linked, reason, words) => {
    const { run } = await openShard()
    expect(run(CLAIM, linked)).toMatchObject({ reason, message: expect.stringContaining(words) })
  })

  test('is not loosened by an undefined field, a catch, a changed ctx.linked or a destination of its own', async () => {
    const { run } = await openShard()
    const cheap = [payment({ amount: 1n })]
    const anyAmount = "ctx.claim('cash', 'coin', 'pay', { to: 'bob@globex', amount: undefined })"
    for (const code of [anyAmount, `try { ${CLAIM} } catch {}`, `ctx.linked[0].args.amount = 5n; ${CLAIM}`])
      expect(run(code, cheap).reason).toBe('NOTHING_TO_CLAIM')
    expect(run("ctx.claim('cash', 'coin', 'pay', ctx.linked[0].args)", cheap).reason).toBe('INVALID_VALUE')
    expect(run("ctx.claim('cash', 'coin', 'pay')", cheap).reason).toBe('INVALID_VALUE')
  })

  test('finds the nearest of a thousand calls, however much it wants', async () => {
    const { run } = await openShard()
    const linked = Array.from({ length: 1000 }, (_, index) => payment({ amount: BigInt(index) }))
    const wordy = `ctx.claim('cash', 'coin', 'pay', { ...${PRICE}, memo: 'x'.repeat(200_000) })`
    expect(run(wordy, linked).message).toMatch(/differs in: memo$/)
    expect(run(CLAIM, [payment({ amount: 4n }), payment({ destination: elsewhere })]).reason).toBe('WRONG_DESTINATION')
  })

  test('is for methods only', async () => {
    const { run } = await openShard()
    expect(run(`ctx.query('shop', 'look', { code: "${CLAIM}" })`, [payment()]).reason).toBe('READ_ONLY')
    expect(run('1', [payment()], { law: CLAIM }).reason).toBe('READ_ONLY')
  })

  test('settles a batch of a thousand, in any order, within its fuel', async () => {
    const { span } = await openShard()
    const linked = Array.from({ length: 1000 }, (_, index) => payment({ amount: BigInt(index) }))
    const wanted = linked.toReversed()
    const calls = wanted.map(({ args }) => buy('shop', args.amount))
    expect(span(calls, linked).results).toEqual(wanted.map(({ id }) => id))
  })
})

import { afterAll, expect, test } from '@jest/globals'
import { contract, fail, method, query, t, table } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import { ACT, SWALLOWED } from '../../sandbox/test/runtime/swallowing.js'

const act = new Function('fail', `${ACT} return act`)(fail)
const swallower = contract({
  name: 'swallower',
  state: { rows: table(t.unknown()) },
  methods: {
    go: method({ how: t.string() }, (ctx, { how }) => {
      ctx.state.rows.put(how, 1)
      act(ctx, how)
    }),
  },
  queries: { has: query({ how: t.string() }, (ctx, { how }) => ctx.state.rows.has(how)) },
})
const ledger = await testLedger({ members: 1, contracts: [swallower] })
afterAll(() => ledger.close())
const calls = ledger.as('alice').contract('swallower')

test.each(Object.entries(SWALLOWED))(
  '%s ends an inline contract as it does one in the sandbox',
  async (how, [, reason]) => {
    await expect(calls.go({ how })).rejects.toMatchObject({ code: 'CONTRACT_FAILED', reason })
    expect(await calls.has({ how })).toBe(false)
  },
)

test('an async callback that finishes is no failure, and outside a call `fail` throws', async () => {
  await calls.go({ how: 'harmless' })
  expect(await calls.has({ how: 'harmless' })).toBe(true)
  expect(() => fail('NO')).toThrow('NO')
})

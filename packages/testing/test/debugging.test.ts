import { afterAll, afterEach, expect, jest, test } from '@jest/globals'
import { contract, query } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import inner from './noisy/inner.js'
import noisy from './noisy/noisy.js'

const printed = []
const log = jest.spyOn(console, 'log').mockImplementation((text) => printed.push(text))
const ledgers = {
  'in the sandbox': await testLedger({ contracts: [noisy, inner] }),
  'outside it': await testLedger({ contracts: [noisy, inner], sandbox: false }),
}
const atStart = printed.splice(0)
const alice = ledgers['in the sandbox'].as('alice')
const { split } = alice.contract('noisy')
afterEach(() => void printed.splice(0))
afterAll(async () => {
  log.mockRestore()
  for (const ledger of Object.values(ledgers)) await ledger.close()
})

test('init prints once for each ledger', () => expect(atStart).toEqual(['init', 'init']))

test.each(Object.entries(ledgers))('%s, each call prints once and in order, even if it fails', async (_, ledger) => {
  const { split } = ledger.as('alice').contract('noisy')
  for (const share of [1, 1, 101]) await split({ share }).catch(() => {})
  const once = ['before 0', 'inner 1', 'after']
  expect(printed).toEqual([...once, ...once, 'before 0', 'inner 101'])
})

test('a query prints, with what its getters give', async () => {
  await alice.contract('noisy').who()
  expect(printed).toEqual(["{ id: 'alice@member-1', member: 'member-1', roles: [] }"])
})

test("an error has the stack through the author's files and calling contracts", async () => {
  const error = await split({ share: 101 }).catch((error) => error)
  expect(error.message).toBe('EXCEPTION: inner: RangeError: over 100 (rules.ts:2)')
  expect(error.contractStack.map((frame) => frame.replace(/:\d+\)$/, ')'))).toEqual([
    'inner (rules.ts:2)',
    'inner (rules.ts:6)',
    'inner (inner.ts:10)',
    'noisy (noisy.ts:10)',
  ])
  expect(error.stack).toContain([error.message, ...error.contractStack].join('\n    at '))
})

test('outside the sandbox, an exception has its frames too', async () => {
  const error = await ledgers['outside it']
    .as('alice')
    .contract('inner')
    .split({ share: 101 })
    .catch((error) => error)
  expect(error.stack).toMatch(/rules\.ts:2:.*rules\.ts:6:.*inner\.ts:10:/s)
})

test.each([
  [101, 'CONTRACT_FAILED'],
  ['many', 'INVALID_ARGUMENT'],
])('a batch names the call that failed: %p', async (share, code) => {
  const calls = [1, share, 3].map((share) => split.prepare({ share }))
  const message = expect.stringContaining('calls[1] (noisy.split): ')
  await expect(alice.batch(calls)).rejects.toMatchObject({ code, callIndex: 1, message })
})

test('code that cannot be built is run, with a warning that says why', async () => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {})
  const here = contract({ name: 'here', queries: { one: query({}, () => 1) } })
  await (await testLedger({ contracts: [here, inner], members: 1 })).close()
  expect(warn.mock.calls).toEqual([
    [expect.stringMatching(/here runs outside the sandbox.*default export/), expect.anything()],
  ])
  warn.mockRestore()
})

import { expect, test } from '@jest/globals'
import { build, genesisWith, openLedger } from './harness.js'

const genesis = await genesisWith([
  await build(`const large = Array.from({ length: 2000 }, (_, at) => ({ at })), small = 1
export default contract({ name: 'log', state: { rows: table(t.int()) }, methods: {
  large: method({}, () => console.log(large)),
  small: method({}, () => console.log(small)),
  sly: method({}, (ctx) => {
    let looks = 0
    console.log({ get a() { ctx.state.rows.put('seen', 1); return ++looks }, get b() { return ++looks } })
    console.warn('%s', { toString: () => ++looks })
    return looks
  }),
  kinds: method({}, () => {
    const loop = { list: [1n, -0, null, undefined, 'a'] }
    loop.self = loop
    console.log('%d of', 2, loop)
    console.info(new Map([[1, new Set('a')]]), Uint8Array.of(7), new Date(0), new TypeError('no'), () => {})
    console.assert(true, 'unseen')
    console.assert(false, 'seen')
  }),
  spin: method({}, () => { for (let at = 0; ; at++) console.log(at) }),
} })`),
])

async function open(onConsole) {
  const ledger = await openLedger(genesis, { onConsole })
  const execute = ledger.executor.execute.bind(ledger.executor)
  let budgets
  ledger.executor.execute = (request, ...rest) => execute({ ...request, budgets: (budgets = []) }, ...rest)
  return (method) => ({ ...ledger.call('alice@acme', `log.${method}`, {}, 'a'.repeat(64)), fuel: budgets[0].used })
}

let printed
const [real, dev] = [await open(undefined), await open((_, lines) => (printed = lines.map(({ text }) => text)))]

test.each(['large', 'sly', 'kinds', 'spin'])(
  '%s has the same outcome, reads, writes and fuel, printed or not',
  (name) => {
    printed = []
    expect(dev(name)).toEqual(real(name))
    expect(printed.length).toBeGreaterThan(0)
  },
)

test('what is logged is not looked at, and its size costs nothing', () => {
  expect(dev('sly')).toMatchObject({ result: 0, writes: [] })
  expect(Math.abs(real('large').fuel - real('small').fuel)).toBeLessThan(20)
})

test('values print as in Node.js', () => {
  dev('kinds')
  expect(printed.map((text) => text.replace(/\s+/g, ' '))).toEqual([
    "2 of { list: [ 1n, -0, null, undefined, 'a' ], self: [Circular] }",
    "Map(1) { 1 => Set(1) { 'a' } } Uint8Array(1) [ 7 ] 1970-01-01T00:00:00.000Z TypeError: no [Function]",
    'Assertion failed seen',
  ])
})

test('a call that never ends prints its first lines', () => {
  expect(dev('spin').reason).toBe('OUT_OF_FUEL')
  expect(printed.slice(-2)).toEqual(['999', '(only the first 1000 lines are shown)'])
})

import { beforeAll, expect, test } from '@jest/globals'
import { build, genesisWith, openLedger, thrownBy } from './harness.js'

const FILES = `export default contract({
  name: 'files',
  state: { readers: table(t.user()), cards: table(t.object({ pin: t.int() })) },
  methods: {
    share: method({ to: t.optional(t.user()) }, ({ state }, { to }) => to ? state.readers.put(0, to) : state.readers.delete(0)),
    issue: method({ from: t.int(), to: t.int() }, (ctx, { from, to }) => {
      for (let key = from; key < to; key++) ctx.state.cards.put(key, { pin: key % 5001 })
    }),
  },
  queries: { read: query({}, () => 'text', { allow: (ctx) => ctx.state.readers.get(0).includes(ctx.caller.id) }) },
})`
const NEST = `export default contract({ name: 'nest', queries: {
  down: query({ levels: t.int() }, (ctx, { levels }) =>
    levels > 0 ? ctx.query('nest', 'down', { levels: levels - 1 }) : ctx.query('leaf', 'one')) } })`
/** Its schema is as deep as any may be, and must be described within the stack that loading has. */
const LEAF = `let deep = t.int(); for (let depth = 1; depth < 16; depth++) deep = t.object({ deep })
export default contract({ name: 'leaf', state: { deep: table(deep) }, queries: { one: query({}, () => 1) } })`
const rulesOf = (version) => `export default policy({ name: 'rules', version: ${version}, governs: ['files'],
  require(ctx, tx) {
    if (tx.args.to !== 'bob@globex') return
    return ctx.table('files', 'cards').has(0)
      ? forbid('x'.repeat(2000), 'y'.repeat(20_000))
      : approvals({ role: 'officer' })
  } })`

let genesis
beforeAll(async () => {
  genesis = await genesisWith(await Promise.all([FILES, NEST, LEAF, rulesOf(1)].map(build)))
})

test('code that is first loaded deep inside a call gives what cached code gives', async () => {
  const [warm, cold] = [await openLedger(genesis), await openLedger(genesis)]
  const down = (ledger, levels) => ledger.query('alice@acme', 'nest.down', { levels })
  expect(down(warm, 7).result).toBe(1)
  expect(down(warm, 8).reason).toBe('TOO_DEEP')
  expect(down(cold, 8)).toEqual(down(warm, 8))
})

test('an allow function that throws refuses the caller', async () => {
  const { call, query } = await openLedger(genesis)
  call('alice@acme', 'files.share', { to: 'alice@acme' })
  expect(query('alice@acme', 'files.read').result).toBe('text')
  call('alice@acme', 'files.share')
  expect(thrownBy(() => query('alice@acme', 'files.read'))).toMatchObject({
    code: 'unauthorized',
    message: expect.stringMatching(/allow function failed: .*TypeError/),
  })
})

test('a proposal to retire a policy lapses when that policy is upgraded', async () => {
  const { call, query, deploy } = await openLedger(genesis)
  const { id } = call('officer@acme', '_registry.retire', { policy: 'rules' })
  const state = () => query('officer@acme', '_proposals.get', { id }).result.state
  expect(state()).toBe('pending')
  await deploy(rulesOf(2))
  expect(state()).toBe('lapsed')
})

test('a proposal whose enactment fails at great length still ends', async () => {
  const { call, query } = await openLedger(genesis)
  const { id } = call('alice@acme', 'files.share', { to: 'bob@globex' })
  call('officer@globex', '_proposals.approve', { id })
  call('alice@acme', 'files.issue', { from: 0, to: 1 })
  call('node@acme', '_ledger.enact', { id })
  expect(query('alice@acme', '_proposals.get', { id }).result.state).toBe('failed')
})

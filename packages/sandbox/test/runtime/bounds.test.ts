import { beforeAll, expect, test } from '@jest/globals'
import { ledgerWith, thrownBy } from './harness.js'

const SHOP = `export default contract({ name: 'shop', state: {
    items: table(t.object({ price: t.bigint({ min: 1n }), owner: t.user(), size: t.optional(t.enum('small', 'large')) }), {
      key: t.int({ min: 1 }), open: true, indexes: { price: 'price', owner: ['owner', 'price'], size: 'size' } }),
    totals: counter({ key: t.user() }),
    pairs: set({ key: t.tuple(t.string(), t.bigint()) }),
  },
  init({ state }) {
    for (const key of [1, 2, 3]) state.items.put(key, { price: BigInt(5 * key), owner: 'alice@acme', size: 'small' })
    state.totals.add('alice@acme', 1)
    state.pairs.add(['a', 1n])
  },
  methods: { use: method({ name: t.string(), verb: t.string(), key: t.unknown() }, (ctx, { name, verb, key }) => ctx.state[name][verb](key)) },
  queries: { scan: query({ table: t.string(), index: t.optional(t.string()), options: t.unknown() }, (ctx, { table, index, options }) =>
    (index ? ctx.state[table].by(index) : ctx.state[table]).scan(options)) } })`
const RULES = `export default policy({ name: 'rules', governs: ['shop'], require(ctx, tx) {
  if (tx.args.key === 99) ctx.table('shop', 'items').by('price').scan({ from: 10 }) } })`

let ledger
beforeAll(async () => {
  ledger = await ledgerWith(SHOP, RULES)
})

test.each([
  ['items', 'price', { from: 10n }, 2],
  ['items', 'price', { from: -1n, to: [10n] }, 1],
  ['items', 'price', { prefix: 0n }, 0],
  ['items', 'owner', { prefix: 'alice@acme', from: ['alice@acme', 15n] }, 1],
  ['items', 'owner', { from: 'a', to: 'b' }, 3],
  ['items', 'size', { prefix: 'small' }, 3],
  ['items', undefined, { from: 0, to: 2.5 }, 2],
  ['items', undefined, { prefix: [] }, 3],
  ['totals', undefined, { prefix: 'ali' }, 1],
  ['pairs', undefined, { prefix: ['a'], from: 'a', to: ['a', 2n] }, 1],
])('%s by %s with %p finds %i', (table, index, options, count) => {
  expect(ledger.query('alice@acme', 'shop.scan', { table, index, options }).result.rows).toHaveLength(count)
})

test.each([
  ['items', 'price', { from: 10 }, 'scan.from: expected a bigint such as 5n, got 10'],
  ['items', 'price', { to: '10' }, 'scan.to: expected a bigint'],
  ['items', 'price', { prefix: [10n, 2] }, 'scan.prefix: expected an array of at most 1'],
  ['items', 'owner', { prefix: ['alice@acme', 5] }, 'scan.prefix[1]: expected a bigint'],
  ['items', 'owner', { prefix: 'Alice@acme' }, 'scan.prefix: expected a user id'],
  ['items', 'size', { prefix: 'smal' }, 'scan.prefix: expected one of "small", "large"'],
  ['items', undefined, { from: 2n }, 'scan.from: expected a number'],
  ['items', undefined, { after: '2' }, 'scan.after: expected a number'],
  ['items', undefined, { prefix: [2] }, 'scan.prefix: expected a whole number'],
  ['totals', undefined, { prefix: ['alice@acme'] }, 'scan.prefix: expected a user id'],
  ['pairs', undefined, { to: ['a', 2] }, 'scan.to[1]: expected a bigint'],
  ['pairs', undefined, { prefix: 1 }, 'scan.prefix: expected a string'],
])('%s by %s with %p is refused, in a contract and from outside', (table, index, options, message) => {
  const args = { table, index, options }
  const refused = { message: expect.stringContaining(message) }
  expect(ledger.query('alice@acme', 'shop.scan', args)).toMatchObject({ reason: 'INVALID_VALUE', ...refused })
  const direct = () => ledger.query('officer@acme', '_ledger.scan', { contract: 'shop', ...args })
  expect(thrownBy(direct)).toMatchObject({ code: 'invalid', ...refused })
})

test('the cursor of another index is refused', () => {
  const scan = (index, options) => ledger.query('alice@acme', 'shop.scan', { table: 'items', index, options })
  const after = scan('owner', { limit: 1 }).result.next
  expect(scan('owner', { after }).result.rows).toHaveLength(2)
  expect(scan('price', { after }).message).toMatch(/scan\.after/)
})

test.each([
  ['items', 'delete', '1'],
  ['items', 'has', 1n],
  ['pairs', 'delete', ['a', 1]],
  ['totals', 'get', 'alice'],
])('%s.%s(%p) is refused', (name, verb, key) => {
  expect(ledger.call('alice@acme', 'shop.use', { name, verb, key }).message).toMatch(`${name}.key`)
})

test("an interactive delete and a policy's scan are checked too", () => {
  const writes = [{ contract: 'shop', table: 'items', key: '1' }]
  expect(thrownBy(() => ledger.call('alice@acme', '_ledger.commit', { writes })).code).toBe('invalid')
  const { message } = ledger.call('alice@acme', 'shop.use', { name: 'items', verb: 'has', key: 99 })
  expect(message).toMatch(/require hook of rules.*scan\.from/)
})

test('arguments with a number that was rounded as it was read are refused', () => {
  const use = (key) => ledger.call('alice@acme', 'shop.use', `{"verb":"has", "name":"items", "key":${key}}`)
  expect(use('1.0').result).toBe(true)
  expect(thrownBy(() => use('1.00000000000000000001'))).toMatchObject({ code: 'invalid', path: 'key' })
})

test('a migration pages through, reads and deletes rows by their old keys, and writes only new ones', async () => {
  const cells = (key, rest) =>
    `export default contract({ name: 'cells', state: { cells: table(t.int(), { key: ${key} }) }, ${rest} })`
  const { deploy, query } = await ledgerWith(
    cells('t.int()', 'init({ state }) { for (const key of [1, 2, 3]) state.cells.put(key, key) }'),
  )
  const migration = (newKey) => `version: 2, migrate({ state: { cells } }) {
    for (let after = 0; after !== undefined;) {
      const { rows: [{ key }], next } = cells.scan({ after, to: 10, limit: 1 })
      cells.put(${newKey}, cells.get(key))
      cells.delete(key)
      after = next
    } }`
  expect((await deploy(cells('t.bigint()', migration('-key')))).message).toMatch(/cells\.key: expected a bigint/)
  expect(await deploy(cells('t.bigint()', migration('BigInt(key)')))).toBeUndefined()
  const { rows } = query('officer@acme', '_ledger.scan', { contract: 'cells', table: 'cells' }).result
  expect(rows.map(({ key }) => key)).toEqual([1n, 2n, 3n])
})

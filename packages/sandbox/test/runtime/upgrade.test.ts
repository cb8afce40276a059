import { describe, expect, test } from '@jest/globals'
import { build, ledgerWith } from './harness.js'

const people = (state, rest = '') => `export default contract({ name: 'people', state: { ${state} }, ${rest}
  methods: {
    put: method({ key: t.unknown(), row: t.unknown() }, (ctx, { key, row }) => row ? ctx.state.people.put(key, row) : ctx.state.people.delete(key)),
    fill: method({ from: t.int(), to: t.int() }, (ctx, { from, to }) => { for (let i = from; i < to; i++) ctx.state.people.put(i, { age: i }) }),
  },
  queries: { aged: query({ age: t.int() }, (ctx, { age }) => ctx.state.people.by('age').scan({ prefix: age }).rows.map((row) => row.key)) } })`
const AGES = 'people: table(t.object({ age: t.int() }))'
const indexed = (index) => people(`people: table(t.object({ age: t.int() }), { indexes: { age: ${index} } })`)

async function openPeople() {
  const ledger = await ledgerWith(people(AGES, "init(ctx) { ctx.state.people.put('ann', { age: 30 }) },"))
  return {
    ...ledger,
    get: (key) => ledger.query('officer@acme', '_ledger.get', { contract: 'people', table: 'people', key }).result,
    put: (key, row) => ledger.call('alice@acme', 'people.put', { key, row }),
    aged: (age) => ledger.query('alice@acme', 'people.aged', { age }),
  }
}

describe('an upgrade', () => {
  test('keeps the rows, and does not run init again', async () => {
    const { deploy, get } = await openPeople()
    const wider = 'people: table(t.object({ age: t.int(), name: t.optional(t.string()) })), more: counter()'
    expect(await deploy(people(wider, "init() { fail('AGAIN') },"))).toBeUndefined()
    expect(get('ann')).toEqual({ age: 30 })
  })

  test.each([
    ['people: table(t.object({ age: t.bigint() }))', '', /the row "ann" of people does not fit.*migrate/],
    ['people: table(t.object({ age: t.int({ max: 20 }) }))', '', /at most 20/],
    [
      'people: table(t.object({ age: t.int(), name: t.string() }))',
      'version: 2, migrate() {},',
      /name: expected a string/,
    ],
    ['people: table(t.object({ age: t.int() }), { key: t.int() })', '', /whole number/],
    ['people: counter()', 'version: 2, migrate() {},', /must stay in state as a table/],
    ['', '', /still has rows/],
    [AGES, 'version: 0,', /below the deployed 1/],
  ])('that cannot read the stored rows is refused: %s', async (state, rest, message) => {
    const { deploy } = await openPeople()
    expect(await deploy(people(state, rest))).toMatchObject({
      reason: 'INCOMPATIBLE_UPGRADE',
      message: expect.stringMatching(message),
    })
  })

  test('runs migrate once, when the version rises', async () => {
    const { deploy, get } = await openPeople()
    const migrate = `version: 2, migrate(ctx, from) {
      for (const { key, value } of ctx.state.people.scan().rows) ctx.state.people.put(key, { age: BigInt(value.age + from) }) },`
    const next = people('people: table(t.object({ age: t.bigint() }))', migrate)
    expect([await deploy(next), await deploy(next)]).toEqual([undefined, undefined])
    expect(get('ann')).toEqual({ age: 31n })
  })

  test('fills a new index, and forgets one that was dropped', async () => {
    const { deploy, put, aged, state } = await openPeople()
    await deploy(indexed("'age'"))
    expect(aged(30).result).toEqual(['ann'])
    await deploy(people(AGES))
    expect(state.rows((key) => key.startsWith('people/people.'))).toEqual([])
    put('ann', { age: 31 })
    put('ben', { age: 31 })
    expect((await deploy(indexed("{ on: 'age', unique: true }"))).reason).toBe('NOT_UNIQUE')
    await deploy(indexed("'age'"))
    expect([aged(30).result, aged(31).result]).toEqual([[], ['ann', 'ben']])
  })

  test('fills a large index in steps while rows change, and empties it in steps', async () => {
    const { deploy, call, put, aged, state } = await openPeople()
    for (let from = 100; from < 12_000; from += 4000) call('alice@acme', 'people.fill', { from, to: from + 4000 })
    await deploy(indexed("'age'"))
    expect(aged(30).reason).toBe('INDEX_BUILDING')
    put(100, { age: 30 })
    put(12_000, { age: 30 })
    put(101)
    const step = () => call('bob@globex', '_ledger.backfill', { contract: 'people' }).result.complete
    expect([step(), step()]).toEqual([false, true])
    expect([30, 100, 101, 5100, 11_999, 12_000].map((age) => aged(age).result)).toEqual([
      [100, 12_000, 'ann'],
      [],
      [],
      [5100],
      [11_999],
      [],
    ])
    await deploy(people(AGES))
    expect([step(), step()]).toEqual([false, true])
    expect(state.rows((key) => key.startsWith('people/people.'))).toEqual([])
  })
})

test('a policy applies to the contracts that its latest code names', async () => {
  const { deploy, put } = await openPeople()
  const rules = (governs) =>
    `export default policy({ name: 'rules', governs: ${governs}, require: () => forbid('CLOSED') })`
  expect((await deploy(rules("['peeple']"))).reason).toBe('UNKNOWN_CONTRACT')
  await deploy(rules("['people']"))
  await deploy(people(AGES))
  expect(put('ben', { age: 1 }).reason).toBe('CLOSED')
  await deploy(rules('[]'))
  expect(put('ben', { age: 1 }).type).toBe('returned')
})

test('a built-in cannot be replaced', async () => {
  const { deploy } = await openPeople()
  expect((await deploy("export default contract({ name: '_registry' })")).reason).toBe('RESERVED_NAME')
})

test.each([
  ['{}', /default export must be contract/],
  ["contract({ name: 'a/b' })", /"a\/b" is not a name/],
  ["contract({ name: 'a', method: {} })", /no option named method \(main\.ts:1\)/],
  ["contract({ name: 'a', state: { x: table(t.string) } })", /with its parentheses/],
  ["contract({ name: 'a', state: { x: table(t.string(), { reed: 'everyone' }) } })", /x\.reed: no such field/],
  ["contract({ name: 'a', state: { x: table(t.string({ pattern: 'a' })) } })", /pattern: no such field/],
  [
    "contract({ name: 'a', state: { x: table(t.object({ a: t.int() }), { indexes: { b: 'b' } }) } })",
    /no field is named "b"/,
  ],
  [
    "contract({ name: 'a', state: { x: table(t.object({ a: t.int() }), { indexes: { b: (row) => row.a } }) } })",
    /indexes\.b/,
  ],
  ["contract({ name: 'a', methods: { m: query({}, () => 1) } })", /must be made by method/],
  [
    "contract({ name: 'a', queries: { q: query({}, () => 1, { allow: 'officer' }) } })",
    /queries\.q\.allow: expected 'everyone'/,
  ],
  ["policy({ name: 'p', governs: ['a'], requires() {} })", /no option named requires/],
  ["policy({ name: 'p', governs: ['_registry'], require: () => forbid('NEVER') })", /cannot be governed/],
  ["contract({ name: 'a', methods: { m: method({}, async () => 1) } })", 'this method is async'],
  ["contract({ name: 'a', async init() {} })", 'init is async'],
  ["contract({ name: 'a', methods: { m: method(t.object({}), () => 1) } })", 'with no t.object around'],
  ["contract({ name: 'a', state: { a: t.string() } })", 'must be made by table(schema)'],
])('%s does not build', async (definition, message) => {
  await expect(build(`export default ${definition}`)).rejects.toThrow(message)
})

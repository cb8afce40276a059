import { beforeAll, expect, test } from '@jest/globals'
import { decodeValue, encodeKey, encodeValue } from '@psephos/core'
import fc from 'fast-check'
import { createCatalog, loadArtifact, planDryRun } from '../../src/index.js'
import { build, ledgerWith, openLedger } from './harness.js'

const people = (version, table, edition = 0) => `export default contract({ name: 'people', version: ${version},
  state: { people: ${table} },
  methods: { put: method({ key: t.int(), row: t.unknown() }, (ctx, { key, row }) => row ? ctx.state.people.put(key, row) : ctx.state.people.delete(key)) },
  queries: {
    version: query({}, () => ${version} + ${edition}),
    get: query({ key: t.int() }, (ctx, { key }) => ctx.state.people.get(key)),
    inCity: query({ city: t.string() }, (ctx, { city }) => ctx.state.people.by('city').scan({ prefix: city }).rows),
  } })`
const OLD = 't.object({ city: t.string(), mail: t.string() })'
const NEW = 't.object({ address: t.optional(t.object({ city: t.string() })), mail: t.string(), n: t.int() })'
const INDEXES = "indexes: { city: 'address.city', mail: { on: 'mail', unique: true } }"
const UPGRADE = `({ city, mail }) => ({ address: { city: city === 'bad' ? 1 : city.toUpperCase() }, mail: mail.toLowerCase(), n: 0 })`
const second = (upgrade) => `table(${NEW}, { ${INDEXES}, ${upgrade} })`
const SOURCES = {
  v2: people(2, second(`previous: ${OLD}, upgrade: ${UPGRADE}`)),
  hotfix: people(2, second(''), 0.5),
  v3: people(3, second('upgrade: (row, from) => ({ ...row, n: row.n + from })')),
}
const ROWS = 2300
const oldRow = (key) => ({ city: `c${key % 500}`, mail: `M${key}` })
const upgraded = ({ city, mail }) => ({ address: { city: city.toUpperCase() }, mail: mail.toLowerCase(), n: 0 })

let genesis, artifacts
beforeAll(async () => {
  const first = await ledgerWith(
    people(1, `table(${OLD}, { indexes: { city: 'city' } })`),
    `export default policy({ name: 'spy', governs: ['people'], require: (_, tx) => tx.args.row?.mail === 'spy' ? forbid('SAW', tx.writes[0].before) : undefined })`,
  )
  genesis = first.state.rows()
  for (let key = 0; key < ROWS; key++) {
    const row = oldRow(key)
    genesis.push([`people/people/${encodeKey(key)}`, encodeValue(row)])
    genesis.push([`people/people.city.1/${encodeKey([row.city])}${encodeKey(key)}`, JSON.stringify(encodeKey(key))])
  }
  artifacts = Object.fromEntries(
    await Promise.all(Object.entries(SOURCES).map(async ([name, code]) => [name, await build(code)])),
  )
})

async function open() {
  const ledger = await openLedger(genesis)
  const { call, query } = ledger
  const ask = (name, args) => query('officer@acme', name, args).result
  const enact = (id) => call('node@acme', '_ledger.enact', { id }).result
  const step = () => call('bob@globex', '_ledger.upgradeRows', { contract: 'people' }).result.complete
  function propose(artifact) {
    const codes = [call('officer@acme', '_registry.upload', { artifact }).result]
    const proposed = call('officer@acme', '_registry.deploy', { codes })
    if (proposed.type === 'proposed') call('officer@globex', '_proposals.approve', { id: proposed.id })
    return proposed
  }
  const finish = () => {
    while (!step());
  }
  const put = (key, row) => call('alice@acme', 'people.put', { key, row })
  const indexes = () => [
    ...new Set(ledger.state.rows((key) => key.startsWith('people/people.')).map(([key]) => key.split('/')[1])),
  ]
  return { ...ledger, ask, enact, step, propose, finish, put, indexes }
}

test('every reader sees the old shape until the upgrade commits, and then only the new, whatever is written meanwhile', async () => {
  const { ask, enact, step, propose, put, state, indexes, executor } = await open()
  const keys = [0, 999, 1000, 1500, 2299, 3000]
  const model = new Map(Array.from({ length: ROWS }, (_, key) => [key, oldRow(key)]))
  const writes = fc.sample(fc.tuple(fc.constantFrom(...keys), fc.option(fc.constantFrom('c0', 'c499', 'x'))), {
    seed: 1,
    numRuns: 60,
  })
  function writeAndCheck(isNew) {
    const shape = isNew ? upgraded : (row) => row
    for (const [key, city] of writes.splice(0, 4)) {
      const row = city === null ? undefined : { city, mail: `N${key}` }
      expect(put(key, row && shape(row)).type).toBe('returned')
      if (row) model.set(key, row)
      else model.delete(key)
    }
    for (const key of keys)
      expect(ask('people.get', { key })).toEqual(model.has(key) ? shape(model.get(key)) : undefined)
    for (const city of ['c0', 'c499', 'x']) {
      const rows = [...model].filter(([, row]) => row.city === city).sort(([a], [b]) => a - b)
      const found = ask('people.inCity', { city: isNew ? city.toUpperCase() : city })
      expect(found).toEqual(rows.map(([key, row]) => ({ key, value: shape(row) })))
    }
  }

  const { id } = propose(artifacts.v2)
  expect(enact(id)).toEqual({ isPreparing: true })
  expect(() => enact(id)).toThrow('still being checked')
  do writeAndCheck(false)
  while (!step())
  expect(put(5, { city: 'bad', mail: 'a' }).reason).toBe('UPGRADE_PENDING')
  expect(put(5, { city: 'c', mail: 'm6' }).message).toMatch(/has the same mail/)
  expect([ask('_proposals.get', { id }).state, ask('people.version')]).toEqual(['approved', 1])

  enact(id)
  expect([ask('_proposals.get', { id }).state, ask('people.version')]).toEqual(['enacted', 2])
  const [where, row] = [{ contract: 'people', table: 'people' }, upgraded(oldRow(7))]
  expect(ask('_ledger.get', { ...where, key: 7 })).toEqual(row)
  expect(ask('_ledger.scan', { ...where, options: { from: 7, limit: 1 } }).rows).toEqual([{ key: 7, value: row }])
  expect(put(7, { ...row, mail: 'spy' }).data).toEqual(row)
  expect(put(8, row).reason).toBe('NOT_UNIQUE')
  const stateKey = `people/people/${encodeKey(7)}`
  expect(executor.present(stateKey, state.get(stateKey), state)).toBe(encodeValue(row))
  step()
  expect(ask('_ledger.upgrades')).toMatchObject([{ contract: 'people', stage: 'rewriting', rows: 1000 }])
  do writeAndCheck(true)
  while (!step())
  expect(
    state.rows((key) => key.startsWith('people/people/')).filter(([, text]) => 'city' in decodeValue(text)),
  ).toEqual([])
  expect([indexes().length, ask('_ledger.upgrades')]).toEqual([2, []])
})

test('code may change, and the table be upgraded again, before the rows are rewritten', async () => {
  const { ask, enact, propose, finish, put, indexes } = await open()
  const first = propose(artifacts.v2).id
  for (const act of [enact, finish, enact]) act(first)
  put(1, { mail: 'one', n: 10 })
  enact(propose(artifacts.hotfix).id)
  expect([ask('people.version'), ask('people.get', { key: 2 })]).toEqual([2.5, upgraded(oldRow(2))])
  const next = propose(artifacts.v3).id
  for (const act of [enact, finish, enact]) act(next)
  const counts = () => [1, 2, 2200].map((key) => ask('people.get', { key }).n)
  expect(counts()).toEqual([12, 2, 2])
  finish()
  expect([counts(), indexes().length]).toEqual([[12, 2, 2], 2])
})

test.each([
  [{ city: 'bad', mail: 'a' }, /row 2100 of people fails its upgrade: address.city: expected a string/],
  [{ city: 'c', mail: 'm3' }, /row 2100 .* same mail/],
])(
  'a late row that fails is found by a dry run, and otherwise ends the proposal and changes nothing (%#)',
  async (row, reason) => {
    const { ask, enact, propose, finish, put, indexes } = await open()
    put(2100, row)
    const [trial] = planDryRun(
      await createCatalog(),
      await loadArtifact(artifacts.v2, ''),
      ask('_ledger.manifest', { name: 'people' }),
    )
    expect([trial.problemWith(3, oldRow(3)), trial.problemWith(2100, row)]).toEqual([
      undefined,
      expect.stringMatching(/address.city|same mail as the row 3/),
    ])

    const { id } = propose(artifacts.v2)
    for (const act of [enact, finish, enact, finish]) act(id)
    expect(ask('_proposals.get', { id })).toMatchObject({ state: 'failed', reason: expect.stringMatching(reason) })
    expect([ask('people.version'), indexes(), ask('_ledger.upgrades')]).toEqual([1, ['people.city.1'], []])
    expect(put(4, { city: 'bad', mail: 'b' }).type).toBe('returned')
    expect(propose(artifacts.v2)).toMatchObject({
      reason: 'INCOMPATIBLE_UPGRADE',
      message: expect.stringMatching(/row 4 /),
    })
  },
)

test('an upgrade that is cancelled, or overtaken by other code, leaves nothing behind', async () => {
  const { ask, call, enact, step, propose, finish, indexes } = await open()
  const other = await build(people(1, `table(${OLD}, { indexes: { city: 'city' } })`, 0.5))
  for (const end of [
    (id) => call('officer@acme', '_proposals.cancel', { id }),
    (id) => [propose(other).id, id].map(enact),
  ]) {
    const { id } = propose(artifacts.v2)
    for (const act of [enact, step, end, finish]) act(id)
    expect([indexes(), ask('_ledger.upgrades')]).toEqual([['people.city.1'], []])
  }
})

test('an upgrade that is left over from the last version never runs again unasked', async () => {
  const { ask, enact, propose, finish } = await open()
  const { id } = propose(artifacts.v2)
  for (const act of [enact, finish, enact]) act(id)
  expect(propose(await build(people(3, second(`upgrade: ${UPGRADE}`)))).message).toMatch(/must not run twice/)
  const heedless = second('upgrade: (row, _, key) => ({ ...row, n: row.n + key })')
  expect(propose(await build(people(3, heedless))).message).toMatch(/must not run twice/)
  const late = second('upgrade: (row, _, key) => (key === 2200 ? { ...row, n: 1 } : row)')
  const lateId = propose(await build(people(3, late))).id
  for (const act of [enact, finish, enact]) act(lateId)
  expect(ask('people.version')).toBe(2)
  enact(propose(await build(people(3, second(`previous: ${OLD}, upgrade: ${UPGRADE}`)))).id)
  expect([ask('people.version'), ask('people.get', { key: 2 })]).toEqual([3, upgraded(oldRow(2))])
})

test.each([
  ["'address.town'", /no field is named "address.town"; the fields are: address.city/],
  ["'address'", /of type object, which cannot be indexed/],
])('the index %s does not build', async (index, message) => {
  await expect(build(people(1, `table(${NEW}, { indexes: { city: ${index} } })`))).rejects.toThrow(message)
})

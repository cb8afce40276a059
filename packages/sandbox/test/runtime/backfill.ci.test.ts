import { beforeAll, describe, expect, test } from '@jest/globals'
import { decodeValue, encodeKey, encodeValue } from '@psephos/core'
import fc from 'fast-check'
import { recordKey } from '../../src/runtime/code/catalog.js'
import { ledgerWith, openLedger } from './harness.js'

const people = (indexes, edition = 1) => `export default contract({ name: 'people',
  state: { people: table(t.object({ email: t.string(), team: t.optional(t.int()) }), { key: t.int(), indexes: ${indexes} }) },
  methods: {
    put: method({ rows: t.array(t.array(t.unknown())) }, ({ state: { people } }, { rows }) =>
      rows.forEach(([key, email]) => email === undefined ? people.delete(key) : people.put(key, { email, team: 1 }))),
  },
  queries: {
    edition: query({}, () => ${edition}),
    find: query({ email: t.string() }, (ctx, { email }) => ctx.state.people.by('email').scan({ prefix: email }).rows.map(({ key }) => key)),
  } })`
const UNIQUE = people("{ email: { on: 'email', unique: true }, team: 'team' }", 2)
const PLAIN = people("{ email: 'email' }", 2)

let genesis
beforeAll(async () => {
  genesis = (await ledgerWith(people('{}'))).state.rows()
})

const rowAt = (key, email = `${key}@example.org`) => [`people/people/${encodeKey(key)}`, encodeValue({ email })]

async function openPeople(count) {
  const ledger = await openLedger([...genesis, ...Array.from({ length: count }, (_, key) => rowAt(key))])
  const step = (user = 'bob@globex') => ledger.call(user, '_ledger.backfill', { contract: 'people' })
  return {
    ...ledger,
    step,
    put: (...rows) => ledger.call('alice@acme', 'people.put', { rows }),
    find: (email) => ledger.query('alice@acme', 'people.find', { email }),
    finish() {
      while (!step().result.complete);
    },
    /** Behind the contract's back, as 0.1.0 let an upgrade go live over such a row. */
    plant(key, email) {
      ledger.state.put(...rowAt(key, email))
      ledger.state.commit()
    },
  }
}

describe('an upgrade that a late row does not allow changes nothing', () => {
  test.each([
    ['a repeated value', UNIQUE, '10500@example.org', 'NOT_UNIQUE', /rows 10500 and 10900 of people .* same email/],
    ['the value of an early row', UNIQUE, '3@example.org', 'NOT_UNIQUE', /rows 3 and 10900/],
    ['a value too long for an index', PLAIN, '語'.repeat(1400), 'INCOMPATIBLE_UPGRADE', /row 10900 .* 4096 bytes/],
    ['half of a surrogate pair', PLAIN, '\ud800', 'INCOMPATIBLE_UPGRADE', /row 10900 .* not well-formed/],
  ])('%s', async (_, code, email, reason, message) => {
    const { put, deploy, state, query } = await openPeople(11_000)
    put([10_900, email])
    const before = state.rows()
    expect(await deploy(code)).toMatchObject({ reason, message: expect.stringMatching(message) })
    expect(state.rows().join()).toBe(before.join())
    expect(query('alice@acme', 'people.edition').result).toBe(1)
    expect(put([11_000, 'new']).type).toBe('returned')
  })
})

test('a unique index holds from the moment that it goes live, whatever is written while it is filled', async () => {
  const { deploy, put, step, finish, find } = await openPeople(5200)
  expect(await deploy(UNIQUE)).toBeUndefined()
  const keys = [1, 2, 5100, 5101, 6000]
  const emails = ['new', ...keys.map((key) => `${key}@example.org`)]
  let model = new Map(keys.slice(0, 4).map((key) => [key, `${key}@example.org`]))
  const write = fc.tuple(fc.constantFrom(...keys), fc.option(fc.constantFrom(...emails), { nil: undefined }))
  for (const rows of fc.sample(fc.array(write, { minLength: 1, maxLength: 3 }), { seed: 1, numRuns: 60 })) {
    const next = new Map(model)
    const isRefused = rows.some(([key, email]) => {
      next.delete(key)
      if (email === undefined) return false
      return [...next.values()].includes(email) || !next.set(key, email)
    })
    expect(put(...rows).reason).toBe(isRefused ? 'NOT_UNIQUE' : undefined)
    if (!isRefused) model = next
  }
  expect(find('new').reason).toBe('INDEX_BUILDING')
  finish()
  expect(step().result).toEqual({ complete: true })
  for (const email of emails) expect(find(email).result).toEqual(keys.filter((key) => model.get(key) === email))
})

describe('a backfill that a row holds up', () => {
  test.each([
    ['7@example.org', 'NOT_UNIQUE', { value: ['7@example.org'] }],
    ['x'.repeat(5000), 'KEY_TOO_LONG', { key: 5100 }],
  ])(
    'leaves the table writable, lets other indexes finish, and goes on once it is mended (%#)',
    async (email, reason, data) => {
      const { deploy, plant, put, step, finish, find, state } = await openPeople(5200)
      await deploy(UNIQUE)
      plant(5100, email)
      while (step().type === 'returned');
      expect(step('officer@acme')).toMatchObject({ reason, data })
      expect(step('bob@globex')).toMatchObject({ reason, data: undefined })
      expect(decodeValue(state.get(recordKey('people'))).indexes['people.team'].buildFrom).toBeUndefined()

      expect(put([9000, 'new']).type).toBe('returned')
      expect(put([9001, '5150@example.org']).reason).toBe('NOT_UNIQUE')
      expect(await deploy(UNIQUE.replace('() => 2', '() => 3').replace("team: 'team'", "crew: 'team'"))).toBeUndefined()
      expect(put([5100, 'mended']).type).toBe('returned')
      finish()
      expect(['7@example.org', 'mended', 'new'].map((email) => find(email).result)).toEqual([[7], [5100], [9000]])
    },
  )
})

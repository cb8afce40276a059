/** The sandbox's and contracts' rows of docs/limits.md, each at the limit and one past it. */
import { beforeAll, describe, expect, test } from '@jest/globals'
import { defineVoter, t } from '@psephos/contract'
import { Committee, encodeValue } from '@psephos/core'
import { parseManifest } from '../../src/runtime/code/manifest.js'
import { Demands } from '../../src/runtime/policy/demands.js'
import { rejected } from '../../src/runtime/policy/verdict.js'
import { MemoryState } from '../../src/runtime/state/memory.js'
import { MeteredState } from '../../src/runtime/state/metered.js'
import { committee, ledgerWith, openLedger, thrownBy } from './harness.js'

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const named = (count, value) => Object.fromEntries(times(count, (at) => [`n${at}`, value]))
/** Text of this many bytes of UTF-8, as far as possible in `unit`. */
const sized = (unit, bytes) =>
  unit.repeat(Math.floor(bytes / Buffer.byteLength(unit))) + 'x'.repeat(bytes % Buffer.byteLength(unit))
const UNITS = ['x', 'é', '語', '😀']

const EDGE = `const run = (work) => method({ n: t.int(), text: t.optional(t.string()) }, (ctx, { n, text }) => work(ctx, n, text))
export default contract({ name: 'edge', state: { rows: table(t.unknown()), sums: counter() },
  methods: {
    nest: run((ctx, n) => { let value = 1; while (n--) value = [value]; ctx.state.rows.put(0, value) }),
    bigint: run((ctx, n) => ctx.state.rows.put(0, 1n - 10n ** BigInt(n))),
    add: run((ctx, n) => ctx.state.sums.add(0, 10n ** BigInt(n) - 1n)),
    key: run((ctx, n, text) => ctx.state.rows.put(text, 1)),
    scans: run((ctx, n) => { while (n--) ctx.state.rows.scan({ prefix: n }) }),
    page: run((ctx, n) => { ctx.state.rows.scan({ limit: n }) }),
    event: run((ctx, n, text) => ctx.emit(text.repeat(n), 1)),
    calls: run((ctx, n) => ctx.query('edge', 'down', { n: n - 1 })),
    fail: run((ctx, n, text) => fail(text.repeat(n), 1)),
    data: run((ctx, n, text) => fail('NO', text.repeat(n - 2))),
    say: run((ctx, n, text) => { throw new Error(text.repeat(n)) }),
    result: run((ctx, n, text) => text.repeat(n)),
    put: run((ctx, n, text) => ctx.state.rows.put(0, text.repeat(n))),
    emit: run((ctx, n, text) => ctx.emit('E', text.repeat(n))),
  },
  queries: { down: query({ n: t.int() }, (ctx, { n }) => n > 0 ? ctx.query('edge', 'down', { n: n - 1 }) : 0) } })`

let genesis
beforeAll(async () => {
  genesis = (await ledgerWith(EDGE)).state.rows()
})

describe('a call', () => {
  let call
  beforeAll(async () => {
    const ledger = await openLedger(genesis)
    call = (method, n, text) => ledger.call('alice@acme', `edge.${method}`, { n, text })
  })

  test.each([
    ['nest', 64, 'INVALID_VALUE'],
    ['bigint', 1000, 'INVALID_VALUE'],
    ['add', 980, 'INVALID_VALUE'],
    ['scans', 100, 'TOO_MANY_SCANS'],
    ['page', 1000, 'SCAN_TOO_LARGE'],
    ['event', 200, 'INVALID_VALUE'],
    ['calls', 8, 'TOO_DEEP'],
  ])('%s: %i, then %s', (method, most, reason) => {
    expect(call(method, most, '語').message).toBeUndefined()
    expect(call(method, most + 1, '語').reason).toBe(reason)
  })

  test.each(UNITS)('a key of %s: 4,096 bytes, then KEY_TOO_LONG', (unit) => {
    const room = 4096 - "edge/rows/'".length
    expect([room, room + 1].map((bytes) => call('key', 0, sized(unit, bytes)).reason)).toEqual([
      undefined,
      'KEY_TOO_LONG',
    ])
  })

  test.each(['result', 'put', 'emit'])('%s counts bytes towards the effects', (method) => {
    expect([1_354_000, 1_355_000].map((n) => call(method, n, '語').reason)).toEqual([undefined, 'EFFECTS_TOO_LARGE'])
  })

  test('a failure is cut, and its data left out', () => {
    expect([200, 201].map((n) => call('fail', n, '語').reason)).toEqual(['語'.repeat(200), `${'語'.repeat(199)}…`])
    expect([16_384, 16_385].map((n) => call('data', n, '語').data?.length)).toEqual([16_382, undefined])
    expect(call('say', 1001, '語').message.length).toBeLessThanOrEqual(1000)
    expect([2000, 2001].map((n) => rejected('語'.repeat(n)).reason.at(-1))).toEqual(['語', '…'])
  })

  test('text is never cut within a character', () => {
    expect(call('fail', 101, '😀').reason).toBe(`${'😀'.repeat(99)}…`)
  })
})

describe('the meter', () => {
  const meter = (rows) => ((state) => new MeteredState(state, state))(new MemoryState(rows))

  test.each(UNITS)('effects of %s: 3.875 MiB, then EFFECTS_TOO_LARGE', (unit) => {
    const room = 3.875 * 2 ** 20 - 64 - 'c/t/k'.length
    meter().put('c/t/k', sized(unit, room))
    expect(thrownBy(() => meter().put('c/t/k', sized(unit, room + 1))).outcome.reason).toBe('EFFECTS_TOO_LARGE')
  })

  test('reads: 32 Mi characters, then READ_TOO_LARGE', () => {
    const state = meter([
      ['large', '語'.repeat(2 ** 20)],
      ['small', '1'],
    ])
    times(32, () => state.get('large'))
    expect(thrownBy(() => state.get('small')).outcome.reason).toBe('READ_TOO_LARGE')
  })
})

describe('a manifest', () => {
  const table = (value = t.int(), indexes = {}) => ({
    kind: 'table',
    key: t.int().descriptor,
    value: value.descriptor,
    indexes,
    read: [],
    open: false,
  })
  const withTable = (...args) => ({ tables: { rows: table(...args) } })
  const textOf = (parts) =>
    encodeValue({
      format: 1,
      kind: 'contract',
      name: 'c',
      version: 1,
      methods: {},
      queries: {},
      tables: {},
      callableBy: [],
      hooks: [],
      governs: [],
      settings: t.object({}).descriptor,
      ...parts,
    })
  const wide = t.object(named(9, t.int()))
  const enumOf = (length) => withTable(t.enum('語'.repeat(length)))

  test.each([
    ["a contract's name", 64, (n) => ({ name: 'a'.repeat(n) })],
    [
      "a function's name",
      64,
      (n) => ({ methods: { ['a'.repeat(n)]: { args: t.object({}).descriptor, allow: 'everyone' } } }),
    ],
    ["a table's name", 64, (n) => ({ tables: { ['a'.repeat(n)]: table() } })],
    ['tables', 64, (n) => ({ tables: named(n, table()) })],
    ['indexes', 8, (n) => withTable(wide, named(n, { on: ['n0'], unique: false }))],
    ['fields of an index', 8, (n) => withTable(wide, { all: { on: times(n, (at) => `n${at}`), unique: false } })],
    ['the depth of a schema', 16, (n) => withTable(times(n - 1, () => 0).reduce((of) => t.array(of), t.int()))],
    ['fields of an object', 256, (n) => withTable(t.object(named(n, t.int())))],
    ['values of an enum', 1000, (n) => withTable(t.enum(times(n, (at) => `語${at}`)))],
    ['characters in all', 256 * 1024, (n) => enumOf(n - textOf(enumOf(0)).length)],
    ['contracts governed', 100, (n) => ({ kind: 'policy', hooks: ['vote'], governs: times(n, (at) => `c${at}`) })],
  ])('%s: %i', (_, most, partsWith) => {
    expect(parseManifest(textOf(partsWith(most))).format).toBe(1)
    expect(() => parseManifest(textOf(partsWith(most + 1)))).toThrow(`${most}`)
  })
})

describe('the demands of policies', () => {
  const quorum = (threshold, parts) => ({ kind: 'quorum', threshold, parts })
  const weighted = (weight) => quorum(1, [['acme', weight]])
  function demand(demands, members = committee) {
    const all = new Demands(members, new MeteredState(new MemoryState()))
    for (const one of demands) all.add('rules', one)
    return all
  }

  test.each([
    [
      'the depth of a rule',
      7,
      (n) => [times(n, () => 0).reduce((part) => quorum(1, [[part, 1]]), 'acme')],
      /at most 7 deep/,
    ],
    [
      'its parts',
      256,
      (n) => [
        quorum(
          1,
          times(n, (at) => [weighted(at + 1), 1]),
        ),
      ],
      /at most 256/,
    ],
    ['different rules', 256, (n) => times(n, (at) => weighted(at + 1)), /at most 256 different/],
    [
      'expiresIn',
      366 * 86_400_000,
      (expiresIn) => [{ kind: 'approvals', options: { role: 'officer', expiresIn } }],
      /366 days/,
    ],
  ])('%s: %i', (_, most, demandsWith, message) => {
    demand(demandsWith(most))
    expect(() => demand(demandsWith(most + 1))).toThrow(message)
  })

  test('the characters of all rules: 65,536, then TOO_MANY_RULES', () => {
    const ruleOf = (length) => {
      const name = 'm'.repeat(length - JSON.stringify({ threshold: 1, parts: [['', 1]] }).length)
      return demand([quorum(1, [[name, 1]])], new Committee(0, [{ ...committee.members[0], name }])).rule
    }
    expect(JSON.stringify(ruleOf(65_536))).toHaveLength(65_536)
    expect(thrownBy(() => ruleOf(65_537)).outcome.reason).toBe('TOO_MANY_RULES')
  })
})

test("a voter's timeoutMs: 60,000", () => {
  const voterWith = (timeoutMs) => defineVoter({ governs: ['edge'], timeoutMs, check() {} })
  expect(voterWith(60_000).timeoutMs).toBe(60_000)
  expect(() => voterWith(60_001)).toThrow('60000')
})

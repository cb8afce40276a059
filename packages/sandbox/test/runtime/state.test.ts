import { beforeAll, describe, expect, test } from '@jest/globals'
import fc from 'fast-check'
import { build, genesisWith, openLedger, thrownBy } from './harness.js'

const STORE = `export default contract({
  name: 'store',
  state: {
    rows: table(t.unknown()),
    tally: counter(),
    tags: set(),
    items: table(t.object({ owner: t.user(), price: t.optional(t.bigint()), serial: t.optional(t.string()) }), {
      key: t.string(),
      indexes: { owner: 'owner', price: ['owner', 'price'], serial: { on: 'serial', unique: true } },
    }),
  },
  methods: {
    run: method({ steps: t.array(t.array(t.unknown())) }, (ctx, { steps }) =>
      steps.map(([name, verb, ...args]) => ctx.state[name][verb](...args))),
    fill: method({ count: t.int(), size: t.optional(t.int()) }, (ctx, { count, size = 1 }) => {
      const row = 'x'.repeat(size)
      try { for (let i = 0; i < count; i++) ctx.state.rows.put(i, row) } catch {}
    }),
    tryPut: method({ key: t.string(), item: t.unknown() }, (ctx, { key, item }) => {
      try { ctx.state.items.put(key, item) } catch (error) { return error.reason }
    }),
    putDate: method({}, (ctx) => ctx.state.rows.put('a', { when: new Date(ctx.now) })),
  },
  queries: {
    scan: query({ name: t.string(), index: t.optional(t.string()), options: t.unknown() }, (ctx, { name, index, options }) =>
      (index ? ctx.state[name].by(index) : ctx.state[name]).scan(options)),
    sneak: query({}, (ctx) => ctx.state.rows.put('a', 1)),
  },
})`

let genesis
beforeAll(async () => {
  genesis = await genesisWith([await build(STORE)])
})

async function openStore() {
  const ledger = await openLedger(genesis)
  const run = (...steps) => ledger.call('alice@acme', 'store.run', { steps })
  const scan = (name, options, index) => ledger.query('alice@acme', 'store.scan', { name, options, index })
  const keys = (...args) => scan(...args).result.rows.map(({ key }) => key)
  function paged(name, options, index) {
    const found = []
    let after
    do {
      const { rows, next } = scan(name, { ...options, after }, index).result
      found.push(...rows.map(({ key }) => key))
      after = next
    } while (after !== undefined)
    return found
  }
  return { ...ledger, run, scan, keys, paged }
}

describe('tables', () => {
  const ORDERED = [
    false,
    -1.5,
    0,
    2,
    [2, 'a'],
    10,
    -3n,
    '',
    '\0',
    'a',
    ['a'],
    ['a', 1],
    ['a', 'b'],
    'a b',
    'ab',
    '漢',
    '😀',
  ]

  test('keep any value, through the sandbox and back', async () => {
    const { run } = await openStore()
    const value = {
      $n: '1',
      $$: [undefined, null, -0],
      '\0漢😀': '\0\ud800"$',
      big: -(2n ** 256n),
      bytes: Uint8Array.of(0, 255),
    }
    expect(run(['rows', 'put', '\0漢😀', value], ['rows', 'get', '\0漢😀']).result[1]).toEqual(value)
    expect(run(['rows', 'delete', '\0漢😀'], ['rows', 'has', '\0漢😀']).result[1]).toBe(false)
  })

  test('scan in natural order, by pages of any size, either way', async () => {
    const { run, paged, keys } = await openStore()
    run(...ORDERED.toReversed().map((key) => ['rows', 'put', key, 1]))
    for (const limit of [1, 2, 17, 18]) {
      expect(paged('rows', { limit })).toEqual(ORDERED)
      expect(paged('rows', { limit, reverse: true })).toEqual(ORDERED.toReversed())
    }
    expect(keys('rows', { prefix: ['a'] })).toEqual([['a'], ['a', 1], ['a', 'b']])
    expect(keys('rows', { prefix: 'a', from: 'a ' })).toEqual(['a b', 'ab'])
    expect(keys('rows', { prefix: 2 })).toEqual([2, [2, 'a']])
    expect(keys('rows', { from: 0, to: 10 })).toEqual([0, 2, [2, 'a']])
    expect(keys('rows', { from: 10, to: 0 })).toEqual([])
  })

  test('an unbounded scan meets a limit that says how to page', async () => {
    const { call, scan, keys } = await openStore()
    call('alice@acme', 'store.fill', { count: 1000 })
    expect(keys('rows')).toHaveLength(1000)
    call('alice@acme', 'store.fill', { count: 1001 })
    for (const options of [undefined, { limit: 1001 }]) {
      expect(scan('rows', options)).toMatchObject({ kind: 'limit', message: expect.stringMatching(/next as after/) })
    }
    expect(scan('rows', { limt: 5 }).message).toMatch(/scan\.limt: no such field/)
  })

  test('what does not fit is refused with its path and line', async () => {
    const { run, call, query } = await openStore()
    expect(run(['items', 'put', 'a', { owner: 5 }]).message).toMatch(
      /items\.owner: expected a user id.*\(main\.ts:14\)/,
    )
    expect(run(['items', 'get', 5]).message).toMatch(/items\.key: expected a string/)
    expect(run(['rows', 'put', 'a']).message).toMatch(/use delete/)
    expect(call('alice@acme', 'store.putDate').message).toMatch(/when: an instance of Date.*\(main\.ts:22\)/)
    expect(query('alice@acme', 'store.sneak').reason).toBe('READ_ONLY')
  })

  test('limits cannot be caught, and leave no writes', async () => {
    const { run, call } = await openStore()
    const filled = call('alice@acme', 'store.fill', { count: 50, size: 100_000 })
    expect(filled).toMatchObject({ kind: 'limit', reason: 'EFFECTS_TOO_LARGE', writes: [] })
    expect(run(['rows', 'put', 'k'.repeat(4096), 1]).reason).toBe('KEY_TOO_LONG')
    expect(run(...Array(101).fill(['rows', 'scan'])).reason).toBe('TOO_MANY_SCANS')
  })

  test('the longest key can be paged past', async () => {
    const { run, paged } = await openStore()
    const longest = 'k'.repeat(4096 - "store/rows/'".length)
    run(['rows', 'put', longest, 1], ['rows', 'put', 'z', 1])
    expect(paged('rows', { limit: 1 })).toEqual([longest, 'z'])
  })

  test.each([
    ['text', 'x'.repeat(1_000_000)],
    ['bytes', new Uint8Array(700_000).fill(7)],
  ])('the largest arguments can be stored and read back: %s', async (_, value) => {
    const { run } = await openStore()
    expect(run(['rows', 'put', 'a', value]).message).toBeUndefined()
    expect(Buffer.compare(Buffer.from(run(['rows', 'get', 'a']).result[0]), Buffer.from(value))).toBe(0)
  })
})

test('adds to counters and sets read nothing', async () => {
  const { run } = await openStore()
  const { reads } = run(['tally', 'add', 'a', 5n], ['tally', 'add', 'a', -2], ['tags', 'add', ['x', 1]])
  expect(reads.filter((key) => key.startsWith('store/'))).toEqual([])
  const checks = [
    ['tally', 'get', 'a'],
    ['tally', 'get', 'b'],
    ['tags', 'has', ['x', 1]],
    ['tags', 'has', 'x'],
  ]
  expect(run(...checks).result).toEqual([3n, 0n, true, false])
  expect(run(['tally', 'add', 'a', 0.5]).reason).toBe('INVALID_VALUE')
  expect(run(['tally', 'add', 'a', 10n ** 990n]).reason).toBe('INVALID_VALUE')
})

describe('indexes', () => {
  test('always agree with the rows, and a refused put changes nothing', async () => {
    const item = fc.record(
      {
        owner: fc.constantFrom('a@x', 'a@xy', 'b@x'),
        price: fc.bigInt({ min: -11n, max: 11n }),
        serial: fc.constantFrom('1', '2'),
      },
      { requiredKeys: ['owner'], noNullPrototype: true },
    )
    const { call, run, paged } = await openStore()
    const model = new Map()
    const where = (wanted) => [...model.keys()].sort().filter((key) => wanted(model.get(key)))
    for (const [key, row] of fc.sample(fc.tuple(fc.constantFrom(...'abcde'), fc.option(item)), {
      seed: 1,
      numRuns: 150,
    })) {
      if (row === null) {
        run(['items', 'delete', key])
        model.delete(key)
      } else {
        const isTaken = where(({ serial }) => serial && serial === row.serial).some((other) => other !== key)
        expect(call('alice@acme', 'store.tryPut', { key, item: row }).result).toBe(isTaken ? 'NOT_UNIQUE' : undefined)
        if (!isTaken) model.set(key, row)
      }
      expect(paged('items', { prefix: 'a@x', limit: 2 }, 'owner')).toEqual(where(({ owner }) => owner === 'a@x'))
      expect(paged('items', { prefix: '1', limit: 2 }, 'serial')).toEqual(where(({ serial }) => serial === '1'))
      const cheap = where(({ owner, price }) => owner === 'b@x' && price < 5n)
      cheap.sort((a, b) => Number(model.get(a).price - model.get(b).price))
      expect(paged('items', { prefix: 'b@x', to: ['b@x', 5n], limit: 1, reverse: true }, 'price')).toEqual(
        cheap.reverse(),
      )
    }
  })

  test('name the known ones, and refuse a made-up cursor', async () => {
    const { scan } = await openStore()
    expect(scan('items', {}, 'colour').message).toMatch(/owner, price, serial/)
    expect(scan('items', { after: 'zz' }, 'owner').message).toMatch(/scan\.after/)
  })
})

describe('interactive transactions', () => {
  const BOARD = `export default contract({ name: 'board', state: {
    notes: table(t.string(), { open: true }), mail: table(t.string(), { open: true, read: 'owner' }), audit: table(t.string()),
    minutes: table(t.string(), { read: ['globex', { role: 'clerk' }] }) } })`
  const RULES = `export default policy({ name: 'board-rules', governs: ['board'], require(ctx, tx) {
    if (tx.writes.some((write) => write.before === 'pinned')) return forbid('PINNED', tx.method) } })`
  const note = (key, value, table = 'notes') => ({ contract: 'board', table, key, value })
  let boardGenesis
  beforeAll(async () => {
    boardGenesis = await genesisWith(await Promise.all([BOARD, RULES].map(build)))
  })

  test('commit only while what was read still holds, and under the policy', async () => {
    const { call, query } = await openLedger(boardGenesis)
    const commit = (args) => call('alice@acme', '_ledger.commit', args)
    const range = { contract: 'board', table: 'notes', options: { prefix: 'b' } }
    const ranges = [{ ...range, page: query('alice@acme', '_ledger.scan', range).result }]
    expect(commit({ reads: [note('a')], ranges, writes: [note('a', 'pinned'), note('b', 'x')] }).type).toBe('returned')
    expect(query('bob@globex', '_ledger.get', note('a')).result).toBe('pinned')
    expect(thrownBy(() => commit({ reads: [note('a')], writes: [] }))).toMatchObject({
      code: 'stale',
      path: 'board.notes "a"',
    })
    expect(thrownBy(() => commit({ ranges, writes: [] })).code).toBe('stale')
    expect(
      [note('b', 'x'), note('b')].map((read) => query('alice@acme', '_ledger.holds', { reads: [read] }).result),
    ).toEqual([true, false])
    expect(commit({ writes: [note('a')] })).toMatchObject({ reason: 'PINNED', data: '$transaction', writes: [] })
    expect(thrownBy(() => commit({ writes: [note('c', 5)] })).code).toBe('invalid')
  })

  test('write only open tables, and only under a policy', async () => {
    const governed = await openLedger(boardGenesis)
    const bare = await openLedger(await genesisWith([await build(BOARD)]))
    const write = (ledger, row) =>
      thrownBy(() => ledger.call('officer@acme', '_ledger.commit', { writes: [row] })).message
    expect(write(governed, note('a', 'x', 'audit'))).toMatch(/open: true/)
    expect(write(governed, { contract: '_identity', table: 'keys', key: 'a' })).toMatch(/open: true/)
    expect(write(bare, note('a', 'x'))).toMatch(/a policy that governs board/)
  })

  test.each([
    ['alice@acme', 'get', { table: 'audit', key: 'a' }, false],
    ['officer@acme', 'get', { table: 'audit', key: 'a' }, true],
    ['bob@globex', 'scan', { table: 'minutes' }, true],
    ['alice@acme', 'scan', { table: 'minutes' }, false],
    ['alice@acme', 'get', { table: 'mail', key: ['alice@acme', 1] }, true],
    ['alice@acme', 'get', { table: 'mail', key: 'bob@globex' }, false],
    ['alice@acme', 'scan', { table: 'mail', options: { prefix: ['alice@acme'] } }, true],
    ['alice@acme', 'scan', { table: 'mail', options: { prefix: 'alice@acme' } }, false],
    ['alice@acme', 'scan', { table: 'mail', options: { prefix: [] } }, false],
    ['alice@acme', 'holds', { reads: [note('a', 'guess', 'audit')] }, false],
  ])('%s may %s %j: %s', async (user, verb, args, isAllowed) => {
    const { query } = await openLedger(boardGenesis)
    const read = () => query(user, `_ledger.${verb}`, verb === 'holds' ? args : { contract: 'board', ...args })
    expect(isAllowed ? read().type : thrownBy(read).code).toBe(isAllowed ? 'returned' : 'unauthorized')
  })
})

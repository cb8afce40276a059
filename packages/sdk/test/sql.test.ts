import { beforeAll, describe, expect, jest, test } from '@jest/globals'
import { Client } from '@psephos/protocol'
import { contract, t, table } from 'psephos/contract'
import { testLedger } from 'psephos/testing'
import { books, booksRules } from './contracts/books.js'

const BIG = 10n ** 30n
const AMOUNTS = [
  -BIG - 1n,
  -BIG,
  -(2n ** 63n) - 1n,
  -(2n ** 63n),
  -5n,
  0n,
  2n ** 53n,
  2n ** 53n + 1n,
  2n ** 63n - 1n,
  2n ** 63n,
  BIG,
  BIG + 1n,
]
let network, alice

const rows = async (text, parameters, options) => (await alice.sql(text, parameters, options)).rows
const column = async (text, parameters) => (await rows(text, parameters)).map((row) => Object.values(row)[0])
const one = async (text, parameters) => (await column(text, parameters))[0]
const write = (text, parameters) => alice.transaction((tx) => tx.sql(text, parameters))
const failure = (promise) =>
  promise.then(
    () => ({}),
    ({ code, message, reason }) => ({ code, message, reason }),
  )
const invalid = (text) => expect.objectContaining({ code: 'INVALID_ARGUMENT', message: expect.stringContaining(text) })

async function readsOf(action) {
  const read = jest.spyOn(Client.prototype, 'read')
  try {
    await action()
    return read.mock.calls.length
  } finally {
    read.mockRestore()
  }
}

beforeAll(async () => {
  network = await testLedger({ contracts: [books], policies: [booksRules] })
  alice = network.as('alice')
  await alice.transaction(async (tx) => {
    const { amounts, byAmount, people, lines } = tx.tables('books')
    AMOUNTS.toReversed().forEach((amount, key) => {
      amounts.put(key, { side: amount < 0n ? 'debit' : 'credit', amount })
      byAmount.put(amount, key)
    })
    const home = { city: 'Oslo', rent: BIG + 1n }
    people.put('ann', {
      email: 'a@x',
      age: 30,
      rate: 0.1,
      active: true,
      photo: new Uint8Array([255, 0]),
      home,
      debts: [BIG, 1n],
      Key: 'k',
    })
    people.put('bo', { email: 'b@x', age: 41, rate: 0.2, active: false, home: { city: 'Rome', rent: 9n } })
    people.put('cy', { email: 'c@x' })
    for (let order = 0; order < 200; order++)
      for (const line of [1, 2]) lines.put([order, line], { item: (order * 7 + line) % 200 })
  })
})

describe('money', () => {
  test('bigints of any size sort, compare and group exactly', async () => {
    expect(await column('select amount from books.amounts order by amount')).toEqual(AMOUNTS)
    expect(await column('select key from books.byAmount order by 1 desc')).toEqual(AMOUNTS.toReversed())
    expect(await column('select amount from books.amounts union select 0 order by amount')).toEqual(AMOUNTS)
    expect(await one('select count(*) from (select 1 from books.amounts group by amount)')).toBe(AMOUNTS.length)
    expect(await rows('select min(amount) a, max(amount) b from books.amounts')).toEqual([
      { a: -BIG - 1n, b: BIG + 1n },
    ])
    for (const [at, bound] of AMOUNTS.entries()) {
      expect(await column('select amount from books.amounts where amount > ? order by 1', [bound])).toEqual(
        AMOUNTS.slice(at + 1),
      )
      expect(await column(`select key from books.byAmount where key <= ${bound} order by key`)).toEqual(
        AMOUNTS.slice(0, at + 1),
      )
      expect(await column('select key from books.byAmount where key = ?', [`${bound}`])).toEqual([bound])
    }
  })

  test('sums, windows and arithmetic never overflow', async () => {
    let running = 0n
    expect(await column('select sum(amount) over (order by amount) from books.amounts')).toEqual(
      AMOUNTS.map((amount) => (running += amount)),
    )
    expect(await column('select sum(amount) over (order by amount rows 1 preceding) from books.amounts')).toEqual(
      AMOUNTS.map((amount, at) => amount + (AMOUNTS[at - 1] ?? 0n)),
    )
    expect(
      await rows(
        'select amount * amount a, amount + 1 b, -amount c, amount / 7 d, amount % 7 e from books.amounts order by amount',
      ),
    ).toEqual(AMOUNTS.map((n) => ({ a: n * n, b: n + 1n, c: -n, d: n / 7n, e: n % 7n })))
    expect(await one('select 9007199254740991 + 2')).toBe(9007199254740993n)
    expect(await one("select 'n' || ? || '/' || 5", [BIG])).toBe(`n${BIG}/5`)
    expect(await one('select count(*) from books.amounts where amount')).toBe(AMOUNTS.length - 1)
  })

  test('a fraction of money is all its decimals, or an error', async () => {
    expect(await one('select avg(amount) from books.amounts where amount >= ?', [BIG])).toBe(`${BIG}.5`)
    expect(await one('select ? * 0.01', [BIG + 1n])).toBe(`${BIG / 100n}.01`)
    expect(await one('select ? / 3.0 * 3', [BIG])).toBe(BIG)
    expect(await one('select round(? / 3.0, 2)', [-2n])).toBe('-0.67')
    expect(await one('select ? / 2.0 = 1.5', [3n])).toBe(true)
    expect(await failure(alice.sql('select ? / 3.0', [1n]))).toMatchObject({
      code: 'INVALID_ARGUMENT',
      reason: 'INEXACT',
    })
    expect(await failure(alice.sql('select cast(? as real)', [BIG]))).toMatchObject({ reason: 'INEXACT' })
    expect(await failure(alice.sql('select ?', [2 ** 60]))).toEqual(invalid('lost digits'))
    expect(await failure(alice.sql('select 1 / 0'))).toEqual(invalid('division by zero'))
    expect(await failure(alice.sql("select printf('%d', 1)"))).toEqual(invalid('no function'))
    expect(await rows('select sum(rate) a, avg(age) b, 1.0 / 3 c from books.people')).toEqual([
      { a: 0.3, b: 35.5, c: 1 / 3 },
    ])
  })

  test('bigints inside JSON are bigints too', async () => {
    expect(await column("select home ->> 'rent' r from books.people where r > 8 order by r")).toEqual([9n, BIG + 1n])
    expect(await one('select sum(debt.value) from books.people, json_each(debts) debt')).toBe(BIG + 1n)
    expect(await one(`select json_extract('{"a":${BIG + 1n}}', '$.a')`)).toBe(BIG + 1n)
    expect(await one("select json_object('a', ?, 'b', 2, 'c', true)", [BIG])).toBe(`{"a":"${BIG}","b":2,"c":true}`)
  })
})

describe('reading', () => {
  test('each type has its form', async () => {
    const home = `{"city":"Oslo","rent":"${BIG + 1n}"}`
    expect(await rows("select * from books.people where key = 'ann'")).toEqual([
      {
        key: 'ann',
        email: 'a@x',
        age: 30,
        rate: 0.1,
        active: true,
        photo: new Uint8Array([255, 0]),
        home,
        debts: `["${BIG}","1"]`,
        pin: null,
        value_Key: 'k',
      },
    ])
    expect(await rows('select * from books.lines limit 1')).toEqual([{ key: '[0,1]', key_1: 0, key_2: 1, item: 1 }])
    expect((await alice.sql('select a.key, b.key from books.people a, books.people b limit 1')).columns).toEqual([
      'key',
      'key:1',
    ])
    expect(await one('select :text', { text: "'; drop\0😀" })).toBe("'; drop\0😀")
    await alice.contract('books').count({ name: 'zero', by: 0n })
    expect(await rows("select * from books.totals where key in ('zero', 'none')")).toEqual([{ key: 'zero', value: 0n }])
  })

  test.each([
    [
      'with recursive n(i) as (values (1) union all select i * 1000000000000 from n limit 3) select i from n',
      [1, 1e12, 10n ** 24n],
    ],
    ['select lag(age, 1, 0) over (order by key) from books.people', [0, 30, 41]],
    ['select ntile(2) over (order by key) from books.people', [1, 1, 2]],
    ['select count(*) over (order by age range between 11 preceding and current row) from books.people', [1, 1, 2]],
    ["select group_concat(age, '/' order by age desc) from books.people", ['41/30']],
    ['select key from books.people natural join (select 41 as age)', ['bo']],
    [
      'select a.key from books.people a left join (books.people b join books.lines on key_1 = b.age and key_2 = 1) on a.key = b.key where item is null',
      ['cy'],
    ],
    ["select KEY from BOOKS.People where email like 'B%' or key = 'ANN' collate nocase order by 1", ['ann', 'bo']],
    ['select key from books.people where active is not true and (age, rate) is not (41, 0.2)', ['cy']],
    ['select distinct active from books.people order by active desc nulls first', [null, true, false]],
    ['select coalesce(sum(amount), 0) from books.amounts where false', [0n]],
    ["select date(age * 86400, 'unixepoch') from books.people where age = 30", ['1970-01-31']],
    ['select hex(photo) || length(cast(photo as text)) from books.people where photo is not null', ['FF001']],
    ['select value from books.byAmount where key in (select value from json_each(\'["-5"]\'))', [7]],
    [
      'select cast(2.5 as integer) union all select cast(1.005 as numeric(5, 2)) union all select nullif(1, 1.0)',
      [2, '1.01', null],
    ],
    ['select side from books.amounts group by side having avg(amount) < 0', ['debit']],
  ])('%s', async (text, expected) => expect(await column(text)).toEqual(expected))

  test('keys with no schema are found whatever their type', async () => {
    const keys = [true, 1, 1n, 2.5, 'a', 'm', ['a', 2n], ['a', 3]]
    await alice.transaction(async (tx) => keys.forEach((key, at) => tx.table('books', 'loose').put(key, at)))
    const found = (where, parameters) => column(`select value from books.loose where ${where} order by 1`, parameters)
    expect(await found('key = 1')).toEqual([0, 1, 2])
    expect(await found('key between 0 and 3')).toEqual([0, 1, 2, 3])
    expect(await found("key >= 'b'")).toEqual([5])
    expect(await found('key = ?', [['a', 2n]])).toEqual([6])
    expect(await found("key_1 = 'a' and key_2 > 2")).toEqual([7])
  })

  test('conditions, orders and limits go to the ledger, and joins fetch in batches', async () => {
    const plan = (text) => column(`explain ${text}`)
    expect(await plan('select * from books.lines where key_1 = 3 and key_2 > 1 order by key_2 desc')).toEqual([
      'lines: read a range of books.lines where key_1 = ? and key_2 > ? in reverse order',
    ])
    expect(await plan("select * from books.people where home ->> 'city' = 'Oslo'")).toEqual([
      'people: read a range of books.people by the index city where home.city = ?',
    ])
    expect(await column('select key from books.people order by age limit 5')).toEqual(['cy', 'ann', 'bo'])
    expect(await readsOf(() => one("select age from books.people where key = 'bo'"))).toBe(1)
    expect(await readsOf(() => one('select key from books.lines order by key_1 desc limit 2'))).toBe(1)
    for (const on of ['b.key_1 = a.item and b.key_2 = 1', 'b.item = a.item and b.key_2 = 1']) {
      const counting = async () =>
        expect(await one(`select count(*) from books.lines a cross join books.lines b on ${on}`)).toBe(400)
      expect(await readsOf(counting)).toBeLessThan(12)
    }
  })

  test('read rules hold, as for a scan', async () => {
    const bob = network.as('bob')
    await write("insert into books.diary (key_1, key_2, value) values ('alice@member-1', 1, 'mine')")
    expect(await column("select value from books.diary where key_1 = 'alice@member-1'")).toEqual(['mine'])
    for (const text of [
      'select * from books.diary',
      "select * from books.diary where key_1 = 'alice@member-1'",
      'select count(*) from books.hidden',
    ])
      expect(await failure(bob.sql(text))).toMatchObject({ code: 'UNAUTHORIZED' })
    const session = network.as('alice', { session: { expiresIn: '1h', contracts: ['books'] } })
    expect((await session.sql("select age from books.people where key = 'bo'")).rows).toEqual([{ age: 41 }])
  })

  test('it can read a past height', async () => {
    await write('insert into books.byAmount values (77, 1)')
    const at = await alice.height()
    await write('delete from books.byAmount where key = 77')
    expect(await rows('select value from books.byAmount where key = 77', [], { at })).toEqual([{ value: 1 }])
    expect(await rows('select value from books.byAmount where key = 77')).toEqual([])
  })

  test('it has limits, can be cancelled, and reaches nothing else', async () => {
    const endless = 'with recursive n(i) as (select 1 union all select i + 1 from n) select'
    expect(await failure(alice.sql(`${endless} i from n`, [], { maxRows: 10 }))).toMatchObject({
      code: 'LIMIT_EXCEEDED',
    })
    expect(await failure(alice.sql(`${endless} max(i) from n`, [], { timeoutMs: 30 }))).toMatchObject({
      code: 'LIMIT_EXCEEDED',
    })
    expect(await failure(alice.sql(`${endless} max(i) from n`, [], { signal: AbortSignal.timeout(30) }))).toMatchObject(
      { code: 'UNAVAILABLE' },
    )
    expect((await failure(alice.sql(`${endless} i, ? from n order by -i`, ['x'.repeat(1e6)]))).message).toContain(
      '256 MiB',
    )
    expect(await failure(alice.sql(`select ${'('.repeat(20_000)}1${')'.repeat(20_000)}`))).toMatchObject({
      code: 'LIMIT_EXCEEDED',
    })
    const barred = [
      "attach 'x' as y",
      'pragma page_size',
      "select load_extension('x')",
      'select * from sqlite_master',
      "select * from pragma_table_info('x')",
      'select 1; select 2',
      'delete from books.people',
    ]
    for (const text of barred) expect(await failure(alice.sql(text))).toMatchObject({ code: 'INVALID_ARGUMENT' })
    expect(await failure(alice.sql('select nope from books.lines'))).toEqual(
      invalid('there are: key, key_1, key_2, item'),
    )
    expect(await failure(alice.sql('select * from nope.lines'))).toEqual(invalid('no contract is named "nope"'))
    expect(
      await Promise.all(
        Array.from({ length: 40 }, (_, key) =>
          one('select item from books.lines where key_1 = ? and key_2 = 1', [key]),
        ),
      ),
    ).toHaveLength(40)
  })

  test('it follows an upgrade', async () => {
    const version = (version, fields) =>
      contract({ name: 'notes', version, state: { all: table(t.object(fields), { read: 'everyone' }) } })
    await network.upgrade(version(1, { a: t.int() }))
    expect((await alice.sql('select * from notes."all"')).columns).toEqual(['key', 'a'])
    await network.upgrade(version(2, { a: t.int(), b: t.optional(t.int()) }))
    expect((await alice.sql('select * from notes."all"')).columns).toEqual(['key', 'a', 'b'])
  })
})

describe('writing', () => {
  test.each(['serializable', 'snapshot'])(
    'a %s transaction sees its own writes, by SQL and by table',
    async (isolation) => {
      const seen = await alice.transaction(
        async (tx) => {
          const people = tx.table('books', 'people')
          people.put('dee', { email: 'd@x', age: 90 })
          await tx.sql('insert into books.people (key, email, age, home) values (?, ?, ?, ?)', [
            'eve',
            'e@x',
            91n,
            { city: 'Bern', rent: BIG },
          ])
          const updated = await tx.sql(
            'update books.people set age = age + 1, active = age > 90 where age >= 90 returning key, age, active',
          )
          const eve = await people.get('eve')
          return [updated, eve, (await tx.sql('delete from books.people where age > 90')).changes]
        },
        { isolation },
      )
      expect(seen).toEqual([
        {
          columns: ['key', 'age', 'active'],
          rows: [
            { key: 'dee', age: 91, active: false },
            { key: 'eve', age: 92, active: true },
          ],
          changes: 2,
        },
        { email: 'e@x', age: 92, active: true, home: { city: 'Bern', rent: BIG } },
        2,
      ])
    },
  )

  test('an insert minds the rows that are there, and a failed statement writes nothing', async () => {
    const upsert =
      "insert into books.amounts (key, side, amount) values (100, 'x', ?), (100, 'x', 1) on conflict (key) do update set amount = amount + excluded.amount"
    await write(upsert, [BIG])
    await write("insert or ignore into books.amounts (key, side, amount) values (100, 'x', 0)")
    await alice.transaction(async (tx) => {
      expect(
        await failure(tx.sql("insert into books.amounts (key, side, amount) values (101, 'x', 0), (100, 'x', 0)")),
      ).toMatchObject({
        reason: 'NOT_UNIQUE',
      })
      await tx.sql('update books.amounts set key = key + 2 where key = 100')
    })
    expect((await write('delete from books.amounts where key >= 100 returning key, amount')).rows).toEqual([
      { key: 102, amount: BIG + 1n },
    ])
    expect(await failure(write('update books.amounts set amount = amount / 2.0'))).toEqual(invalid('exactly'))
  })

  test('a write can take its values from other tables, and keeps what has no schema as it was', async () => {
    const value = await alice.transaction(async (tx) => {
      await tx.sql("insert into books.loose select key, home from books.people where key = 'ann'")
      await tx.sql(
        'update books.people as p set age = l.item from books.lines l where l.key_1 = 0 and l.key_2 = 2 and p.age is null',
      )
      return [await tx.table('books', 'loose').get('ann'), await tx.table('books', 'people').get('cy')]
    })
    expect(value).toEqual([
      { city: 'Oslo', rent: BIG + 1n },
      { email: 'c@x', age: 2 },
    ])
  })

  test('permissions, schemas and unique indexes govern it', async () => {
    expect(await failure(write("insert into books.closed values ('a', 1)"))).toMatchObject({ code: 'UNAUTHORIZED' })
    expect(await failure(write("update books.people set age = -1 where key = 'bo'"))).toMatchObject({
      message: expect.stringContaining('at least 0'),
    })
    expect(await failure(write("update books.people set email = 'a@x' where key = 'bo'"))).toMatchObject({
      reason: 'NOT_UNIQUE',
    })
    expect(await failure(alice.transaction((tx) => void tx.sql('delete from books.people').catch(() => {})))).toEqual(
      invalid('await'),
    )
    expect(await one('select count(*) from books.people')).toBe(3)
  })
})

describe('a table with no schema', () => {
  beforeAll(async () => {
    network = await testLedger({ contracts: [books], policies: [booksRules] })
    alice = network.as('alice')
    await alice.transaction(async (tx) => {
      for (const n of [9, 100]) tx.tables('books').loose.put(n, { big: BigInt(n), plain: n, name: `n${n}` })
    })
  })

  test.each([
    "select max(value ->> 'big') from books.loose",
    "select key from books.loose order by value ->> 'big'",
    "select key from books.loose where value ->> 'big' > '50'",
    "select min(coalesce(value ->> 'big', 0)) from books.loose",
    "select value ->> 'big' from books.loose union select 5 order by 1",
    'select max(item.value) from books.loose, json_each(loose.value) item',
  ])('never sorts its bigints as text: %s', async (text) => {
    expect(await failure(alice.sql(text))).toMatchObject({ reason: 'INEXACT' })
  })

  test('sorts what is not in doubt', async () => {
    expect(await one("select max(cast(value ->> 'big' as numeric)) from books.loose")).toBe(100n)
    expect(await one("select max(value ->> 'name') from books.loose")).toBe('n9')
    expect(await column("select key from books.loose where coalesce(value ->> 'big', 0) > 50")).toEqual([100])
    expect(await column("select key from books.loose where value ->> 'plain' > ?", ['50'])).toEqual([100])
  })

  test('finds a key that is nearly too long, and not one that is', async () => {
    const key = 'k'.repeat(4050)
    await write('insert into books.loose values (?, 1)', [key])
    expect(await column('select value from books.loose where key in (?, ?)', [key, key + key])).toEqual([1])
  })
})

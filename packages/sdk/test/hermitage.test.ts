/** Each anomaly that Hermitage lists, in SQL, with the steps of two transactions in a fixed order. */
import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals'
import { approve, contract, forbid, policy, t, table } from 'psephos/contract'
import { testLedger } from 'psephos/testing'

const GUARDED = 1000
const lab = contract({ name: 'lab', state: { test: table(t.int(), { key: t.int(), open: true }) } })
const rules = policy({
  name: 'lab-rules',
  governs: ['lab'],
  require(ctx) {
    if (
      ctx
        .table('lab', 'test')
        .scan()
        .rows.filter(({ value }) => value === 1000).length > 1
    )
      return forbid('TWO')
  },
  vote: () => approve(),
})
let network

const set = (key, value) => `update lab.test set value = ${value} where key = ${key}`
const get = (key) => `select value from lab.test where key = ${key}`
const ALL = 'select value from lab.test order by key'
const THIRDS = 'select value from lab.test where value % 3 = 0'
const valuesOf = ({ rows }) => rows.map(({ value }) => value)
const now = async () => valuesOf(await network.as('carol').sql(ALL))

/** A transaction that is driven step by step. One that would run again counts as aborted. */
function begin(isolation) {
  let opened, finish
  const open = new Promise((resolve) => (opened = resolve))
  const body = (tx) => {
    if (finish) throw new Error('ran again')
    opened(tx)
    return new Promise((resolve, reject) => (finish = { resolve, reject }))
  }
  const ended = network
    .as('alice')
    .transaction(body, { isolation })
    .then(
      () => 'committed',
      ({ reason, message }) => reason ?? message,
    )
  const run = async (text) => valuesOf(await (await open).sql(text))
  run.commit = () => (finish.resolve(), ended)
  run.abort = () => (finish.reject(new Error('aborted')), ended)
  return run
}

beforeAll(async () => {
  network = await testLedger({ contracts: [lab], policies: [rules] })
})

beforeEach(() =>
  network.as('alice').transaction(async (tx) => {
    await tx.sql('delete from lab.test')
    await tx.sql('insert into lab.test values (1, 10), (2, 20)')
  }),
)

describe.each(['serializable', 'snapshot'])('%s', (isolation) => {
  const isSnapshot = isolation === 'snapshot'
  let a, b
  beforeEach(() => void ([a, b] = [begin(isolation), begin(isolation)]))

  /** A snapshot goes on seeing what it did. A serializable run sees the change, and so is run again. */
  async function expectStable(reader, text, before) {
    const seen = await reader(text)
    if (isSnapshot) expect(seen).toEqual(before)
    expect(await reader.commit()).toBe(isSnapshot ? 'committed' : 'ran again')
  }

  test('G0, write cycles', async () => {
    await a(set(1, 11))
    await b(set(1, 12))
    await a(set(2, 21))
    expect(await a.commit()).toBe('committed')
    await b(set(2, 22))
    expect([await b.commit(), await now()]).toEqual(['ran again', [11, 21]])
  })

  test('G1a, aborted reads', async () => {
    await a(set(1, 101))
    expect(await b(ALL)).toEqual([10, 20])
    await a.abort()
    expect([await b(ALL), await b.commit()]).toEqual([[10, 20], 'committed'])
  })

  test('G1b, intermediate reads', async () => {
    await a(set(1, 101))
    expect(await b(ALL)).toEqual([10, 20])
    await a(set(1, 11))
    await a.commit()
    await expectStable(b, get(1), [10])
  })

  test('G1c, circular information flow', async () => {
    await a(set(1, 11))
    await b(set(2, 22))
    expect([await a(get(2)), await b(get(1))]).toEqual([[20], [10]])
    expect([await a.commit(), await b.commit()]).toEqual(['committed', isSnapshot ? 'committed' : 'ran again'])
  })

  test('OTV, an observed transaction vanishes', async () => {
    await a('update lab.test set value = value + 1')
    await a.commit()
    const c = begin(isolation)
    expect(await c(get(1))).toEqual([11])
    await b('update lab.test set value = value + 1')
    await b.commit()
    await expectStable(c, get(2), [21])
  })

  test('PMP, predicates with many preceders', async () => {
    expect(await a('select value from lab.test where value = 30')).toEqual([])
    await b('insert into lab.test values (3, 30)')
    await b.commit()
    await expectStable(a, `${THIRDS} and key > 0`, [])
  })

  test('PMP, with a write by predicate', async () => {
    await a('update lab.test set value = value + 10')
    await b('delete from lab.test where value = 20')
    expect([await a.commit(), await b.commit(), await now()]).toEqual(['committed', 'ran again', [20, 30]])
  })

  test('P4, lost updates', async () => {
    for (const each of [a, b]) await each(get(1))
    for (const each of [a, b]) await each(set(1, 11))
    expect([await a.commit(), await b.commit()]).toEqual(['committed', 'ran again'])
  })

  test('G-single, read skew, also once the snapshot is sealed', async () => {
    expect(await a(get(1))).toEqual([10])
    await b(set(1, 12))
    await b(set(2, 18))
    await b.commit()
    await network.as('alice').height()
    await expectStable(a, get(2), [20])
  })

  test('G-single, with a write by predicate', async () => {
    await a(get(1))
    await b('update lab.test set value = 30 - value')
    await b.commit()
    await a('delete from lab.test where value = 20')
    expect(await a.commit()).toBe('ran again')
  })

  test('G2-item, write skew, occurs only under snapshot isolation', async () => {
    for (const each of [a, b]) await each(ALL)
    await a(set(1, 11))
    await b(set(2, 21))
    expect([await a.commit(), await b.commit()]).toEqual(['committed', isSnapshot ? 'committed' : 'ran again'])
  })

  test('G2, anti-dependency cycles, occur only under snapshot isolation', async () => {
    for (const each of [a, b]) await each(THIRDS)
    await a('insert into lab.test values (3, 30)')
    await b('insert into lab.test values (4, 42)')
    expect([await a.commit(), await b.commit()]).toEqual(['committed', isSnapshot ? 'committed' : 'ran again'])
  })

  test("write skew does not get past a policy's rule", async () => {
    await a(set(1, GUARDED))
    await b(set(2, GUARDED))
    expect([await a.commit(), await b.commit(), await now()]).toEqual(['committed', 'TWO', [GUARDED, 20]])
  })
})

import { expect, test } from '@jest/globals'
import { LIMITS } from '@psephos/core'
import fc from 'fast-check'
import { Gate } from '../src/admission/gate.js'
import { createQuota } from '../src/admission/quota.js'
import { StrangerBudgets } from '../src/admission/strangers.js'
import { DEFAULT_CAPACITY } from '../src/context.js'
import { NO_COUNTS } from '../src/counters.js'

const START_US = 1_800_000_000_000_000
const user = (id: string) => ({ id, member: id.split('@')[1], roles: [] })

/** Keys stand for themselves, if they look like a user. */
function replica(rules = {}) {
  const needs = {
    nowUs: 0,
    clock: { monotonicUs: () => needs.nowUs },
    capacity: DEFAULT_CAPACITY,
    timing: { takeoverMs: 250 },
    counters: { ...NO_COUNTS },
    verifier: { checks: 0 },
    quota: createQuota(rules),
    state: { identify: (key) => (key.includes('@') ? user(key) : undefined) },
    peers: { isMember: () => false, seatOf: () => undefined },
    floods: { excuse() {} },
  }
  needs.strangers = new StrangerBudgets(needs)
  const gate = new Gate(needs)
  const ask = (key, { fullness = 0, link = {} } = {}) =>
    gate.admit({ link, kind: 'transactions', key, timeUs: needs.nowUs, length: 100, fullness })
  return { needs, gate, ask }
}

test("a quota admits a second's worth at once, and no more than its rate after that", () => {
  const gaps = fc.array(fc.nat(30_000), { minLength: 200, maxLength: 400 })
  const property = fc.property(fc.constantFrom(0.5, 1, 10, 50), gaps, (perSecond, gapsUs) => {
    const quota = createQuota({ '*@*': { transactionsPerSecond: perSecond } })
    const admits = (timeUs) => !quota(user('a@m'), 'transactions', timeUs)
    const burst = Math.max(1, perSecond)
    for (let count = 0; count < burst; count++) expect(admits(START_US)).toBe(true)
    let timeUs = START_US
    const admitted = gapsUs.filter((gapUs) => admits((timeUs += gapUs))).length
    expect(admitted).toBeLessThanOrEqual(((timeUs - START_US) / 1e6) * perSecond)
    const { retryAfterMs = 0 } = quota(user('a@m'), 'transactions', timeUs) ?? {}
    expect(admits(timeUs + retryAfterMs * 1000) || retryAfterMs === 0).toBe(true)
  })
  fc.assert(property, { seed: 1 })
})

test("the most exact rule for a user holds, and so does its member's", () => {
  const rate = (transactionsPerSecond) => ({ transactionsPerSecond })
  const quota = createQuota({ 'a@m': rate(5), '*@m': rate(3), '*@*': rate(2), m: rate(10), '*': rate(3) })
  const admitted = (id) => Array.from({ length: 20 }).filter(() => !quota(user(id), 'transactions', START_US)).length
  expect(['a@m', 'b@m', 'c@m', 'a@n', 'b@n'].map(admitted)).toEqual([5, 3, 2, 2, 1])
  expect(quota(user('a@m'), 'reads', START_US)).toBeUndefined()
})

test('past a budget of abort votes a flooder is refused, and its link is a stranger again', () => {
  const { needs, ask } = replica({ 'a@m': { transactionsPerSecond: 10 } })
  const link = {}
  const types = Array.from({ length: 2000 }, () => ask('a@m', { link }).type)
  expect(['admit', 'object', 'refuse'].map((type) => types.filter((other) => other === type).length)).toEqual([
    10, 1024, 966,
  ])
  expect(needs.strangers.includes(link)).toBe(true)
})

test('a lone caller fills most of a replica, and the rest is kept for others', () => {
  const { ask } = replica()
  for (let count = 0; count < 1000; count++) expect(ask('a@m', { fullness: 0.87 }).type).toBe('admit')
  expect(ask('a@m', { fullness: 0.9 }).type).toBe('refuse')
  expect(ask('b@m', { fullness: 0.9 }).type).toBe('admit')
})

test('from a long queue the costly calls of one caller are shed, but only while others wait', () => {
  function served(keys: string[]) {
    const { needs, gate, ask } = replica()
    const ran = []
    const tasks = keys.map((key) => {
      const run = () => ran.push([key, (needs.nowUs += key === 'a@m' ? 50_000 : 100)])
      return gate.metered([ask(key).account], 0, run, () => {})
    })
    for (const task of tasks) task()
    return ran
  }
  const flood = Array(100).fill('a@m')
  expect(served(flood)).toHaveLength(100)
  expect(served([...flood, 'b@n']).at(-1)).toEqual(['b@n', 300_100])
})

test("a first frame may be a large one; once strangers' budget is spent, a small one still shows a key", () => {
  const { needs, ask } = replica()
  const { strangers } = needs
  const large = 6 * LIMITS.argumentsLength
  expect(strangers.admitsFrame({}, large)).toBe(true)
  while (strangers.admitsFrame({}, 100_000));
  const link = {}
  expect(strangers.admitsFrame(link, large)).toBe(false)
  expect(strangers.admitsFrame(link, 2000) && strangers.handle(link, () => ask('a@m', { link }))).toBe(true)
  expect(strangers.admitsFrame(link, large)).toBe(true)
})

test("attempts that a member forwards count towards its node's share", () => {
  const { needs, gate, ask } = replica()
  ask('alice@acme')
  const forward = () => gate.forwarded({ remoteKey: 'node@globex' }, 1e6).account
  const ends = []
  const runs = [forward(), ask('alice@acme').account].map((account) =>
    gate.metered(
      [account],
      0,
      () => ends.push('run'),
      () => ends.push('shed'),
    ),
  )
  needs.nowUs += 300_000
  for (const run of runs) run()
  expect(ends).toEqual(['shed', 'run'])
})

import { expect, test } from '@jest/globals'
import { idAfter, sortable } from '@psephos/core'
import fc from 'fast-check'
import { Marks } from '../src/state/marks.js'
import { Prefetches } from '../src/state/prefetch.js'
import { runAlone } from '../src/state/scheduler.js'
import { SealedState } from '../src/state/sealed-state.js'
import { Versions } from '../src/state/versions.js'
import { Workspace } from '../src/state/workspace.js'
import { Storage } from '../src/storage/storage.js'

const keyOf = (number) => `c/t/${String(number).padStart(5, '0')}`
const byKey = ([a], [b]) => (a < b ? -1 : 1)
const select = (map, { from, to, limit, reverse }) => {
  const rows = [...map].filter(([key]) => key >= from && key < to).sort(byKey)
  return (reverse ? rows.reverse() : rows).slice(0, limit)
}

function versionsOver(rows, answer = (done) => done()) {
  const stored = new Map()
  const storage = new Storage(
    {
      get: (key) => stored.get(key),
      scan(range, done) {
        const found = select(stored, range)
        answer(() => done(found))
      },
      write(operations, done) {
        for (const [key, value] of operations) stored.set(key, value)
        done()
      },
    },
    () => {},
  )
  const versions = new Versions(new SealedState(storage))
  versions.sealed.found([...rows, ['c/u/next-table', '0']])
  storage.commit(() => {})
  return Object.assign(versions, { storage })
}

function run(versions, body) {
  const prefetches = new Prefetches(versions.sealed)
  const ran = { runs: 0 }
  // This disk answers at once, so the last run is over when this returns.
  void runAlone(prefetches, () => {
    ran.runs++
    ran.workspace = new Workspace(versions, idAfter(1000), prefetches)
    ran.result = body(ran.workspace)
  })
  return ran
}

const number = fc.nat(300)
const change = fc.tuple(number, fc.boolean())
const range = fc.record({
  from: number.map(keyOf),
  to: number.map(keyOf),
  limit: fc.integer({ min: 1, max: 90 }),
  reverse: fc.boolean(),
})

test('scans see sealed rows, committed writes above the seal and their own writes as one ordered table', () => {
  const check = (sealed, unsealed, own, ranges) => {
    const model = new Map(sealed.map((at) => [keyOf(at), '"sealed"']))
    const versions = versionsOver(model)
    const apply = ([at, isPut], value) => (isPut ? model.set(keyOf(at), value) : model.delete(keyOf(at)))
    unsealed.forEach(([at, isPut], index) => {
      const write = [keyOf(at), isPut ? 'put' : 'delete', isPut ? `${index}` : '']
      versions.add({ id: sortable(index), version: `v${index}`, writes: [write], committed: true })
      apply([at, isPut], `${index}`)
    })
    for (const one of own) apply(one, '"own"')
    const { result, workspace } = run(versions, (state) => {
      for (const [at, isPut] of own) state[isPut ? 'put' : 'delete'](keyOf(at), '"own"')
      return ranges.map((one) => state.scan(one))
    })
    expect(result).toEqual(ranges.map((one) => select(model, one)))

    // Any new row that would have changed a page is refused to an earlier writer.
    const marks = new Marks()
    workspace.leaveMarks(marks)
    for (let at = 0; at <= 300; at += 7) {
      const withPhantom = new Map(model).set(keyOf(at), '"phantom"')
      const shows = ranges.some((one) => select(withPhantom, one).some(([key]) => key === keyOf(at)))
      expect(marks.isReadSince(keyOf(at), 999)).toBe(shows)
    }
  }
  const sealed = fc.array(number, { maxLength: 250, size: 'max' })
  fc.assert(
    fc.property(sealed, fc.array(change, { maxLength: 60, size: 'max' }), fc.array(change), fc.array(range), check),
    { seed: 1, numRuns: 150 },
  )
})

test.each([false, true])('paging through a table takes few runs (reverse: %s)', (reverse) => {
  const versions = versionsOver(Array.from({ length: 5000 }, (_, at) => [keyOf(at), '1']))
  const { result, runs } = run(versions, (state) => {
    let bounds = { from: 'c/t/', to: 'c/t/~' }
    for (let seen = 0; ; seen += 100) {
      const page = state.scan({ ...bounds, limit: 101, reverse })
      if (page.length <= 100) return seen + page.length
      bounds = reverse ? { ...bounds, to: page[99][0] } : { ...bounds, from: `${page[99][0]} ` }
    }
  })
  expect(result).toBe(5000)
  expect(runs).toBeLessThanOrEqual(5)
})

test.each([false, true])('scans that go against their own direction take few runs (reverse: %s)', (reverse) => {
  const versions = versionsOver(Array.from({ length: 5000 }, (_, at) => [keyOf(at), '1']))
  const starts = Array.from({ length: 100 }, (_, at) => 50 * (reverse ? at : 99 - at))
  const { result, runs } = run(versions, (state) =>
    starts.flatMap((at) => state.scan({ from: keyOf(at), to: keyOf(at + 1), limit: 2, reverse })),
  )
  expect(result.map(([key]) => key)).toEqual(starts.map(keyOf))
  expect(runs).toBeLessThanOrEqual(10)
})

const blockOf = (...writes) => [{ effects: [{ writes }], certificate: { attempt: sortable(1), digest: 'digest' } }]
const around = (at) => ({ from: keyOf(at), to: keyOf(at + 2), limit: 10, reverse: false })

test('a range that was scanned, or lies just after one, needs no second run and follows the blocks', () => {
  const versions = versionsOver(Array.from({ length: 200 }, (_, at) => [keyOf(at), '1']))
  expect(run(versions, (state) => state.scan(around(10))).runs).toBe(2)
  versions.sealed.fold(1, blockOf([keyOf(10), 'delete', ''], [keyOf(21), 'put', '2']))
  expect(run(versions, (state) => [10, 20].flatMap((at) => state.scan(around(at))))).toMatchObject({
    runs: 1,
    result: [
      [keyOf(11), '1'],
      [keyOf(20), '1'],
      [keyOf(21), '2'],
    ],
  })
})

test('a scan that a write overtakes on its way from the disk is not kept, even within one block as an audit folds it', () => {
  const answers = []
  const { sealed, storage } = versionsOver([[keyOf(10), '1']], (answer) => answers.push(answer))
  sealed.fold(1, blockOf([keyOf(90), 'put', '1']))
  storage.commit(() => {})
  sealed.scan(around(10), () => {})
  sealed.fold(1, blockOf([keyOf(10), 'put', '2']))
  answers.pop()()
  expect(sealed.cached(around(10))).toBeUndefined()
})

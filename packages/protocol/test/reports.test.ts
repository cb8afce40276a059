import { expect, test } from '@jest/globals'
import { attemptIdOf, LIMITS } from '@psephos/core'
import { hashList, Reports } from '../src/sealing/reports.js'
import { keys, usOf } from '../../core/test/cast.js'
import { createContext } from './harness/context.js'
import { parseParties } from './harness/names.js'

const [EARLY, A, B, LATE] = [250, 251, 500, 501].map((ms) => attemptIdOf('', 0, usOf(ms)))
const empty = (ms) => ({ type: 'empty', throughUs: usOf(ms) })
const candidates = (...attempts) => ({ type: 'candidates', windowUs: usOf(500), attempts })

function createReports() {
  const reports = new Reports(createContext())
  return {
    reports,
    resolve: (ms) => reports.resolve(usOf(ms)),
    /** `lists` is by the end of each window. They are fetched too. */
    report(members, from, through, lists = {}) {
      for (const member of parseParties(members)) {
        const windows = Object.entries(lists).map(([ms, list]) => [usOf(ms), hashList(list)])
        reports.add(keys[member], { fromUs: usOf(from), throughUs: usOf(through), windows })
        for (const list of Object.values(lists)) reports.addList(keys[member], list)
      }
    },
  }
}

test('time is empty as far as five reports reach, or up to the first window that two of them name', () => {
  const { report, resolve } = createReports()
  report('m1', 0, 500)
  report('m2', 0, 750, { 250: [EARLY] })
  report('m3-m4', 0, 2000, { 1500: [LATE], 1000: [LATE] })
  expect(resolve(0)).toBeUndefined()
  report('m5', 0, 2000)
  expect(resolve(0)).toEqual(empty(500))
  report('m1-m2', 0, 2000)
  expect(resolve(0)).toEqual(empty(750))
  expect(resolve(1000)).toEqual(empty(1250))
})

test('candidates are those that two members name, in order, and only inside the window', () => {
  const { report, resolve } = createReports()
  report('m1-m2', 0, 500, { 500: [LATE, B, A, EARLY] })
  report('m3', 0, 500, { 500: [`${A}!`, `${A}!`] })
  report('m4-m5', 0, 500)
  expect(resolve(250)).toEqual(candidates(A, B))
})

test.each([
  [1, 500, {}],
  [0, 501, {}],
  [0, 500, { 300: [A] }],
  [0, 500, { 0: [A] }],
  [0, 500, { 250: [EARLY], 750: [A] }],
])('a report from %i through %i that names %j is ignored', (from, through, lists) => {
  const { report, resolve } = createReports()
  report('m1-m4', 0, 500)
  report('m5', from, through, lists)
  expect(resolve(250)).toBeUndefined()
})

test('a member’s reports are joined up, but say nothing of a gap between them', () => {
  const { report, resolve } = createReports()
  report('m1-m5', 250, 500, { 500: [A] })
  report('m1-m5', 500, 750)
  report('m1-m5', 0, 250)
  expect([resolve(0), resolve(250), resolve(500)]).toEqual([empty(250), candidates(A), empty(750)])
  report('m5', 1000, 1250)
  report('m5', 0, 750)
  expect(resolve(500)).toBeUndefined()
})

test('a later report takes the place of an earlier one, for the windows that it covers', () => {
  const { report, resolve } = createReports()
  report('m1-m5', 0, 500, { 500: [A] })
  report('m1-m4', 250, 500)
  expect(resolve(0)).toEqual(empty(500))
})

test('a seal frees what lies below it and no more, and an epoch frees all', () => {
  const { reports, report, resolve } = createReports()
  report('m1-m5', 0, 500, { 250: [EARLY], 500: [A] })
  report('m6', 0, 500)
  expect([250, 500].map((ms) => reports.hasAttemptsAfter(usOf(ms)))).toEqual([true, false])
  reports.forget(usOf(250))
  expect([resolve(0), resolve(250)]).toEqual([empty(250), candidates(A)])
  reports.add(keys.m1, { fromUs: usOf(0), throughUs: usOf(250), windows: [[usOf(250), hashList([EARLY])]] })
  reports.add(keys.m2, { fromUs: usOf(0), throughUs: usOf(250), windows: [[usOf(250), hashList([EARLY])]] })
  expect(resolve(0)).toEqual({ type: 'lists', windowUs: usOf(250), from: [keys.m1, keys.m2] })
  reports.beginEpoch()
  expect(resolve(250)).toBeUndefined()
})

test.each([
  ['six million characters', [['x'.repeat(6_000_000 - A.length)]]],
  ['a list for each window of a report', Array.from({ length: LIMITS.reportWindows }, (_, at) => [`${at}`])],
])('of one member’s lists it keeps %s', (_, lists) => {
  const { reports, report, resolve } = createReports()
  report('m1-m5', 0, 500, { 500: [A] })
  for (const list of lists) reports.addList(keys.m5, list)
  expect(resolve(250)).toEqual(candidates(A))
  reports.addList(keys.m5, [B])
  expect(resolve(250)).toMatchObject({ type: 'lists', from: [keys.m5] })
})

test('of one member’s reports it keeps about 1,024 windows', () => {
  const { reports, report, resolve } = createReports()
  const name = (window) => {
    const throughUs = usOf(250 * window)
    reports.add(keys.m5, { fromUs: throughUs - 250_000, throughUs, windows: [[throughUs, '']] })
  }
  report('m1-m4', 0, 250)
  for (let window = 1; window <= 1025; window++) name(window)
  expect(resolve(0)).toEqual(empty(250))
  name(1026)
  expect(resolve(0)).toBeUndefined()
})

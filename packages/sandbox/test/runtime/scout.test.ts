import { expect, test } from '@jest/globals'
import { Suspension } from '@psephos/protocol'
import { Scout } from '../../src/runtime/state/scout.js'
import { thrownBy } from './harness.js'

const rangeAt = (at) => ({ from: `c/t/${at}`, to: `c/t/${at}~`, limit: 5, reverse: false })

/** Only the ranges at `fetched` have come from the disk. */
function scoutOver(...fetched) {
  return new Scout({
    scan(range) {
      if (fetched.some((at) => rangeAt(at).from === range.from)) return [[range.from, '1']]
      throw new Suspension({ prefetch: range })
    },
  })
}

test.each([
  ['returns', () => 'made up'],
  ['throws', () => JSON.parse('')],
])('a run that %s after scans that went unanswered gives nothing but their ranges', (_, end) => {
  const scout = scoutOver(0, 1, 3)
  const { cause } = thrownBy(() => scout.run(() => ([0, 1, 2, 3, 4, 5, 4].map((at) => scout.scan(rangeAt(at))), end())))
  expect(cause).toEqual({ prefetch: rangeAt(2), ahead: [rangeAt(4), rangeAt(5)] })
})

test('a run stops at once for one of its first scans, and so does a scan outside a run', () => {
  const scout = scoutOver(0)
  expect(thrownBy(() => scout.run(() => [1, 2].map((at) => scout.scan(rangeAt(at))))).cause.ahead).toBeUndefined()
  expect(scout.run(() => [0, 0, 0].flatMap((at) => scout.scan(rangeAt(at))))).toHaveLength(3)
  expect(thrownBy(() => scout.scan(rangeAt(1)))).toBeInstanceOf(Suspension)
})

import { expect, test } from '@jest/globals'
import { faultsOf, unstatedFaults } from '@psephos/core'
import { inPlainWords } from '../src/governance/plain-words.js'
import { describeTolerance, suggestFaults } from '../src/governance/tolerance.js'

test.each([
  [2, undefined, /survive no fault.* one round trip\.$/],
  [3, undefined, /1 that is down, and none that lies.* one round trip, or two with a member down/],
  [4, undefined, /1 that is down or lies.* two round trips/],
  [6, undefined, /1 that is down or lies.* one round trip/],
  [7, 2, /2 that are down or lie.* two round trips/],
])('%i members with f = %s are told what they survive, and how long a commit takes', (n, f, words) => {
  expect(describeTolerance(n, faultsOf(n, f))).toMatch(words)
})

test('only a network of 0.1.0 with three to five members is told that it could survive more', () => {
  const sizes = [1, 2, 3, 4, 5, 6, 7]
  const suggested = sizes.map((n) => /network faults (\d)/.exec(suggestFaults(n, unstatedFaults(n)) ?? '')?.[1])
  expect(suggested).toEqual([undefined, undefined, '0', '1', '1', undefined, undefined])
  expect(sizes.flatMap((n) => suggestFaults(n, faultsOf(n, 0)) ?? [])).toEqual([])
})

test('a proposal that changes the size says what the network would then survive', () => {
  const event = { contract: '_members', name: 'MemberRemoved', data: { n: 2, f: 0, t: 0, previousF: 0, previousT: 1 } }
  const calls = [{ contract: '_members', method: 'remove', args: { name: 'initech', acceptLowerF: true } }]
  expect(inPlainWords({ caller: 'bo@acme', calls, preview: { events: [event] } })).toEqual({
    changes: [expect.stringContaining('Remove'), expect.stringContaining('2 members survive no fault')],
    warnings: ['One node down would then halt the network.'],
  })
})
